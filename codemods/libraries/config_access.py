"""Code that reads the config keys which 2.x renamed."""

import ast

from codemods.mmdet.imports import imports_from
from codemods.shared.config_uses import is_config
from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Shape, dotted, keyword, last_name

MODEL_SETTINGS = ("train_cfg", "test_cfg")


class ConfigAccess(OwnCodeCodemod):
    """Read `samples_per_gpu`, `runner.max_epochs` and the model's settings where they now are.

    A script that built its detector without `train_cfg` still does. Code that already handles both
    spellings is left alone.
    """

    id = "config-access"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    triggers = ("imgs_per_gpu", "total_epochs", "build_detector", *MODEL_SETTINGS)
    examples = (
        Example(
            """
            model = build_detector(cfg.model, train_cfg=cfg.train_cfg, test_cfg=cfg.test_cfg)
            print(cfg.data.imgs_per_gpu, cfg.total_epochs, cfg.test_cfg.rcnn)
            """,
            """
            model = build_detector(cfg.model)
            print(cfg.data.samples_per_gpu, cfg.runner.max_epochs, cfg.model.test_cfg.rcnn)
            """,
        ),
        Example(
            "model = build_detector(cfg.model, train_cfg=None, test_cfg=cfg.test_cfg)\n",
            "cfg.model.train_cfg = None\nmodel = build_detector(cfg.model)\n",
        ),
        Example(
            """
            def loss(self, cfg, loader):
                return self.train_cfg, cfg.test_cfg, loader.imgs_per_gpu
            """
        ),
    )

    def run(self, context: Context) -> None:
        # mmengine uses `train_cfg` and `test_cfg` again, for its loops.
        if context.project.reached < 3:
            super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        if imports_from(file, "mmengine"):
            return
        builds = {call for call in file.calls_named("build_detector") if _rebuild(file, call)}
        attributes = file.nodes(ast.Attribute)
        reads = {(last_name(node.value), node.attr) for node in attributes}
        for node in attributes:
            name, place = last_name(node.value), None
            if (name, node.attr) == ("data", "imgs_per_gpu"):
                place = None if (name, "samples_per_gpu") in reads else "samples_per_gpu"
            elif node.attr == "total_epochs" and is_config(file, context, node.value):
                place = None if (name, "runner") in reads else "runner.max_epochs"
            elif node.attr in MODEL_SETTINGS and builds.isdisjoint(file.ancestors(node)):
                # A model's own dict has these keys too, but no `model` or `data` beside them.
                is_whole = (
                    name not in ("self", "args") and {(name, "model"), (name, "data")} & reads
                )
                place = f"model.{node.attr}" if is_whole else None
            if place:
                file.replace(node, f"{file.code(node.value)}.{place}")


def _rebuild(file: PythonFile, call: ast.Call) -> bool:
    """Drop the settings that the model's own dict now holds; write other values into it."""
    model = keyword(call, "cfg", 0)
    config = (
        dotted(model.value) if isinstance(model, ast.Attribute) and model.attr == "model" else None
    )
    given = {name: keyword(call, name, index) for index, name in enumerate(MODEL_SETTINGS, 1)}
    if not config or not any(given.values()):
        return False
    statement = file.statement(call)
    for name, value in given.items():
        code = ast.unparse(value) if value else "None"
        from_config = code in (
            f"{config}.{name}",
            f"{config}.get({name!r})",
            f"{config}.get({name!r}, None)",
        )
        # With `.get`, the config may already hold the settings in `model`, which then won.
        model_won = code == "None" and file.calls_named("get", within=call)
        if not from_config and not model_won:
            file.insert_before(statement, f"{config}.model.{name} = {code}")
    with file.edit_call(call) as edit:
        for index, name in reversed(list(enumerate(MODEL_SETTINGS, 1))):
            edit.remove(name, index)
    return True
