"""Evaluate one config file, statement by statement, on top of what its bases define."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any

from migrate.config.expressions import BASE, FAULTS, BaseReference, Evaluator
from migrate.config.operations import MODULES, Module, Refused, binary
from migrate.config.source import ConfigError, Source
from migrate.config.values import (
    DELETE,
    SEQUENCES,
    Fixed,
    Items,
    Origin,
    Section,
    clone,
    origin_of,
    tracked,
)

_SCALARS = frozenset((str, int, float, bool, type(None)))
_DESCRIPTIONS = {
    ast.FunctionDef: "it defines a function",
    ast.ClassDef: "it defines a class",
    ast.While: "it has a `while` loop",
    ast.Try: "it has a `try` block",
}


@dataclass(frozen=True)
class Statement:
    node: ast.stmt
    reads: list[str]
    writes: set[str]

    @property
    def assigned(self) -> str | None:
        """The name in a plain `name = expression` that changes nothing else."""
        node = self.node
        if isinstance(node, ast.Assign) and len(node.targets) == len(self.writes) == 1:
            return node.targets[0].id if isinstance(node.targets[0], ast.Name) else None
        return None


@dataclass(frozen=True)
class Evaluated:
    source: Source
    statements: list[Statement]
    #: What the file itself defines, `_delete_` included.
    own: Section
    #: Imported modules and functions, and names that start with two underscores.
    private: dict[str, Any]
    inherited: Section
    resolved: Section
    environment: dict[str, int]


def base_names(source: Source) -> list[tuple[str, int]]:
    """Each entry of `_base_`, with its line."""
    for node in source.statements:
        if not _assigns_base(node):
            continue
        assert isinstance(node, ast.Assign)
        try:
            value = Evaluator(source, {}, pure=True).value(node.value)
        except (*FAULTS, RecursionError) as error:
            cause = f"mmengine evaluates `_base_` on its own, and {_cause(error)}"
            raise ConfigError(source.path, node.lineno, cause) from None
        names = value if isinstance(value, list) else [value]
        if not all(isinstance(name, str) for name in names):
            raise ConfigError(source.path, node.lineno, "`_base_` is no path or list of paths")
        parts = getattr(node.value, "elts", [])
        lines = [
            part.lineno for part in (parts if len(parts) == len(names) else [node] * len(names))
        ]
        return list(zip(names, lines, strict=True))
    return []


def evaluate(source: Source, inherited: Section) -> Evaluated:
    names: dict[str, Any] = {}
    if BASE in source.text and any(
        isinstance(node, ast.Name) and node.id == BASE and isinstance(node.ctx, ast.Load)
        for node in source.nodes
    ):
        inherited = names[BASE] = clone(inherited)  # the file may change it in place
    runner, statements, line = _Runner(source, names, pure=False), [], 1
    origins: dict[str, Origin] = {}
    try:
        for node in source.statements:
            line, runner.reads, runner.writes = node.lineno, [], set()
            if not _assigns_base(node):
                runner.run(node)
            statements.append(statement := Statement(node, runner.reads, runner.writes))
            if statement.assigned and isinstance(node, ast.Assign):
                origins[statement.assigned] = Origin(source, node.value, node)
        own, private = Section(), {}
        for name, value in names.items():
            if name.startswith("__") or isinstance(value, Module) or callable(value):
                private[name] = value
            elif name != BASE:
                origin = origins.get(name)
                line = origin.node.lineno if origin else line
                runner.measured(value)
                own[tracked(name, origin)] = freeze(value, origin, inherited)
        line = 1
        resolved = merge(own, inherited, source)
    except (*FAULTS, RecursionError) as error:
        raise ConfigError(source.path, line, _cause(error)) from None
    return Evaluated(source, statements, own, private, inherited, resolved, runner.environment)


def freeze(value: Any, origin: Origin | None, inherited: Section) -> Any:
    """A copy that shares nothing, in which each part knows the expression that put it there."""
    result: Any
    if type(value) in _SCALARS:
        return tracked(value, origin)
    if isinstance(value, dict):
        result = Section(
            {key: freeze(item, origin_of(key), inherited) for key, item in value.items()}
        )
    elif isinstance(value, SEQUENCES):
        literal = getattr(value, "literal", None)
        nodes = literal.node.elts if literal else ()
        slots: list[Origin | None] = [None] * len(value)
        if literal and len(nodes) == len(value):
            slots = [Origin(literal.source, n, literal.node, i) for i, n in enumerate(nodes)]
        result = (Items if isinstance(value, list) else Fixed)(
            [freeze(item, slot, inherited) for item, slot in zip(value, slots, strict=True)]
        )
    elif isinstance(value, BaseReference):
        return freeze(value.resolve(inherited), origin, inherited)
    elif isinstance(value, Module) or callable(value):
        raise Refused("it stores a module or a function in a setting")
    else:
        return tracked(value, origin)
    result.origin, result.literal = origin, getattr(value, "literal", None)
    return result


def merge(own: dict[Any, Any], base: dict[Any, Any], source: Source | None) -> Section:
    """Lay `own` over `base` as mmcv and mmengine do. `_delete_` is left out of the result."""
    result = Section(base)
    if isinstance(own, Section):
        result.__dict__.update(own.__dict__)
    for key, value in own.items():
        if key == DELETE:
            continue
        if isinstance(value, dict):
            replaces = bool(value.get(DELETE))
            under = {} if replaces else base.get(key, {})
            if not isinstance(under, dict):
                raise Refused(f"its dict `{key}` overrides a value that is none, without {DELETE}")
            value = merge(value, under, source)
            value.replaces_in = source if replaces else None
        result[key] = value
    if not base:
        return result
    # Take the keys of `own`: they know the entries that were written last.
    keys = {key: key for key in own}
    entries = [(keys.get(key, key), value) for key, value in result.items()]
    result.clear()
    result.update(entries)
    return result


def _assigns_base(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and getattr(node.targets[0], "id", None) == BASE


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it nests expressions too deeply"
    return str(error) if isinstance(error, Refused) else f"it fails with {error!r}"


class _Runner(Evaluator):
    def run(self, node: ast.stmt) -> None:
        self.spend(1)
        match node:
            case ast.Assign(targets=targets, value=expression):
                value = self.value(expression)
                for target in targets:
                    self.bind(target, value)
            case ast.AnnAssign(target=target, value=expression, annotation=annotation):
                if any(isinstance(part, ast.Call | ast.BinOp) for part in ast.walk(annotation)):
                    raise Refused("it computes an annotation")
                if expression:
                    self.bind(target, self.value(expression))
            case ast.AugAssign():
                self._augment(node)
            case ast.Expr(value=expression):
                self.value(expression)
            case ast.If(test=test, body=body, orelse=orelse):
                self._run_all(body if self.value(test) else orelse)
            case ast.For(target=target, iter=items, body=body, orelse=[]):
                self._loop(target, items, body)
            case ast.Delete(targets=targets):
                for target in targets:
                    self._delete(target)
            case ast.Assert(test=test):
                if not self.value(test):
                    raise Refused("its assertion fails")
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.With(items=[first, *_]):
                self.value(first.context_expr)
                raise Refused("it has a `with` block")
            case ast.Pass():
                pass
            case _:
                kind = type(node)
                raise Refused(_DESCRIPTIONS.get(kind, f"it uses `{kind.__name__.lower()}`"))

    def _run_all(self, body: list[ast.stmt]) -> None:
        for node in body:
            self.run(node)

    def _loop(self, target: ast.expr, items: ast.expr, body: list[ast.stmt]) -> None:
        first_read = len(self.reads)
        values = self.measured(self.value(items))
        sources = set(self.reads[first_read:])
        # `for head in heads: head['x'] = 1` changes `heads`.
        if isinstance(values, list | tuple) and any(isinstance(v, dict | list) for v in values):
            self.writes |= sources
        for item in values:
            self.bind(target, item)
            self._run_all(body)

    def _augment(self, node: ast.AugAssign) -> None:
        current, operand = self.value(node.target), self.value(node.value)
        if isinstance(current, list) and isinstance(node.op, ast.Add):
            current.extend(self.measured(operand))
        elif isinstance(current, list | dict | set):
            raise Refused("it changes a container with an operator other than `+=`")
        else:
            current = binary(node.op, current, operand)
        self.bind(node.target, self.measured(current))

    def _delete(self, target: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self.writes.add(target.id)
            del self.names[target.id]
        elif isinstance(target, ast.Subscript | ast.Attribute):
            owner, key = self.mutated(target)
            del owner[key]
        else:
            raise Refused("it deletes a tuple of names")

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            name = alias.name
            if isinstance(node, ast.ImportFrom):
                parent = "." * node.level + (node.module or "")
                module = MODULES.get(parent)
                found, full = module.members.get(name) if module else None, f"{parent}.{name}"
            else:
                found, full = MODULES.get(name), name
                if found and not alias.asname:
                    name = name.partition(".")[0]
                    found = MODULES[name]
            if found is None:
                raise Refused(f"it imports `{full}`")
            self.names[alias.asname or name] = found
            self.writes.add(alias.asname or name)
