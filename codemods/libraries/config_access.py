"""Code that reads the config keys which 2.x renamed."""

import ast

from packaging.version import Version

from codemods.mmdet.imports import imports_from
from codemods.shared.config_modules import is_module, spelled
from codemods.shared.config_uses import accesses, is_config
from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Shape, dotted, keyword, last_name

MODEL_SETTINGS = ("train_cfg", "test_cfg")
MOVED_INTO_MODEL = Version("2.9")


class ConfigAccess(OwnCodeCodemod):
    """Read `samples_per_gpu`, `runner.max_epochs` and the model's settings where they now are.

    A script that built its detector without `train_cfg` still does, and settings that it passes
    on its own still count. A config that is imported as a module is read as plain dicts. Code that
    already handles both spellings is left alone.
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
            from importlib import import_module

            def load(name):
                return import_module(name)

            found = load('small')
            net, limits = found.model, tuned(found.test_cfg)
            build_detector(net, test_cfg=limits)
            """,
            """
            from importlib import import_module

            def load(name):
                return import_module(name)

            found = load('small')
            net, limits = found.model, tuned(found.model['test_cfg'])
            build_detector(dict(net, train_cfg=None, test_cfg=limits))
            """,
        ),
        Example("build_detector(net, test_cfg=limits)\n", origin="2.14"),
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
        calls = file.calls_named("build_detector")
        builds = {call for call in calls if _rebuild(file, context, call)}
        # Model code builds inner detectors, whose dicts gain no settings.
        if context.project.origin < MOVED_INTO_MODEL and "/models/" not in file.path:
            for call in (call for call in calls if call not in builds):
                _merge_settings(file, call)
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
                keys = spelled(file, place, is_module(file, context, node.value))
                file.replace(node, file.code(node.value) + keys)
        if file.mentions("imgs_per_gpu") and ("data", "samples_per_gpu") not in reads:
            _rename_size_keys(file, context)


def _rename_size_keys(file: PythonFile, context: Context) -> None:
    """`data['imgs_per_gpu']`, which is the only way to read it from a module."""
    found = {one.steps[1].node: one.path[:2] for one in accesses(file, context) if one.steps[1:]}
    for node, path in found.items() if ("data", "samples_per_gpu") not in found.values() else ():
        if path == ("data", "imgs_per_gpu") and isinstance(node, ast.Subscript):
            file.replace(node.slice, file.style.adapt("'samples_per_gpu'"))


def _merge_settings(file: PythonFile, call: ast.Call) -> None:
    """The builder would prefer the settings that the model's dict now holds, or refuse both."""
    model = keyword(call, "cfg", 0)
    given = {name: keyword(call, name, index) for index, name in enumerate(MODEL_SETTINGS, 1)}
    is_plain = _has_nothing_else(file, call, given) and not file.calls_named("get", within=call)
    if model and any(given.values()) and is_plain:
        items = (f"{name}={file.code(one) if one else None}" for name, one in given.items())
        file.replace(call, f"{file.code(call.func)}(dict({file.code(model)}, {', '.join(items)}))")


def _has_nothing_else(file: PythonFile, call: ast.Call, given: dict[str, ast.expr | None]) -> bool:
    """Whether the call holds only the model and these settings, and no comment."""
    others = len(call.args) + len(call.keywords) - sum(map(bool, given.values()))
    return others == 1 and "#" not in file.code(call)


def _rebuild(file: PythonFile, context: Context, call: ast.Call) -> bool:
    """Drop the settings that the model's own dict now holds; write other values into it."""
    model = keyword(call, "cfg", 0)
    config = (
        dotted(model.value) if isinstance(model, ast.Attribute) and model.attr == "model" else None
    )
    given = {name: keyword(call, name, index) for index, name in enumerate(MODEL_SETTINGS, 1)}
    if not config or not any(given.values()):
        return False
    assert isinstance(model, ast.Attribute)
    statement, in_module = file.statement(call), is_module(file, context, model.value)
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
            place = spelled(file, f"model.{name}", in_module)
            file.insert_before(statement, f"{config}{place} = {code}")
    if call.args and _has_nothing_else(file, call, given):
        file.replace(call, f"{file.code(call.func)}({file.code(model)})")
        return True
    with file.edit_call(call) as edit:
        for index, name in reversed(list(enumerate(MODEL_SETTINGS, 1))):
            edit.remove(name, index)
    return True
