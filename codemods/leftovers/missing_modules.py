import ast
import builtins
import posixpath

from codemods.leftovers.guards import safety_of_failure
from codemods.mmdet.imports import is_added
from codemods.mmdet.target import target_of
from codemods.shared.declared_packages import SETUP_SCRIPTS
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety

_MANUAL = (Safety.MANUAL,)
_SETUP = "setup(ext_modules=[CUDAExtension('mmdet.nms_cuda', ['src/nms.cu'])])\n"

_BUILT = {"setup.py": _SETUP, "src/nms.cu": ""}


class MissingModules(PythonCodemod):
    """Name each import of the project's own code that finds nothing.

    A compiled extension counts as there if a `setup.py` builds it from sources that exist.
    """

    id = "missing-modules"
    version = "2.x"
    safety = Safety.MANUAL
    examples = (
        Example("from . import nms_cuda\n", findings=_MANUAL),
        Example("from . import nms_cuda\n", given=_BUILT, findings=(Safety.REVIEW,)),
        Example("def f():\n    from . import nms_cuda\n", given=_BUILT),
        Example("import os\n", given={"setup.py": _SETUP}, findings=(Safety.REVIEW,)),
        Example("from mmdet.ops import nms\n", given={"mmdet/ops.py": ""}, findings=_MANUAL),
        Example("from mmdet.ops import nms\n", given={"mmdet/ops.py": "from kernels import *\n"}),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for alias, name in file.imported():
            # Of a release, only what runs is carried; its other functions keep their imports.
            is_idle = is_added(file.path) and file.enclosing(alias, ast.FunctionDef)
            missing = None if is_idle else _missing_part(context, file, alias, name)
            if missing and (safety := safety_of_failure(file, alias, target_of(context))):
                message = f"the project has no `{missing}` there, and does not build one"
                fix = "remove the import, or restore what it names"
                context.report(safety, file.path, file.statement(alias), message, fix)
            elif not missing and _is_compiled(context, file, alias):
                message = f"`{alias.name}` has to be compiled before this module can be imported"
                fix = "build it with setup.py, or import it where it is used"
                context.report(Safety.REVIEW, file.path, file.statement(alias), message, fix)
        for use in _orphaned_uses(file, context):
            message, fix = f"`{use.id}` is used here, and no longer imported", "import it again"
            context.report(Safety.MANUAL, file.path, use, message, fix)
        for node in file.nodes(ast.Constant) if posixpath.basename(file.path) == "setup.py" else ():
            name = posixpath.basename(str(node.value))
            is_source = name.endswith((".cu", ".cpp", ".pyx")) and name[0].isalnum()
            if is_source and not context.matching(name, f"*/{name}"):
                message = f"this builds an extension from {name}, which the project does not have"
                context.report(Safety.REVIEW, file.path, node, message, "remove the extension")


def _orphaned_uses(file: PythonFile, context: Context) -> list[ast.Name]:
    """Names that the file bound before this run, and still reads."""
    before = context.original_python(file.path)
    if not before or before.text == file.text or "*" in file.bindings():
        return []
    gone = before.bindings().keys() - file.bindings().keys() - vars(builtins).keys()
    return [use for use in file.nodes(ast.Name) if use.id in gone and not file.scope_of(use)]


def _missing_part(context: Context, file: PythonFile, alias: ast.alias, name: str) -> str | None:
    statement = file.parent(alias)
    if isinstance(statement, ast.ImportFrom) and statement.level:
        place = posixpath.normpath(file.path + "/.." * statement.level)
        parts = [*filter(None, (statement.module or "").split(".")), alias.name]
    else:
        top, *parts = name.split(".")
        package = context.classes.module(top, file.path)
        if not package or package.package != top:
            return None
        place = posixpath.dirname(package.path)
    for part in parts:
        inner = posixpath.normpath(f"{place}/{part}")
        if inner not in context.once(_importable):
            is_there = part == "*" or part in context.once(_built) or _defines(context, place, part)
            return None if is_there or _is_unlisted(context, inner) else part
        place = inner
    return None


def _is_compiled(context: Context, file: PythonFile, alias: ast.alias) -> bool:
    """Whether a module imports, whatever happens, an extension that lies beside it."""
    statement = file.statement(alias)
    if not isinstance(statement, ast.ImportFrom) or statement not in file.tree.body:
        return False
    place = posixpath.dirname(file.path)
    inner = posixpath.join(place, alias.name)
    is_beside = statement.level == 1 and not statement.module and alias.name in context.once(_built)
    if not is_beside or inner in context.once(_importable) or _is_unlisted(context, inner):
        return False
    return not _defines(context, place, alias.name)


def _importable(context: Context) -> set[str]:
    """The paths of the project's modules without their suffix, and of the folders above them."""
    paths = (path.rpartition(".")[0].split("/") for path in context.matching("*.py", "*.pyx"))
    return {"/".join(parts[: end + 1]) for parts in paths for end in range(len(parts))}


def _built(context: Context) -> set[str]:
    """The last parts of the extensions and files that the setup scripts name."""
    scripts = filter(None, map(context.python, context.matching(*SETUP_SCRIPTS)))
    texts = (str(node.value) for file in scripts for node in file.nodes(ast.Constant))
    return {posixpath.basename(text).removesuffix(".py").rpartition(".")[2] for text in texts}


def _is_unlisted(context: Context, path: str) -> bool:
    """Ignored, excluded and linked code is there without being part of the run."""
    on_disk = context.project.root / path
    is_there = on_disk.is_dir() or on_disk.with_name(f"{on_disk.name}.py").exists()
    return is_there and path not in context.scan.fact(_importable)


def _defines(context: Context, place: str, name: str) -> bool:
    paths = [path for path in (f"{place}/__init__.py", f"{place}.py") if context.exists(path)]
    module = context.python(paths[0]) if paths else None
    if not module:
        return bool(paths)
    names = module.bindings()
    # `from . import kernel` in a package's own file binds the name only if that module exists.
    if name in names and names[name] != f"{module.name}.{name}":
        return True
    is_defined = any(getattr(one, "name", "") == name for one in _definitions(module))
    is_open = "*" in names or "__getattr__" in names or module.calls_named("globals", "locals")
    return bool(is_defined or is_open or name.startswith("__"))


def _definitions(module: PythonFile) -> list[ast.stmt]:
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    return [node for kind in kinds for node in module.nodes(kind)]
