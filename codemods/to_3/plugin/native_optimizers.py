import ast

from codemods.shared.config_uses import accesses
from codemods.shared.support import support_package
from codemods.to_3.plugin.support_uses import SupportCodemod, own_files, whole_configs
from codemods.to_3.plugin_code import is_super
from migrate.api import Context, Example, PythonFile, last_name

_PARENT = "optimizers.DefaultOptimizerConstructor"
_REGISTER = "constructors.register_constructor"
_BUILD = "optimizers.build_optimizer"
#: Names that are left in a file which is not migrated yet.
_OLD = ("mmcv.runner.", "mmdet.core.")
_CONFIG = {"configs/a.py": "model = dict()\noptim_wrapper = dict(constructor='Slow')\n"}
_CODE = """
    from mmdet_compat.constructors import register_constructor
    from mmdet_compat.optimizers import DefaultOptimizerConstructor, build_optimizer
    from mmdet_compat.settings import optimizer_options


    @register_constructor()
    class Slow(DefaultOptimizerConstructor):
        def add_params(self, params, module):
            {}


    optimizer = build_optimizer(model, optimizer_options(cfg))
    """


class NativeOptimizers(SupportCodemod):
    """Build optimizers with mmengine where none of mmcv's rules for parameter groups is used.

    That is where each constructor only has an `add_params` of its own, and scripts build the
    config's optimizer with one of those or without a `paramwise_cfg`.
    """

    id = "native-optimizers"
    examples = (
        Example(
            _CODE.format("params.append(dict(params=module.parameters()))"),
            """
            from mmengine.optim import DefaultOptimWrapperConstructor, build_optim_wrapper
            from mmengine.registry import OPTIM_WRAPPER_CONSTRUCTORS


            @OPTIM_WRAPPER_CONSTRUCTORS.register_module()
            class Slow(DefaultOptimWrapperConstructor):
                def add_params(self, params, module):
                    params.append(dict(params=module.parameters()))


            optimizer = build_optim_wrapper(model, cfg.optim_wrapper).optimizer
            """,
            path="slow.py",
            given=_CONFIG,
        ),
        Example(_CODE.format("super().add_params(params, module)"), path="slow.py", given=_CONFIG),
    )

    def run(self, context: Context) -> None:
        # All or nothing: the two kinds of builder do not find each other's constructors.
        files = [file for file in own_files(context) if _uses(file, context)]
        if all(context.selected(file.path) and _can_go_native(file, context) for file in files):
            super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        for use, name in _uses(file, context):
            if name == _PARENT:
                file.replace(use, file.require("mmengine.optim.DefaultOptimWrapperConstructor"))
            elif name == _REGISTER:
                registry = file.require("mmengine.registry.OPTIM_WRAPPER_CONSTRUCTORS")
                file.replace(use, f"{registry}.register_module")
            elif given := _built_from_config(file, use):
                call, model, cfg = given
                build = file.require("mmengine.optim.build_optim_wrapper")
                file.replace(call, f"{build}({model}, {cfg}.optim_wrapper).optimizer")


def _uses(file: PythonFile, context: Context) -> list[tuple[ast.expr, str]]:
    """What a file takes from the support code for optimizers, or still from mmcv's."""
    package = f"{support_package(context)}."
    names = [
        name
        for _, name in file.imported()
        if name.startswith((f"{package}optimizers", f"{package}constructors"))
        or (name.startswith(_OLD) and "optimizer" in name.lower())
    ]
    return [(use, name.removeprefix(package)) for name in names for use in file.references(name)]


def _can_go_native(file: PythonFile, context: Context) -> bool:
    def can(use: ast.expr, name: str) -> bool:
        if name == _BUILD:
            edits = (one for one in accesses(file, context) if "paramwise_cfg" in one.path)
            is_plain = not any(edits)
            return bool(_built_from_config(file, use)) and is_plain and _no_stock_rules(context)
        own = file.enclosing(use, ast.ClassDef)
        return name in (_PARENT, _REGISTER) and bool(own and _only_groups(file, context, own))

    return all(can(*pair) for pair in _uses(file, context))


def _only_groups(file: PythonFile, context: Context, own: ast.ClassDef) -> bool:
    methods = {one.name for one in own.body if isinstance(one, ast.FunctionDef)}
    return (
        [file.qualified(base) for base in own.bases] == [f"{support_package(context)}.{_PARENT}"]
        and methods & {"add_params", "__init__", "__call__"} == {"add_params"}
        and not any(map(is_super, ast.walk(own)))
        # Code that makes or extends it relies on mmcv's arguments.
        and not any(_names(one, own.name) for one in own_files(context))
    )


def _names(file: PythonFile, name: str) -> bool:
    return name in map(last_name, (*file.nodes(ast.Name), *file.nodes(ast.Attribute)))


def _no_stock_rules(context: Context) -> bool:
    wrappers = [one.get("optim_wrapper", {}) for one in whole_configs(context)]
    return bool(wrappers) and all(
        one.get("type", "OptimWrapper") == "OptimWrapper"
        and ("constructor" in one or not one.get("paramwise_cfg"))
        and "mmdet_compat" not in one.get("constructor", "")
        for one in wrappers
    )


def _built_from_config(file: PythonFile, use: ast.expr) -> tuple[ast.Call, str, str] | None:
    match file.parent(use):
        case ast.Call(_, [model, ast.Call(ast.Name("optimizer_options"), [cfg])], []) as call:
            return call, file.code(model), file.code(cfg)
    return None
