import ast

from codemods.mmdet.imports import OVERLAY
from codemods.mmdet.release import registrations
from codemods.shared.custom_imports import import_in_config
from migrate.api import Config, ConfigCodemod, Context, Example, Shape, typed_dicts

_MODEL = "model = dict(type='RetinaNet', neck=dict(type='{}'))\n"
_PACKAGE = {
    f"{OVERLAY}/__init__.py": "",
    f"{OVERLAY}/net.py": "@NECKS.register_module()\nclass Net:\n    pass\n",
}


class OverlayImports(ConfigCodemod):
    """Have configs import what `overlay-package` moved, now that mmdet no longer does."""

    id = "overlay-imports"
    version = "2.x"
    shapes = (Shape.PLUGIN,)
    examples = (
        Example(
            _MODEL.format("Net"),
            _MODEL.format("Net") + f"custom_imports = dict(imports=['{OVERLAY}.net'])\n",
            path="configs/net.py",
            given=_PACKAGE,
        ),
        Example(_MODEL.format("FPN"), path="configs/net.py", given=_PACKAGE),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        modules = {} if config.is_fragment else context.once(_registering_modules)
        for name in sorted(modules.keys() & {str(part["type"]) for part in typed_dicts(config)}):
            import_in_config(config, modules[name])


def _registering_modules(context: Context) -> dict[str, str]:
    files = map(context.python, context.matching(f"{OVERLAY}/*.py", f"*/{OVERLAY}/*.py"))
    return {
        name: file.name
        for file in filter(None, files)
        for node in file.tree.body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
        for _, name in registrations(node)
    }
