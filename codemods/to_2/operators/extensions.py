"""The extensions that a project's setup scripts build, read without running the scripts."""

import ast
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from codemods.to_2.operators.cpp import HEADERS, UNITS, included_by
from migrate.api import Context, PythonFile, keyword

SWITCH = "BUILD_KERNELS"
SOURCES = (*UNITS, ".pyx")
_KINDS = ("Extension", "CppExtension", "CUDAExtension")


@dataclass(frozen=True)
class Extension:
    name: str
    """The last part of the module's name; empty if only running the script would tell."""
    script: str
    files: tuple[str, ...]
    """Its sources, and the project's headers that they include."""
    is_whole: bool
    """Whether the project has every source that the script names."""

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.script)


def extensions(context: Context) -> list[Extension]:
    found = []
    for file in context.python_files("Extension"):
        if file.calls_named("setup"):
            for call in _descriptions(file):
                sources, is_whole = _sources(context, file, call)
                files = tuple(sorted(with_headers(context, sources)))
                found.append(Extension(extension_name(call, file), file.path, files, is_whole))
    return found


def extension_name(node: ast.expr, file: PythonFile) -> str:
    """The last part of the name in a call that describes an extension."""
    name = keyword(node, "name", 0) if isinstance(node, ast.Call) else None
    if isinstance(name, ast.Name) and not file.enclosing(name, ast.FunctionDef):
        name = next(iter(values), None) if len(values := _values(file, name.id)) == 1 else None
    return str(name.value).rpartition(".")[2] if isinstance(name, ast.Constant) else ""


def is_main_script(context: Context, path: str) -> bool:
    """Whether it installs the project itself, and not only an operator."""
    package = PurePosixPath(context.project.package_path or "mmdet")
    return path in ("setup.py", package.with_name("setup.py").as_posix())


def build_command(context: Context, extension: Extension | None, module: str) -> str:
    """What makes the extension importable as `module`, from the project's root."""
    if not extension or is_main_script(context, extension.script):
        return f"{SWITCH}=1 pip install --no-build-isolation -e ."
    folder, name = posixpath.split(extension.script)
    if "." not in module and name == "setup.py":
        return f"pip install --no-build-isolation ./{folder}"
    return f"cd {folder or '.'} && python {name} build_ext --inplace"


def source_text(context: Context, path: str) -> str:
    """Generated sources can be too large to read, which is no fault of the project."""
    return context.workspace.text_if_readable(path) or ""


def is_generated(context: Context, path: str) -> bool:
    stem = path.rpartition(".")[0]
    by_swig = stem.endswith("_wrap") and context.exists(f"{stem.removesuffix('_wrap')}.i")
    return path.endswith(UNITS) and (by_swig or context.exists(f"{stem}.pyx"))


def with_headers(context: Context, paths: Iterable[str]) -> set[str]:
    found, pending = set(), list(paths)
    while pending:
        if (path := pending.pop()) in found:
            continue
        found.add(path)
        if path.endswith((*UNITS, *HEADERS)) and not is_generated(context, path):
            includes = included_by(source_text(context, path))
            pending += filter(None, (_nearest(context, path, one) for one in includes))
    return found


def _nearest(context: Context, path: str, name: str) -> str | None:
    """Include folders are computed, so it is looked for in each folder above, then anywhere."""
    for folder in PurePosixPath(path).parents:
        if context.exists(header := posixpath.normpath(f"{folder}/{name}")):
            return header
    is_plain = name.endswith((*UNITS, *HEADERS)) and not name.startswith(("ATen/", "torch/"))
    others = context.matching(f"*/{name}") if is_plain else []
    return max(others, key=lambda one: len(posixpath.commonpath([one, path])), default=None)


def _descriptions(file: PythonFile) -> Iterator[ast.Call]:
    """Calls of an extension class, or of a function of the script that passes a name on to one."""
    aliases = [
        target.id
        for one in file.nodes(ast.Assign)
        if isinstance(one.value, ast.Name | ast.IfExp) and file.mentions(*_KINDS, within=one.value)
        for target in one.targets
        if isinstance(target, ast.Name)
    ]
    makers = set()
    for call in file.calls_named(*_KINDS, *aliases):
        function = file.enclosing(call, ast.FunctionDef)
        if function and function.args.args and not extension_name(call, file):
            makers.add(function.name)
        else:
            yield call
    yield from file.calls_named(*makers) if makers else ()


def _values(file: PythonFile, name: str) -> list[ast.expr]:
    assigned = [(one.targets[0], one.value) for one in file.nodes(ast.Assign)]
    assigned += [(one.target, one.value) for one in file.nodes(ast.AugAssign)]
    return [value for target, value in assigned if getattr(target, "id", None) == name]


def _strings(file: PythonFile, call: ast.Call) -> list[str]:
    """Those in the call, and in what was assigned to the variables that it reads."""
    found, seen, pending = [], set(), list[ast.expr]([call])
    while pending:
        for node in ast.walk(pending.pop()):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                found.append(node.value)
            elif isinstance(node, ast.Name) and node.id not in seen:
                seen.add(node.id)
                pending += _values(file, node.id)
    return found


def _sources(context: Context, file: PythonFile, call: ast.Call) -> tuple[list[str], bool]:
    strings, folder = _strings(file, call), posixpath.dirname(file.path)
    names = [one for one in strings if one.endswith(SOURCES)]
    parts = [one.replace(".", "/").strip("/") for one in strings if one not in names]
    below = context.matching(*(posixpath.join(folder, f"*{ending}") for ending in SOURCES))
    if not names or any("*" in name or name in SOURCES for name in names):
        # Found by pattern: everything in the folders that the script names, or else below it.
        named = [
            one for one in below if any(p and f"/{p}/" in f"/{one[len(folder) :]}" for p in parts)
        ]
        return named or below, bool(below)
    sources, is_whole = [], True
    for name in names:
        places = (posixpath.normpath(posixpath.join(folder, one, name)) for one in ("", *parts))
        found = [one for one in places if context.exists(one)]
        found = found[:1] or [one for one in below if one.endswith(f"/{name}")]
        # SWIG writes its wrapper when the extension is built.
        is_whole &= bool(found) or name.endswith(("_wrap.cxx", "_wrap.cpp"))
        sources += found
    return sources, is_whole
