import ast

from codemods.mmdet.imports import OTHER_TOOLBOXES
from codemods.mmdet.release import registrations
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety, Shape, dotted

_FILE = """{}
    try:
        from mmseg.models.builder import BACKBONES as SEGMENTING
        has_mmseg = True
    except ImportError:{}
        has_mmseg = False
    from mmdet.registry import MODELS

    if {}has_mmdet:
        @SEGMENTING.register_module()
        @MODELS.register_module()
        class TileNet:
            pass
    """
_BEFORE = _FILE.format("", "", "has_mmseg and ")


class SharedBackbones(PythonCodemod):
    """Let a class that registers with mmdet and another toolbox do without the other.

    mmsegmentation 0.x and its kin do not run on mmcv 2. Where the file imports their registry under
    `try`, an empty one now stands in for it, and the class no longer waits for that import.
    """

    id = "shared-backbones"
    version = "3.0"
    shapes = (Shape.PLUGIN,)
    triggers = OTHER_TOOLBOXES
    examples = (
        Example(
            _BEFORE,
            _FILE.format(
                "\n    from mmengine.registry import Registry\n",
                "\n        SEGMENTING = Registry('mmseg')",
                "",
            ),
            findings=(Safety.SAFE,),
        ),
        Example(_BEFORE.replace("@MODELS.register_module()", "@final")),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        shared: dict[tuple[str, str], list[ast.ClassDef]] = {}
        for node in file.nodes(ast.ClassDef):
            registries = [method.value for method, _ in registrations(node)]
            homes = {
                dotted(one): (file.qualified(one) or "").partition(".")[0] for one in registries
            }
            for name, toolbox in homes.items() if "mmdet" in homes.values() else ():
                if name and toolbox in OTHER_TOOLBOXES:
                    shared.setdefault((name, toolbox), []).append(node)
        for (name, toolbox), classes in shared.items():
            if attempt := _attempt_without_fallback(file, name):
                stand_in = f"{name} = {file.require('mmengine.registry.Registry')}({toolbox!r})"
                file.insert_before(attempt.handlers[0].body[0], stand_in)
                _stop_waiting(file, attempt, classes)
                message = f"the classes here now register with mmdet even without {toolbox}"
                context.report(Safety.SAFE, file.path, attempt, message)


def _assigned(statements: list[ast.stmt]) -> set[str | None]:
    return {dotted(one.targets[0]) for one in statements if isinstance(one, ast.Assign)}


def _attempt_without_fallback(file: PythonFile, name: str) -> ast.Try | None:
    aliases = [one for one in file.nodes(ast.alias) if (one.asname or one.name) == name]
    attempt = file.enclosing(aliases[0], ast.Try) if len(aliases) == 1 else None
    is_open = attempt and attempt.handlers and name not in _assigned(attempt.handlers[0].body)
    return attempt if is_open else None


def _stop_waiting(file: PythonFile, attempt: ast.Try, classes: list[ast.ClassDef]) -> None:
    flags = _assigned(attempt.body) & _assigned(attempt.handlers[0].body)
    for guard in dict.fromkeys(map(file.parent, classes)):
        match guard:
            case ast.If(ast.BoolOp(ast.And(), parts) as test):
                kept = [one for one in parts if dotted(one) not in flags]
                if kept and len(kept) < len(parts):
                    file.replace(test, ast.unparse(ast.BoolOp(ast.And(), kept)))
