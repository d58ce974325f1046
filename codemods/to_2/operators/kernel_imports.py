"""Finding the compiled modules, which have no Python source, and their imports."""

import ast
from dataclasses import dataclass
from pathlib import PurePosixPath

from codemods.to_2.operators.stock_operators import STOCK_MODULES
from migrate.api import Context, PythonFile, keyword

LOADERS = ("CompiledModule", "compiled_function")
_EXTENSIONS = ("Extension", "CppExtension", "CUDAExtension")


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


def extension_name(node: ast.expr) -> str:
    """The last part of the name in a call that describes an extension."""
    name = keyword(node, "name", 0) if isinstance(node, ast.Call) else None
    return str(name.value).rpartition(".")[2] if isinstance(name, ast.Constant) else ""


def lazy_kernels(context: Context) -> dict[str, tuple[str, int]]:
    """Each kernel that is loaded at first use, with a place that loads it."""
    found: dict[str, tuple[str, int]] = {}
    for file in context.python_files(*LOADERS):
        for call in file.calls_named(*LOADERS):
            if call.args and isinstance(call.args[0], ast.Constant):
                found.setdefault(str(call.args[0].value), (file.path, call.lineno))
    return found


def compiled_names(context: Context) -> set[str]:
    """Last names of the modules that the project builds, ships as binaries, or has from mmdet."""
    names = set(STOCK_MODULES)
    for file in context.python_files("Extension"):
        functions = file.nodes(ast.FunctionDef)
        makers = [one.name for one in functions if file.mentions(*_EXTENSIONS, within=one)]
        names |= set(map(extension_name, file.calls_named(*_EXTENSIONS, *makers)))
    for path in context.matching("*.so", "*.pyd", "*.pyx"):
        names.add(PurePosixPath(path).name.partition(".")[0])
    return names - {""}


def kernel_imports(file: PythonFile, context: Context) -> list[KernelImport]:
    names = context.scan.fact(compiled_names)
    found = []
    for alias, name in file.imported():
        statement = file.parent(alias)
        if alias.name == "*" or (isinstance(statement, ast.Import) and "." in alias.name):
            continue
        module, _, last = name.rpartition(".")
        if module.rpartition(".")[2] in names and not _has_source(context, module):
            found.append(KernelImport(alias, module, last))
        elif last in names and not _has_source(context, name):
            is_ours = not module or _has_source(context, module)
            owner = context.classes.module(module)
            # A package may export a Python function under its kernel's name.
            if is_ours and not (owner and owner is not file and last in owner.bindings()):
                found.append(KernelImport(alias, name, None))
    return found


def _has_source(context: Context, module: str) -> bool:
    return context.classes.module(module) is not None
