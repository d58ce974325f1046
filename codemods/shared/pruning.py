"""Removing code, and with it what was only there to serve it."""

import ast
import posixpath
from collections.abc import Collection, Iterable, Iterator

from codemods.mmdet.release import listed_names
from migrate.api import Context, PythonFile, dotted, last_name

_Definition = ast.ClassDef | ast.FunctionDef
# Functions and methods that only answer, so that skipping a call changes nothing.
_QUESTIONS = {
    *("get", "dict", "list", "keys", "values", "items", "len", "max", "min", "format", "join"),
    *("isinstance", "hasattr", "getattr", "is_available", "is_initialized", "get_world_size"),
}


def prune(file: PythonFile, nodes: Iterable[ast.AST], top_level: bool = False) -> set[ast.AST]:
    """Remove statements, the branches and loops that they empty, and variables only they read.

    Expressions among `nodes` are those that the caller cuts out itself. With `top_level`, the
    module's functions and constants may go too. Returns every node that is gone.
    """
    gone = {inner for node in nodes for inner in ast.walk(node)}
    while more := {*_emptied(file, gone), *_unread(file, gone, top_level)} - gone:
        gone |= {inner for node in more for inner in ast.walk(node)}
    statements = (node for node in gone if isinstance(node, ast.stmt))
    for statement in sorted(statements, key=file.span):
        above = file.parent(statement)
        if isinstance(above, ast.If) and statement in above.orelse and gone >= set(above.orelse):
            if above not in gone:
                lines = above.body[-1].end_lineno or 0, above.end_lineno or 0
                file.splice(file.line_start(lines[0] + 1), file.line_start(lines[1] + 1), "")
        elif above not in gone:
            file.remove(statement, comments=True)
    return gone


def assignments_to(file: PythonFile, scope: ast.AST, name: str) -> list[ast.Assign]:
    found = file.nodes(ast.Assign, scope)
    return [one for one in found if [dotted(target) for target in one.targets] == [name]]


def has_no_effect(value: ast.expr) -> bool:
    nodes = list(ast.walk(value))
    return not any(isinstance(node, ast.NamedExpr | ast.Yield) for node in nodes) and all(
        last_name(node.func) in _QUESTIONS for node in nodes if isinstance(node, ast.Call)
    )


def _emptied(file: PythonFile, gone: set[ast.AST]) -> Iterator[ast.stmt]:
    for block in {file.parent(node) for node in gone if isinstance(node, ast.stmt)}:
        match block:
            case ast.If(test=head) | ast.For(iter=head) if gone >= {*block.body, *block.orelse}:
                if has_no_effect(head):
                    yield block


def _unread(file: PythonFile, gone: set[ast.AST], top_level: bool) -> Iterator[ast.stmt]:
    reads = (n for n in gone if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
    for name, scope in {(read.id, file.scope_of(read)) for read in reads}:
        if scope is None or not (top_level or isinstance(scope, ast.FunctionDef)):
            continue
        sources: list[ast.stmt] = [
            one
            for one in assignments_to(file, scope, name)
            if file.scope_of(one.targets[0]) is scope
        ]
        if not all(has_no_effect(one.value) for one in sources if isinstance(one, ast.Assign)):
            continue
        body = getattr(scope, "body", ())
        sources += [one for one in body if isinstance(one, ast.FunctionDef) and one.name == name]
        # `if x is None: x = ...` reads the name only to decide about setting it.
        guards = [one for one in map(file.parent, sources) if isinstance(one, ast.If)]
        idle = [*sources, *(one for one in guards if {*one.body, *one.orelse} <= set(sources))]
        ignored = gone | {inner for one in idle for inner in ast.walk(one)}
        uses = [n for n in file.nodes(ast.Name, scope) if n.id == name and n not in ignored]
        if not any(file.scope_of(use) is scope for use in uses):
            yield from sources


def remove_definitions(context: Context, path: str, names: Collection[str]) -> None:
    """Remove top-level classes or functions, their imports, and a module that they leave empty."""

    def remove(file: PythonFile) -> None:
        prune(file, [n for n in file.tree.body if isinstance(n, _Definition) and n.name in names])

    _drop_imports(context, path, names)
    context.edit(path, remove)
    file = context.python(path)
    if file and not path.endswith("__init__.py") and all(map(_is_preamble, file.tree.body)):
        wanted = (a.name for _, aliases in importers(context, path) for a in aliases)
        if file.bindings().keys().isdisjoint(wanted):
            _drop_imports(context, path, None)
            context.delete(path)


def importers(context: Context, path: str) -> list[tuple[PythonFile, list[ast.alias]]]:
    """The other files that import a module or names from it, with those imports."""
    stem = posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))
    files = (file for file in context.python_files(stem) if file.path != path)
    return [(file, found) for file in files if (found := _imports_of(context, file, path))]


def _imports_of(context: Context, file: PythonFile, path: str) -> list[ast.alias]:
    return [alias for alias, source in context.classes.imports(file).items() if source.path == path]


def _drop_imports(context: Context, path: str, names: Collection[str] | None) -> None:
    """Drop the imports of `names` from a module; with None, every import of it."""

    def drop(file: PythonFile) -> None:
        for alias in _imports_of(context, file, path):
            if names is None or alias.name in names:
                file.drop_import(alias)
        listed = listed_names(file) or []
        if names and any(one.value in names for one in listed):
            holder = file.parent(listed[0])
            assert isinstance(holder, ast.expr)
            kept = [one.value for one in listed if one.value not in names]
            file.replace(holder, file.style.adapt(repr(kept)))

    for file, _ in importers(context, path):
        if names and file.path.endswith("__init__.py"):
            _drop_imports(context, file.path, names)
        context.edit(file.path, drop)


def _is_preamble(statement: ast.stmt) -> bool:
    """A docstring, an import, or an import under `try`."""
    if isinstance(statement, ast.Try):
        return all(map(_is_preamble, statement.body))
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass | ast.Import | ast.ImportFrom)
