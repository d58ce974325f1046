import json
import re
from collections.abc import Iterator

from codemods.mmdet.mmcv_names import is_missing, is_removed_module, successor
from codemods.mmdet.mmdet_names import BUILDERS, ELSEWHERE, REGISTRIES, stock_name
from codemods.to_3.scripts import options
from migrate.api import Context, Example, Safety, Shape, TextCodemod

_FROM_IMPORT = re.compile(r"^[ \t]*from +(mm(?:det|cv)\b[\w.]*) +import +(\([^)]*\)|.*)", re.M)
_SETTING = re.compile(r"\b(?:cfg|config)\.([\w.]+)")
_SIGNS = {
    r"\binference_detector\(": "`inference_detector` returns a data sample: read `.pred_instances`",
    r"\.CLASSES\b|^\s*CLASSES *=": "`CLASSES` is `dataset_meta['classes']`, or `METAINFO`",
    r"\.show_result\(": "`show_result` is `DetLocalVisualizer.add_datasample`",
    r"def (load_annotations|forward_train|get_ann_info)\(": "this method is never called",
    r"(train|test)\.(py|sh).* --(seed|eval|resume-from)\b": "the script's flags have changed",
}


def _notebook(source: str) -> str:
    return json.dumps({"cells": [{"cell_type": "code", "source": [source]}]}) + "\n"


class Notebooks(TextCodemod):
    """Report, by cell, what a notebook uses that mmdet 3 changed.

    Notebooks are not rewritten: their cells run in any order, and their outputs would go stale.
    """

    id = "notebooks"
    version = "3.0"
    shapes = (Shape.PLUGIN, Shape.CONFIGS)
    safety = Safety.MANUAL
    patterns = ("*.ipynb",)
    examples = (
        Example(_notebook("from mmcv import Config"), path="a.ipynb", findings=(Safety.MANUAL,)),
        Example(_notebook("from mmcv import imread"), path="a.ipynb"),
    )

    def rewrite(self, path: str, text: str, context: Context) -> str:
        if "mmdet" not in text and "mmcv" not in text:
            return text
        try:
            cells = [(c["cell_type"], "".join(c["source"])) for c in json.loads(text)["cells"]]
        except (ValueError, KeyError, TypeError, RecursionError):
            context.report(Safety.MANUAL, path, 1, "not checked: it is not a version 4 notebook")
            return text
        lines = [text.count("\n", 0, m.start()) + 1 for m in re.finditer(r'"cell_type":', text)]
        is_ported = bool(re.search(r"pred_instances|import mmengine|from mmengine", text))
        for number, ((kind, source), line) in enumerate(zip(cells, lines, strict=False), 1):
            changes = list(dict.fromkeys(_changes(source, is_ported))) if kind == "code" else []
            if changes:
                message = f"cell {number} is written for mmdet 2.x"
                context.report(Safety.MANUAL, path, line, message, "; ".join(changes))
        return text


def _changes(source: str, is_ported: bool) -> Iterator[str]:
    names = [
        f"{module}.{name}"
        for module, listed in _FROM_IMPORT.findall(source)
        for name in re.findall(r"(?:^|[(,])\s*(\w+)", listed)
    ]
    for name in (*names, *re.findall(r"(?<!from )\bmmcv\.\w+", source)):
        if (new := _new_place(name)) != name:
            yield f"`{name}` is `{new}`" if new else f"`{name}` is gone"
    for key in _SETTING.findall(source):
        items = options.converted(f"{key}=")
        if items != [f"{key}="]:
            new = items[0].rstrip("=") if items else options.successor(key)
            yield f"`{key}` moved to {new}"
    yield from (
        say for sign, say in _SIGNS.items() if not is_ported and re.search(sign, source, re.M)
    )


def _new_place(name: str) -> str | None:
    module, _, bare = name.rpartition(".")
    if name.startswith("mmcv"):
        return successor(name) if is_missing(name) or is_removed_module(name) else name
    if module == "mmdet.registry" or bare in ("init_detector", "inference_detector"):
        return name
    if bare in REGISTRIES or bare in BUILDERS:
        return f"mmdet.registry.{REGISTRIES.get(bare) or BUILDERS[bare] + '.build'}"
    found = stock_name(name)
    return name if not found or module in found.still else ELSEWHERE.get(bare) or found.new
