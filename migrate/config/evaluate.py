"""Evaluate one config file, statement by statement, on top of what its bases define."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from migrate.config.environment import Expression
from migrate.config.expressions import BASE, FAULTS, BaseReference, Function
from migrate.config.interpreter import Interpreter
from migrate.config.operations import BUILT_IN, Refused
from migrate.config.source import ConfigError, Source, names_in
from migrate.config.values import (
    DELETE,
    SEQUENCES,
    TRACKED,
    Fixed,
    Items,
    Origin,
    Section,
    clone,
    origin_of,
    take_over_notes,
    tracked,
)
from migrate.source.python import PythonFile

_BASE_WORD = re.compile(r"_base_\b")
_UNTRACKED = (bool, type(None))


@dataclass(frozen=True)
class Statement:
    node: ast.stmt
    reads: list[str]
    writes: set[str]
    #: It checks something or acts outside the config, so it is never written out as values.
    has_effect: bool = False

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


def base_statements(source: Source) -> list[ast.stmt]:
    """The statements that build `_base_`. In mmengine's configs, others read the bases by it."""
    found: list[ast.stmt] = []
    if not _BASE_WORD.search(source.text):
        return found
    lines = [number for number, line in enumerate(source.lines, 1) if BASE in line]
    for statement in source.statements:
        is_mentioned = any(statement.lineno <= at <= (statement.end_lineno or at) for at in lines)
        for node in ast.walk(statement) if is_mentioned else ():
            match node:
                case (
                    ast.Name(id="_base_", ctx=ast.Store())
                    | ast.Call(
                        func=ast.Attribute(ast.Name("_base_"), "append" | "extend" | "insert")
                    )
                ):
                    found.append(statement)
                    break
    return found


def is_self_contained(source: Source) -> bool:
    """Whether mmengine finds the bases that mmcv did: it evaluates one assignment, on its own."""
    match base_statements(source):
        case [ast.Assign(targets=[ast.Name()], value=value)]:
            names = [node for node in ast.walk(value) if isinstance(node, ast.Name)]
            local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
            return names_in(value) - local <= BUILT_IN
        case found:
            return not found


def base_names(source: Source) -> list[tuple[str, int]]:
    """Each entry of `_base_`, with its line."""
    statements = base_statements(source)
    if not statements:
        return []
    last = statements[-1]
    if not is_self_contained(source):
        statements = source.statements[: source.statements.index(last) + 1]
    runner = Interpreter(source, {}, pure=False)
    for node in statements:
        try:
            runner.run(node)
        except (*FAULTS, RecursionError) as error:
            raise ConfigError(source.path, node.lineno, _cause(error)) from None
    value = runner.names.get(BASE, [])
    names = [
        str(name) if isinstance(name, PurePosixPath) else name
        for name in (value if isinstance(value, list) else [value])
    ]
    if unknown := next((name for name in names if isinstance(name, Expression)), None):
        raise ConfigError(source.path, last.lineno, f"its base depends on `{unknown.code}`")
    if not all(isinstance(name, str) for name in names):
        raise ConfigError(source.path, last.lineno, "`_base_` is no path or list of paths")
    parts = getattr(getattr(last, "value", None), "elts", [])
    lines = [part.lineno for part in (parts if len(parts) == len(names) else [last] * len(names))]
    return list(zip(names, lines, strict=True))


def computed_bases(file: PythonFile) -> list[str] | None:
    """The entries of a `_base_` that mmengine cannot evaluate and we can; otherwise None."""
    try:
        source = Source(file.path, file.text)
        return None if is_self_contained(source) else [name for name, _ in base_names(source)]
    except ConfigError:
        return None


def evaluate(source: Source, inherited: Section) -> Evaluated:
    names: dict[str, Any] = {}
    # `_base_` is mmengine's view of the bases, unless it is a variable that only mmcv could read.
    unread = base_statements(source) if is_self_contained(source) else None
    if unread and any(BASE in names_in(one) for one in source.statements if one not in unread):
        inherited = names[BASE] = clone(inherited)  # the file may change it in place
    runner, statements, line = Interpreter(source, names, pure=False), [], 1
    origins: dict[str, Origin] = {}
    try:
        for node in source.statements:
            line, runner.reads, runner.writes, runner.has_effect = node.lineno, [], set(), False
            if node not in (unread or ()):
                runner.run(node)
            is_base = unread is None and BASE in runner.writes
            writes = runner.writes - {BASE} if is_base else runner.writes
            statement = Statement(node, runner.reads, writes, runner.has_effect or is_base)
            statements.append(statement)
            if statement.assigned and isinstance(node, ast.Assign):
                origins[statement.assigned] = Origin(source, node.value, node)
        own, private = Section(), {}
        for name, value in names.items():
            if name.startswith("__") or name in runner.imported or isinstance(value, Function):
                private[name] = value
            elif name != BASE:
                origin = origins.get(name)
                line = origin.node.lineno if origin else line
                own[tracked(name, origin)] = freeze(runner.measured(value), origin, inherited)
        line = 1
        resolved = merge(own, inherited, source)
    except (*FAULTS, RecursionError) as error:
        raise ConfigError(source.path, line, _cause(error)) from None
    return Evaluated(source, statements, own, private, inherited, resolved)


def freeze(value: Any, origin: Origin | None, inherited: Section) -> Any:
    """A copy that shares nothing, in which each part knows the expression that put it there."""
    result: Any
    if isinstance(value, dict):
        result = Section(value)
        for key, item in value.items():
            if kind := TRACKED.get(type(item)):  # `tracked`, without the call
                if place := getattr(key, "origin", None):
                    result[key] = item = kind(item)
                    item.origin = place
            elif type(item) not in _UNTRACKED:
                result[key] = freeze(item, origin_of(key), inherited)
    elif isinstance(value, SEQUENCES):
        literal = getattr(value, "literal", None)
        nodes = literal.node.elts if literal else ()
        slots: list[Origin | None] = [None] * len(value)
        if literal and len(nodes) == len(value):
            slots = [Origin(literal.source, n, literal.node, i) for i, n in enumerate(nodes)]
        result = (Items if isinstance(value, list) else Fixed)(
            [
                tracked(item, slot) if type(item) in TRACKED else freeze(item, slot, inherited)
                for item, slot in zip(value, slots, strict=True)
            ]
        )
    elif isinstance(value, BaseReference):
        return freeze(value.resolve(inherited), origin, inherited)
    elif isinstance(value, Function):
        raise Refused("it stores a function in a setting")
    else:
        return tracked(value, origin)
    result.origin, result.literal = origin, getattr(value, "literal", None)
    return result


def merge(own: dict[Any, Any], base: dict[Any, Any], source: Source | None) -> Section:
    """Lay `own` over `base` as mmcv and mmengine do. `_delete_` is left out of the result."""
    if not base and isinstance(own, Section) and not _deletes(own):
        return own
    result = Section(base)
    if isinstance(own, Section):
        take_over_notes(result, own)
    for key, value in own.items():
        if key == DELETE:
            continue
        if isinstance(value, dict):
            replaces = bool(value.get(DELETE))
            under = {} if replaces else base.get(key, {})
            if not isinstance(under, dict):
                raise Refused(f"its dict `{key}` overrides a value that is none, without {DELETE}")
            value = merge(value, under, source)
            if replaces:
                value.replaces_in = source
        result[key] = value
    if not base:
        return result
    # Take the keys of `own`: they know the entries that were written last.
    keys = {key: key for key in own}
    entries = [(keys.get(key, key), value) for key, value in result.items()]
    result.clear()
    result.update(entries)
    return result


def _deletes(section: dict[Any, Any]) -> bool:
    sections = [section]
    for one in sections:
        if DELETE in one:
            return True
        sections += [value for value in one.values() if isinstance(value, dict)]
    return False


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it nests expressions too deeply"
    return str(error) if isinstance(error, Refused) else f"it fails with {error!r}"
