"""Adding and removing imports where their author would have."""

import ast
import sys
from collections.abc import Iterable, Sequence

import libcst as cst

from migrate.source.names import bound_name, source_module, statements_in
from migrate.source.notebook import CELL, CELLS_SUFFIX, MAGIC, is_mark
from migrate.source.splice import SplicedModule
from migrate.source.syntax import concrete_import, render

ImportStatement = ast.Import | ast.ImportFrom
_THIRD_PARTY = {
    "torch",
    "torchvision",
    "numpy",
    "mmcv",
    "mmengine",
    "cv2",
    "PIL",
    "pycocotools",
    "matplotlib",
}


def import_statements(module: SplicedModule) -> list[ImportStatement]:
    found = statements_in(module.tree.body if "import" in module.text else ())
    return [one for one in found if isinstance(one, (ast.Import, ast.ImportFrom))]


def used_names(module: SplicedModule) -> set[str]:
    """Names that are read, or exported through `__all__`."""
    names = {node.id for node in module.nodes(ast.Name)}
    if "__all__" in names:
        names |= {str(node.value) for node in module.nodes(ast.Constant)}
    return names


def set_names(module: SplicedModule, statement: ImportStatement, names: list[str]) -> None:
    """Make an import statement bring in these names (`a` or `a as b`), or go if there are none."""
    if not names:
        module.remove(statement)
    elif "#" in module.code(statement):
        module.replace(statement, _keeping_comments(module, statement, names))
    elif isinstance(statement, ast.Import):
        module.replace(statement, f"import {', '.join(names)}")
    else:
        source = "." * statement.level + (statement.module or "")
        module.replace(statement, from_import(module, source, names, module.indent(statement)))


def spelled(alias: ast.alias) -> str:
    return f"{alias.name} as {alias.asname}" if alias.asname else alias.name


def from_import(module: SplicedModule, source: str, names: list[str], indent: str = "") -> str:
    head, style = f"from {source} import ", module.style
    if len(indent + head + ", ".join(names)) <= style.width or len(names) == 1:
        return head + ", ".join(names)
    if style.closes_on_own_line:
        lines = "".join(f"{indent}{style.indent}{name},\n" for name in names)
        return f"{head}(\n{lines}{indent})"
    margin = len(indent + head) + 1
    rows = [names[0]]
    for name in names[1:]:
        if margin + len(rows[-1]) + len(name) + 3 <= style.width:
            rows[-1] += f", {name}"
        else:
            rows.append(name)
    return f"{head}(" + f",\n{indent}{' ' * (len(head) + 1)}".join(rows) + ")"


def _keeping_comments(module: SplicedModule, statement: ImportStatement, names: list[str]) -> str:
    node = concrete_import(module, statement)
    assert not isinstance(node.names, cst.ImportStar)
    old = dict(zip(map(spelled, statement.names), node.names, strict=True))
    added = [_alias(name) for name in names if name not in old]
    return render(node.with_changes(names=[*added, *(old[n] for n in names if n in old)]))


def _alias(text: str) -> cst.ImportAlias:
    name, _, local = text.partition(" as ")
    return cst.ImportAlias(cst.Name(name), cst.AsName(cst.Name(local)) if local else None)


def drop_imports(module: SplicedModule, names: set[str]) -> None:
    for statement in import_statements(module):
        kept = [spelled(alias) for alias in statement.names if bound_name(alias) not in names]
        if len(kept) < len(statement.names):
            set_names(module, statement, kept)


def add_imports(module: SplicedModule, wanted: Iterable[tuple[str, str]]) -> None:
    """Add top-level imports: (`a.b`, `c`) is `from a.b import c`; (``, `a`) is `import a`."""
    by_source: dict[str, list[str]] = {}
    for source, name in sorted(wanted):
        by_source.setdefault(source, []).append(name)
    for name in by_source.pop("", []):
        _insert(module, name.partition(" ")[0], f"import {name}", [name], is_from=False)
    for source, names in by_source.items():
        for statement in usable_imports(module, names):
            if _reads(module, statement, source):
                old = [spelled(alias) for alias in statement.names]
                in_order = old == sorted(old, key=_name_order)
                merged = sorted(old + names, key=_name_order) if in_order else old + names
                set_names(module, statement, merged)
                break
        else:
            _insert(module, source, from_import(module, source, names), names, is_from=True)


def _name_order(name: str) -> tuple[int, str]:
    """isort's order: constants, classes, functions."""
    return (0 if name.isupper() else 1 if name[0].isupper() else 2), name.lower()


def _reads(module: SplicedModule, statement: ImportStatement, source: str) -> bool:
    return (
        isinstance(statement, ast.ImportFrom)
        and source_module(statement, module.package) == source
        and statement.names[0].name != "*"
    )


def usable_imports(module: SplicedModule, names: Sequence[str] = ()) -> list[ImportStatement]:
    """Top-level imports before the first definition or use of `names`: a later one may be too late.

    In a notebook, those in the cell that first needs `names`.
    """
    if module.path.endswith(CELLS_SUFFIX):
        cell = _cell_needing(module, names)[:-1] if names else []
        return [one for one in cell if isinstance(one, ast.Import | ast.ImportFrom)]
    found = []
    local = {name.split()[-1].partition(".")[0] for name in names}
    for statement in module.tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            break
        if any(one.id in local for one in module.nodes(ast.Name, statement)):
            break
        if isinstance(statement, ast.Import | ast.ImportFrom):
            found.append(statement)
    return found


def is_too_late(module: SplicedModule, name: str) -> bool:
    """Whether a notebook uses a name above the cell that imports it."""
    if not module.path.endswith(CELLS_SUFFIX):
        return False
    aliases = [one for one in module.nodes(ast.alias) if bound_name(one) == name]
    uses = [one for one in module.nodes(ast.Name) if one.id == name]
    return bool(aliases and uses) and uses[0].lineno < aliases[0].lineno


def _cell_needing(module: SplicedModule, names: Sequence[str]) -> list[ast.stmt]:
    """A cell's statements, up to the first that uses one of `names`; by default, that imports."""
    local = {name.split()[-1].partition(".")[0] for name in names}
    uses = [one for one in module.nodes(ast.Name) if one.id in local]
    first = next(iter(uses or import_statements(module)), module.tree.body[-1])
    cell: list[ast.stmt] = []
    for statement in module.tree.body:
        cell = [] if is_mark(statement, CELL) else [*cell, statement]
        if (statement.end_lineno or 0) >= first.lineno:
            break
    return cell


def _section(source: str) -> int:
    top = source.partition(".")[0]
    if top in sys.stdlib_module_names:
        return 0 if top == "__future__" else 1
    return 4 if not top else 2 if top in _THIRD_PARTY else 3


def _order(statement: ImportStatement) -> tuple[int, bool, str]:
    if isinstance(statement, ast.Import):
        return _section(statement.names[0].name), False, statement.names[0].name
    source = "." * statement.level + (statement.module or "")
    return _section(source), True, source


def _insert(module: SplicedModule, source: str, code: str, names: list[str], is_from: bool) -> None:
    order = (_section(source), is_from, source)
    existing = usable_imports(module, names)
    top = source.partition(".")[0]
    # Stay beside the same package: scripts often set up `sys.path` just before importing it.
    family = [one for one in existing if _order(one)[2].partition(".")[0] == top]
    section = [one for one in existing if _order(one)[0] == order[0] != 3]
    neighbours = family if family and order[0] != 2 else section
    if neighbours:
        before = [one for one in neighbours if _order(one) <= order]
        _put(module, before[-1] if before else neighbours[0], code, after=bool(before))
    elif before := [one for one in existing if _order(one)[0] <= order[0]]:
        following = existing[existing.index(before[-1]) + 1 :]
        if following and order[0] == 3:
            _put(module, following[0], code, after=False)
        else:
            _put(module, before[-1], f"\n{code}", after=True)
    elif existing:
        _put(module, existing[0], code if order[0] == 3 else f"{code}\n", after=False)
    elif module.path.endswith(CELLS_SUFFIX):
        cell = _cell_needing(module, names) or module.tree.body
        # Below the magics: they may install what is imported.
        first = next((one for one in cell if not is_mark(one, MAGIC)), None)
        timed = [one for one in cell if first and one.lineno == first.lineno]
        start = module.line_start(module.line_with_comments(timed[0] if timed else cell[-1]))
        module.splice(start, start, f"{code}\n\n")
    elif ast.get_docstring(module.tree) is not None:
        _put(module, module.tree.body[0], code, after=True)
    elif module.tree.body:
        first = module.tree.body[0]
        gap = "\n\n" if isinstance(first, ast.FunctionDef | ast.ClassDef) else "\n"
        _put(module, first, code + gap, after=False)
    else:
        module.splice(len(module.text), len(module.text), f"{code}\n")


def _put(module: SplicedModule, beside: ast.stmt, code: str, after: bool) -> None:
    line = (beside.end_lineno or 0) + 1 if after else module.first_line(beside)
    start = module.line_start(line)
    opening = "\n" if start and module.text[start - 1] != "\n" else ""
    module.splice(start, start, f"{opening}{code}\n")
