"""Finding the statements with which a script edits a loaded config."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent, indent

from codemods.shared.config_uses import accesses
from codemods.shared.pruning import prune
from codemods.to_3.scripts.nested_values import Path
from codemods.to_3.scripts.script_values import entries, literal_named
from codemods.to_3.scripts.variables import assignments
from migrate.api import Context, PythonFile, last_name

_METHODS = ("update", "merge_from_dict", "pop", "append", "insert")


@dataclass(frozen=True)
class Change:
    path: Path
    action: str
    """set, merge, delete, append, insert, or augment as in `*=`."""
    value: ast.expr | None = None


@dataclass(frozen=True)
class Edit:
    statement: ast.stmt
    root: ast.expr
    changes: tuple[Change, ...]


class Chains:
    """Expressions such as `cfg.data.test.pipeline[1]['flip']`."""

    def __init__(self, file: PythonFile, context: Context) -> None:
        self.file = file
        self.roots = {one.root for one in accesses(file, context)}

    def split(self, node: ast.expr) -> tuple[ast.expr, Path] | None:
        if node in self.roots:
            return node, ()
        match node:
            case ast.Attribute(above, key) | ast.Subscript(above, ast.Constant(str(key))):
                step: str | int | None = key
            case ast.Subscript(above, index):
                step = _number(index)
            case _:
                return None
        found = self.split(above)
        return (found[0], (*found[1], step)) if found and step is not None else None

    def edits(self) -> list[Edit]:
        file, found = self.file, []
        kinds = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete)
        statements: list[ast.stmt] = [one for kind in kinds for one in file.nodes(kind)]
        for statement in sorted(statements, key=file.span):
            parts = list(self._parts(statement))
            if parts and all(parts):
                changes = tuple(change for part in parts if part for change in part[1])
                found.append(Edit(statement, next(filter(None, parts))[0], changes))
        return found

    def _parts(self, statement: ast.stmt) -> Iterator[tuple[ast.expr, list[Change]] | None]:
        pairs: list[tuple[ast.expr, ast.expr | None]] = []
        match statement:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                pairs += zip(targets, values, strict=True)
            case ast.Assign(targets, value):
                pairs += [(target, value) for target in targets]
            case ast.AugAssign(operand):
                found = self.split(operand)
                yield (
                    (found[0], [Change(found[1], "augment", operand)])
                    if found and found[1]
                    else None
                )
            case ast.Delete(targets):
                pairs += [(target, None) for target in targets]
            case ast.Expr(ast.Call(ast.Attribute(owner, method)) as call) if method in _METHODS:
                found = self.split(owner)
                changes = self._called(found[1], method, call) if found else []
                yield (found[0], changes) if found and changes else None
        for target, given in pairs:
            found, action = self.split(target), "set" if given else "delete"
            yield (found[0], [Change(found[1], action, given)]) if found and found[1] else None

    def _called(self, path: Path, method: str, call: ast.Call) -> list[Change]:
        match method, call.args:
            case "append", [item]:
                return [Change(path, "append", item)]
            case "insert", [index, item] if (position := _number(index)) is not None:
                return [Change((*path, position), "insert", item)]
            case "pop", [ast.Constant(str(key)), *_]:
                return [Change((*path, key), "delete")]
            case "pop", [index] if (position := _number(index)) is not None:
                return [Change((*path, position), "delete")]
            case "update" | "merge_from_dict", _:
                given = [entries(literal_named(self.file, one) or one) for one in call.args[:1]]
                pairs = [pair for one in given for pair in (one or [(None, call)])]
                pairs += [(one.arg, one.value) for one in call.keywords]
                if all(isinstance(key, str) for key, _ in pairs):
                    return [
                        Change((*path, *_steps(str(key))), "merge", value) for key, value in pairs
                    ]
        return []


def _steps(key: str) -> Path:
    return tuple(int(part) if part.isdigit() else part for part in key.split("."))


def _number(node: ast.expr) -> int | None:
    match node:
        case ast.Constant(int(number)):
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
            return -number
    return None


def unroll_loops(file: PythonFile, context: Context) -> None:
    """`for split in ('train', 'val'): cfg.data[split].x = 1`. The splits no longer edit alike."""
    chains = Chains(file, context)
    for loop in file.nodes(ast.For):
        items, variable = getattr(loop.iter, "elts", []), getattr(loop.target, "id", None)
        uses = [one for one in file.nodes(ast.Name, loop)[1:] if one.id == variable]
        sections = [chains.split(one) for one in items]
        picks = (getattr(file.parent(one), "value", None) for one in uses)
        is_over_splits = all(isinstance(one, ast.Constant) for one in items) and any(
            (chains.split(one) or (None, ()))[1] == ("data",) for one in picks if one
        )
        is_over_sections = all(one and one[1][:1] == ("data",) for one in sections)
        is_plain = not loop.orelse and not any(
            isinstance(one, ast.Break | ast.Continue) for one in ast.walk(loop)
        )
        later = (one for one in file.nodes(ast.Name) if one.lineno > (loop.end_lineno or 0))
        read_after = next((type(o.ctx) is ast.Load for o in later if o.id == variable), False)
        if items and uses and is_plain and not read_after and (is_over_splits or is_over_sections):
            bodies = "\n".join(_body_for(file, loop, uses, item) for item in items)
            file.replace(loop, indent(dedent(bodies), file.indent(loop)).lstrip())


def _body_for(file: PythonFile, loop: ast.For, uses: list[ast.Name], item: ast.expr) -> str:
    start, end = file.span(loop.body[0])[0], file.span(loop.body[-1])[1]
    if loop.body[0].lineno > loop.lineno:
        start = file.line_start(file.line_with_comments(loop.body[0]))
    text = file.text[: end + 1]
    for use in reversed(uses):
        (first, last), code = file.span(use), file.code(item)
        outer = file.enclosing(use, ast.JoinedStr)
        if outer and isinstance(item, ast.Constant):
            quote = "'" if file.code(outer).endswith('"') else '"'
            code = f"{quote}{item.value!s}{quote}"
            if text[first - 1] + text[last] == "{}":
                first, last, code = first - 1, last + 1, str(item.value)
                if file.code(outer).count("{") == 1 and text[file.span(outer)[0]] == "f":
                    first, code = file.span(outer)[0], text[file.span(outer)[0] + 1 : first] + code
        text = text[:first] + code + text[last:]
    return text[start : len(text) - len(file.text[end : end + 1])]


def spell_out_aliases(file: PythonFile, context: Context) -> None:
    """`train = cfg.data.train`, then `train.img_prefix = ...`, becomes one chain from `cfg`."""
    chains = Chains(file, context)
    for alias in file.nodes(ast.Assign):
        found, target = chains.split(alias.value), alias.targets[0]
        if not found or not found[1] or not isinstance(target, ast.Name):
            continue
        if found[1][0] in ("model", "optimizer") or assignments(file, target) != [alias]:
            continue  # what is inside these keeps its place
        scope = file.scope_of(target)
        uses = [n for n in file.nodes(ast.Name) if n.id == target.id and file.scope_of(n) is scope]
        edited = [use for use in uses if use is not target and _is_edited(file, use)]
        for use in edited:
            file.replace(use, file.code(alias.value))
        if edited and len(edited) == len(uses) - 1:
            prune(file, [alias])


def _is_edited(file: PythonFile, node: ast.AST) -> bool:
    while isinstance(above := file.parent(node), ast.Attribute | ast.Subscript):
        if above.value is not node:
            return False
        if not isinstance(above.ctx, ast.Load) or last_name(above) in _METHODS:
            return True
        node = above
    return False
