"""Keeping a method's description of its arguments and results true."""

import ast
import re
import textwrap

from codemods.to_3.native.protocols import Role
from codemods.to_3.native.signatures import Conversion
from migrate.api import PythonFile

_INSTANCES = ":obj:`InstanceData`"
_DESCRIPTIONS = {
    "batch_gt_instances": (f"list[{_INSTANCES}]", "Ground truth of each image."),
    "gt_instances": (_INSTANCES, "Ground truth of the image."),
    "batch_gt_instances_ignore": (f"list[{_INSTANCES}], optional", "Boxes to ignore."),
    "gt_instances_ignore": (f"{_INSTANCES}, optional", "Boxes to ignore."),
    "batch_img_metas": ("list[dict]", "Meta information of each image."),
    "img_meta": ("dict", "Meta information of the image."),
    "batch_data_samples": ("list[:obj:`DetDataSample`]", "Annotations and meta information."),
    "rpn_results_list": (f"list[{_INSTANCES}]", "Proposals of each image."),
    "pred_instances": (_INSTANCES, "The priors, and what is predicted for them."),
}
_RESULTS = {
    "_predict_by_feat_single": f"{_INSTANCES}: The detections of the image.",
    "predict_by_feat": f"list[{_INSTANCES}]: The detections of each image.",
}
#: A line, and those below it that are indented further.
_ENTRY = r"(?m)^([ \t]+){}(?:.*)\n(?:\n*\1[ \t]+\S.*\n)*"


def update_docstring(
    file: PythonFile, method: ast.FunctionDef, conversion: Conversion, renamed: dict[str, str]
) -> None:
    if not ast.get_docstring(method):
        return
    text, width = file.code(method.body[0]), file.style.width
    # The closing quotes may stand on the last entry's line.
    text, ending = text[:-3].rstrip() + "\n", text[len(text[:-3].rstrip()) :]

    def wrapped(line: str, margin: str) -> str:
        further = margin + file.style.indent
        return textwrap.fill(line, width, initial_indent=margin, subsequent_indent=further) + "\n"

    old = {renamed.get(one.name, one.name) for one in conversion.old}
    added = [one.name for one in conversion.new if one.name in _DESCRIPTIONS.keys() - old]
    for one in conversion.old:
        name, entry = renamed.get(one.name, one.name), _ENTRY.format(rf"{one.name}(?= ?[(:])")
        if not (found := re.search(entry, text)):
            continue
        if any(name == other.name for other in conversion.new):
            first, _, rest = found[0].replace(one.name, name, 1).partition("\n")
            lines = wrapped(first.strip(), found[1]) if name != one.name else f"{first}\n"
            lines += rest
        else:
            here = [n for n in added if n.endswith("_ignore") == (one.role is Role.IGNORED)]
            lines = "".join(
                wrapped("{} ({}): {}".format(n, *_DESCRIPTIONS[n]), found[1]) for n in here
            )
            added = [n for n in added if n not in here]
        text = text[: found.start()] + lines + text[found.end() :]
    found = re.search(_ENTRY.format("Returns?:"), text)
    if found and conversion.name in _RESULTS:
        result = wrapped(_RESULTS[conversion.name], found[1] + file.style.indent)
        text = f"{text[: found.start()]}{found[1]}Returns:\n{result}{text[found.end() :]}"
    file.replace(method.body[0], text.rstrip() + ending)
