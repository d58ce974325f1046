import ast

from codemods.mmdet.imports import CARRIED, is_added
from codemods.shared.config_uses import accesses
from codemods.to_3.plugin_code import PLUGIN
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety

_SCRIPT = "from mmengine import Config\n\ncfg = Config.fromfile(path)\n{}\n"
_CARRIED = {f"{CARRIED}/__init__.py": ""}


class AdapterType(PythonCodemod):
    """Let code that asks for the model's type still get the detector's.

    Behind the adapter, `model.type` is `DetectorAdapter`, and the old type is `model.detector`.
    A script that sets a model up by its type would pass over that step without a word.
    """

    id = "adapter-type"
    version = "3.0"
    shapes = PLUGIN
    triggers = ("type",)
    examples = (
        Example(
            _SCRIPT.format("has_text = 'Text' in cfg.model.type"),
            _SCRIPT.format("has_text = 'Text' in cfg.model.get('detector', cfg.model.type)"),
            path="train.py",
            given=_CARRIED,
        ),
        Example(
            _SCRIPT.format("cfg.model['type'] = 'Thin'"),
            path="train.py",
            given=_CARRIED,
            findings=(Safety.MANUAL,),
        ),
        Example(_SCRIPT.format("has_text = 'Text' in cfg.model.type"), path="train.py"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if is_added(file.path) or not context.matching(f"*{CARRIED}/__init__.py"):
            return
        uses = accesses(file, context)
        done = {
            inner
            for u in uses
            if u.path[:2] == ("model", "detector")
            for inner in ast.walk(u.steps[1].node)
        }
        for use in (one for one in uses if one.path[:2] == ("model", "type")):
            model, kind = use.steps[:2]
            if kind.is_stored or kind.method == "pop":
                message = "behind the adapter, the detector's type is `model.detector`"
                fix = "change that key instead, in the configs that have it"
                context.report(Safety.MANUAL, file.path, kind.node, message, fix)
            elif not kind.is_test and kind.node not in done:
                get = file.style.adapt(".get('detector', ")
                file.replace(kind.node, f"{file.code(model.node)}{get}{file.code(kind.node)})")
