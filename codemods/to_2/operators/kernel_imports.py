"""Finding the imports of compiled modules, which have no Python source."""

import ast
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from codemods.to_2.operators.stock_operators import STOCK_MODULES
from migrate.api import Context, PythonFile

_EXTENSION_NAME = re.compile(r"""(?:Extension|_ext)\(\s*(?:name\s*=\s*)?['"]([\w.]+)['"]""")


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


def compiled_names(context: Context) -> set[str]:
    """Last names of the modules that the project builds, ships as binaries, or has from mmdet."""
    names = set(STOCK_MODULES)
    for path in context.matching("*setup*.py", "*build.py"):
        names |= {n.rpartition(".")[2] for n in _EXTENSION_NAME.findall(context.read(path) or "")}
    for path in context.matching("*.so", "*.pyd", "*.pyx"):
        names.add(PurePosixPath(path).name.partition(".")[0])
    return names - {""}


def kernel_imports(file: PythonFile, context: Context) -> list[KernelImport]:
    names = context.fact(compiled_names)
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
