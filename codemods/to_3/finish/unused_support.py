import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from codemods.mmdet.release import registrations
from codemods.shared.support import support_folder, support_package, support_source
from migrate.api import Codemod, Context, Example, PythonFile, Shape, dotted

MODULES = {one.name[:-3] for one in files("codemods.support").iterdir() if one.name.endswith(".py")}


class UnusedSupport(Codemod):
    """Leave in `mmdet_compat/`, or a fork's `compat/`, only the definitions that are used.

    One that is needed later comes back with the next run. A module that you have edited is left
    as it is, and so is all that it imports.
    """

    id = "unused-support"
    version = "3.0"
    examples = (
        Example(
            "import torch\n",
            path="a.py",
            given={"mmdet_compat/__init__.py": "", "mmdet_compat/logs.py": support_source("logs")},
            then={"mmdet_compat/logs.py": None},
            shape=Shape.PLUGIN,
        ),
        Example(
            "from .compat import logs\n\nuse(logs)\n",
            path="mmdet/run.py",
            given={f"mmdet/compat/{name}.py": support_source(name) for name in ("logs", "host")},
            then={"mmdet/compat/host.py": None},
        ),
        Example("import torch\n", path="a.py", given={"mmdet/compat/logs.py": "MINE = 1\n"}),
    )

    def run(self, context: Context) -> None:
        folder = support_folder(context)
        present = {name for name in MODULES if context.exists(f"{folder}/{name}.py")}
        unedited = {name for name in present if _is_unedited(context, f"{folder}/{name}.py", name)}
        ours = {f"{folder}/{name}.py" for name in unedited}
        wanted = [use for path in context.paths if path not in ours for use in _uses(context, path)]
        kept = _needed(wanted, (MODULES - present) | unedited) if present else {}
        for name in sorted({*unedited, *kept} - {"__init__"}):
            if name in kept:
                context.write(f"{folder}/{name}.py", _reduced(name, frozenset(kept[name])))
            else:
                context.delete(f"{folder}/{name}.py")
        if "__init__" in unedited and context.matching(f"{folder}/*") == [f"{folder}/__init__.py"]:
            context.delete(f"{folder}/__init__.py")


def _uses(context: Context, path: str) -> Iterator[tuple[str, str]]:
    """The support modules and definitions that a file imports, or names in a string."""
    package = support_package(context)
    text = context.read(path) if path.endswith((".py", ".sh", ".yml", ".yaml", ".json")) else None
    if not text or package.rpartition(".")[2] not in text + path:
        return
    names, attributes = [text], set()
    if path.endswith(".py") and (file := context.python(path)):
        names = [name + ".*" * _is_handed_on(file, alias) for alias, name in file.imported()]
        names += [one.value for one in file.nodes(ast.Constant) if isinstance(one.value, str)]
        attributes = {use.attr for use in file.nodes(ast.Attribute)}
    for module, name in re.findall(rf"\b{package}\.(\w+)\.?(\w+|\*|)", " ".join(names)):
        if module in MODULES:
            everything = _definitions(module).keys()
            chosen = {"": attributes & everything, "*": everything}.get(name, {name})
            yield from ((module, one) for one in ("", *chosen))


def _is_handed_on(file: PythonFile, alias: ast.alias) -> bool:
    """Then, if it is a module, nothing here tells which of its definitions are used."""
    uses = [one for one in file.nodes(ast.Name) if one.id == (alias.asname or alias.name)]
    is_exported = file.path.endswith("__init__.py") and type(file.parent(alias)) is ast.ImportFrom
    return is_exported or any(not isinstance(file.parent(one), ast.Attribute) for one in uses)


@cache
def _source(module: str) -> PythonFile:
    return PythonFile(f"{module}.py", support_source(module), f"support.{module}")


def _defined(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
        case ast.ImportFrom(names=[ast.alias(name, exported_as)]) if name == exported_as:
            return name
    return None


@cache
def _definitions(module: str) -> dict[str, ast.stmt]:
    return {name: one for one in _source(module).tree.body if (name := _defined(one))}


def _is_kept(module: str, statement: ast.stmt, names: frozenset[str]) -> bool:
    """A statement that defines nothing stays as long as any definition that it is about."""
    if name := _defined(statement):
        return name in names
    mentioned = _mentioned(module, statement)
    return not mentioned or not names.isdisjoint(mentioned)


@cache
def _mentioned(module: str, statement: ast.stmt) -> set[str | None]:
    return {dotted(node) for node in ast.walk(statement)}.intersection(_definitions(module))


def _needed(wanted: list[tuple[str, str]], modules: set[str]) -> dict[str, set[str]]:
    """By module, the wanted definitions and all that they use. `""` stands for importing it."""
    kept: dict[str, set[str]] = defaultdict(set)
    read: set[ast.stmt] = set()
    while wanted:
        module, name = wanted.pop()
        if module not in modules or name in kept[module]:
            continue
        kept[module].add(name)
        file, names = _source(module), frozenset(kept[module])
        wanted.append((module, ""))
        for statement in (one for one in file.tree.body if one not in read):
            if isinstance(statement, ast.ClassDef) and any(registrations(statement)):
                wanted.append((module, statement.name))
            if _is_kept(module, statement, names):
                read.add(statement)
                wanted += _read_by(file, statement)
    return kept


def _read_by(file: PythonFile, statement: ast.stmt) -> Iterator[tuple[str, str]]:
    if isinstance(statement, ast.ImportFrom) and (name := _defined(statement)):
        yield statement.module or "", name
    for node in ast.walk(statement):
        package, *parts = (file.qualified(node) or "").split(".")
        if package == "support" and parts:
            yield parts[0], "".join(parts[1:2])
        elif isinstance(node, ast.Name):  # a constant, perhaps
            yield file.name.partition(".")[2], node.id


@cache
def _reduced(module: str, names: frozenset[str]) -> str:
    source = _source(module)
    file = PythonFile(source.path, source.text, source.name)
    for statement in file.tree.body:
        if not _is_kept(module, statement, names):
            file.remove(statement, comments=True)
    return file.finish()[0].text


def _is_unedited(context: Context, path: str, module: str) -> bool:
    file = context.python(path)
    names = frozenset(filter(None, map(_defined, file.tree.body if file else ())))
    return context.read(path) == _reduced(module, names)
