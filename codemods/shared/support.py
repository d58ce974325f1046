"""Copying support modules into a project, with those that they import."""

import re
from importlib.resources import files
from pathlib import PurePosixPath

from codemods.shared.layout import import_root
from migrate.api import Context, MigrateError, PythonFile

_SIBLING_IMPORT = re.compile(r"^\s*from \.(?:(\w+) import| import ([\w, ]+))", re.M)


def support_folder(context: Context) -> str:
    """`compat/` inside a fork's package; otherwise `mmdet_compat/` beside the project's code."""
    package = context.project.package_path
    if package:
        return f"{package}/compat"
    return PurePosixPath(context.scan.fact(import_root), "mmdet_compat").as_posix()


def support_package(context: Context) -> str:
    package = context.project.package
    return f"{package}.compat" if package else PurePosixPath(support_folder(context)).name


def is_support(context: Context, path: str) -> bool:
    return path.startswith(f"{support_folder(context)}/")


def support_source(module: str) -> str:
    return files("codemods.support").joinpath(f"{module}.py").read_text(encoding="utf-8")


def add_support(context: Context, module: str) -> str:
    """Copy a module unless the project has it (owners may edit theirs); return its dotted name."""
    folder = support_folder(context)
    if context.exists(f"{folder}.py"):
        raise MigrateError(f"{folder}.py is in the way of the support package; rename it")
    for name in ("__init__", module):
        if not context.exists(path := f"{folder}/{name}.py"):
            context.write(path, source := support_source(name))
            for single, several in _SIBLING_IMPORT.findall(source):
                for sibling in [single] if single else several.split(","):
                    add_support(context, sibling.split()[0])
    return f"{support_package(context)}.{module}"


def use_support(context: Context, file: PythonFile, name: str) -> str:
    """Import `module.name` from the support package into `file`, and return its local name."""
    module, _, attribute = name.partition(".")
    return file.require(f"{add_support(context, module)}.{attribute}")


def support_type(context: Context, name: str) -> str:
    """A support class `module.Name` as a config's `type`; mmengine imports such a path itself."""
    module, _, attribute = name.partition(".")
    return f"{add_support(context, module)}.{attribute}"
