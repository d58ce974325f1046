"""Finding the compiled modules, which have no Python source, and their imports."""

import ast
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from codemods.to_2.operators.extensions import Extension, extensions
from codemods.to_2.operators.stock_operators import STOCK_MODULES
from migrate.api import Context, PythonFile, Shape

LOADERS = ("CompiledModule", "compiled_function")
CHOOSER = "Accelerated"


@dataclass(frozen=True)
class KernelImport:
    alias: ast.alias
    module: str
    """The compiled module's dotted name."""
    function: str | None
    """What is imported from it; None if the module itself is."""

    @property
    def kernel(self) -> str:
        return self.module.rpartition(".")[2]

    @property
    def local(self) -> str:
        return self.alias.asname or self.alias.name


def setup_script(context: Context) -> str:
    return PurePosixPath(context.project.package_path or "mmdet").with_name("setup.py").as_posix()


def lazy_kernels(context: Context, *loaders: str) -> dict[str, tuple[str, int]]:
    """Each kernel that one of `loaders` loads at first use, with a place that does."""
    found: dict[str, tuple[str, int]] = {}
    for file in context.python_files(*loaders):
        for call in file.calls_named(*loaders):
            if call.args and isinstance(call.args[0], ast.Constant):
                found.setdefault(str(call.args[0].value), (file.path, call.lineno))
    return found


def needed_kernels(context: Context) -> dict[str, tuple[str, int]]:
    """Each kernel that the code imports or loads, with a place that does."""
    names = context.scan.fact(compiled_names)
    found = {}
    for file in context.python_files(*names) if names else ():
        imports = [(one.module, one.alias.lineno) for one in kernel_imports(file, context)]
        for module, line in (*imports, *_other_imports(file)):
            if module.rpartition(".")[2] in names and not _has_source(context, module):
                found[module] = file.path, line
    return found | lazy_kernels(context, *LOADERS, CHOOSER)


def _other_imports(file: PythonFile) -> Iterator[tuple[str, int]]:
    """The forms that no codemod rebinds."""
    for alias, name in file.imported():
        if alias.name == "*" or "." in alias.name:
            yield name.removesuffix(".*"), alias.lineno
    for call in file.calls_named("import_module", "__import__"):
        if call.args and isinstance(call.args[0], ast.Constant):
            yield str(call.args[0].value), call.lineno


def compiled_names(context: Context) -> set[str]:
    """Last names of the modules that the project builds, ships as binaries, or has from mmdet."""
    names = {one.name for one in extensions(context)}
    if context.project.shape is Shape.FORK:
        names |= STOCK_MODULES
    for path in context.matching("*.so", "*.pyd", "*.pyx"):
        names.add(PurePosixPath(path).name.partition(".")[0])
    return names - {""}


def swig_wrapper(context: Context, extension: Extension) -> str | None:
    """Where SWIG puts the module through which the extension is used, if it is one of SWIG's."""
    name = extension.name.removeprefix("_")
    is_swig = name != extension.name and context.matching(f"{extension.folder}*{name}.i")
    return posixpath.join(extension.folder, f"{name}.py") if is_swig else None


def bind_instead(
    file: PythonFile, kernel: KernelImport, loader: str, arguments: list[str], ending: str = ""
) -> None:
    """Give the imported name the result of a call."""
    statement = file.statement(kernel.alias)
    block = file.block(statement)
    rest = block[block.index(statement) :]
    code = next((one for one in rest if not isinstance(one, ast.Import | ast.ImportFrom)), None)
    last_import = rest[rest.index(code) - 1] if code else rest[-1]
    # In a package's __init__, the modules imported next may need the name.
    beside = statement if file.path.endswith("__init__.py") else last_import
    start = f"{kernel.local} = {loader}("
    assignment = f"{start}{', '.join(arguments)}){ending}"
    if len(file.indent(statement) + assignment) > file.style.width:
        assignment = start + ",".join(f"\n    {one}" for one in arguments) + f"){ending}"
    if beside is statement and len(getattr(statement, "names", ())) == 1:
        file.replace_statement(statement, assignment)
    else:
        file.drop_import(kernel.alias)
        file.insert_after(beside, f"\n{assignment}")


def kernel_imports(file: PythonFile, context: Context) -> list[KernelImport]:
    names = context.scan.fact(compiled_names)
    found = []
    for alias, name in file.imported():
        statement = file.parent(alias)
        if alias.name == "*" or (isinstance(statement, ast.Import) and "." in alias.name):
            continue
        module, _, last = name.rpartition(".")
        if module.rpartition(".")[2] in names and not _has_source(context, module):
            if _is_ours(context, statement, module.rpartition(".")[0]):
                found.append(KernelImport(alias, module, last))
        elif last in names and not _has_source(context, name):
            owner = context.classes.module(module)
            # A package may export a Python function under its kernel's name.
            is_function = owner and owner is not file and last in owner.bindings()
            if _is_ours(context, statement, module) and not is_function:
                found.append(KernelImport(alias, name, None))
    return found


def _is_ours(context: Context, statement: ast.AST | None, package: str) -> bool:
    """`torch._C` is no kernel of a project that builds a `_C`."""
    is_relative = getattr(statement, "level", 0) > 0
    return is_relative or not package or _has_source(context, package)


def _has_source(context: Context, module: str) -> bool:
    return context.classes.module(module) is not None
