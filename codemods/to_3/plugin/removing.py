"""Removing definitions whose work mmengine now does, with the modules that they leave empty."""

import ast
import posixpath

from codemods.mmdet.release import listed_names
from codemods.shared.layout import Layout
from migrate.api import Context, PythonFile

Definition = ast.ClassDef | ast.FunctionDef


def retire(context: Context, path: str, names: set[str]) -> None:
    """Remove these top-level definitions, and every import of them."""

    def remove(file: PythonFile) -> None:
        for node in file.tree.body:
            if isinstance(node, Definition) and node.name in names:
                file.remove(node, comments=True)

    before = context.python(path)
    helpers = Layout(context).imported_by(before) if before else set()
    _drop_imports(context, path, names)
    context.edit(path, remove)
    if _delete_if_spent(context, path):
        for helper in sorted(helpers):
            # A helper beside it that nothing else imports served only what is gone.
            if posixpath.dirname(helper) == posixpath.dirname(path):
                _delete_if_unused(context, helper)


def _importers(context: Context, path: str) -> list[PythonFile]:
    layout = Layout(context)
    stem = posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))
    files = context.python_files(stem)
    return [
        file for file in files if file.path != path and path in _imported(layout, file).values()
    ]


def _imported(layout: Layout, file: PythonFile) -> dict[ast.alias, str | None]:
    found = {}
    for alias, name in file.imported():
        statement = file.statement(alias)
        if isinstance(statement, ast.ImportFrom) and statement.level == 1:
            name = ".".join(
                filter(
                    None, [*posixpath.dirname(file.path).split("/"), statement.module, alias.name]
                )
            )
        found[alias] = layout.path_of(name.removesuffix(".*"), file.path)
    return found


def _drop_imports(context: Context, path: str, names: set[str] | None) -> None:
    """Drop the imports of `names` from a module; with None, every import of it."""
    layout = Layout(context)

    def drop(file: PythonFile) -> None:
        for alias, source in _imported(layout, file).items():
            if source == path and (names is None or alias.name in names):
                file.drop_import(alias)
        listed = listed_names(file) or []
        if names and any(one.value in names for one in listed):
            holder = file.parent(listed[0])
            assert isinstance(holder, ast.expr)
            kept = [one.value for one in listed if one.value not in names]
            file.replace(holder, file.style.adapt(repr(kept)))

    for file in _importers(context, path):
        if names and file.path.endswith("__init__.py"):
            _drop_imports(context, file.path, names)
        context.edit(file.path, drop)


def _delete_if_spent(context: Context, path: str) -> bool:
    """Delete a module that registers nothing and of which no name is still imported."""
    file = context.python(path)
    if not file or "register_module" in file.text or "__main__" in file.text:
        return False
    left = {node.name for node in file.tree.body if isinstance(node, Definition)}
    left |= {name for name, source in file.bindings().items() if source is None}
    for importer in _importers(context, path):
        wanted = {
            a.name for a, source in _imported(Layout(context), importer).items() if source == path
        }
        used = {node.attr for node in importer.nodes(ast.Attribute)} | wanted
        if left & used or ("*" in wanted and left):
            return False
    _drop_imports(context, path, None)
    context.delete(path)
    return True


def _delete_if_unused(context: Context, path: str) -> None:
    text = context.read(path) or ""
    is_passive = "register_module" not in text and not path.endswith("__init__.py")
    if is_passive and "mmcv" in text and not _importers(context, path):
        context.delete(path)
