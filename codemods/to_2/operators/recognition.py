"""Which known kernel an extension's sources are, or where they depart from it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from codemods.to_2.operators.extensions import Extension, is_generated, source_text
from codemods.to_2.operators.source_prints import (
    Definition,
    bound_functions,
    definitions,
    file_hash,
)
from codemods.to_2.operators.well_known import OPERATORS, Operator
from migrate.api import Context

STOCK = "mmdet"
"""The key of every version of the kernels that mmdet had."""
_UNREAD = (Definition("the file", "", (("", "text that cannot be read"),)),)


@dataclass(frozen=True)
class Prints:
    versions: list[set[str]]
    """The definitions of each. They are not mixed: one may count degrees and another radians."""
    statements: set[str]
    files: frozenset[str] = frozenset()
    """Whole sources, which saves taking an untouched one apart."""


@dataclass(frozen=True)
class Departure:
    path: str
    line: int
    what: str


@dataclass(frozen=True)
class Match:
    operator: Operator
    departures: list[Departure]
    """Empty if the extension is that operator."""


@cache
def known_prints() -> dict[str, Prints]:
    table = json.loads(files(__package__).joinpath("kernel_prints.json").read_bytes())
    return {
        key: Prints(
            [set(version.split()) for version in one["versions"]],
            set(one["statements"].split()),
            frozenset(one.get("files", "").split()),
        )
        for key, one in table.items()
    }


def definitions_in(context: Context, paths: Iterable[str]) -> list[tuple[str, Definition]]:
    written = (path for path in paths if not is_generated(context, path))
    texts = ((path, context.workspace.text_if_readable(path)) for path in written)
    return [
        (path, one)
        for path, text in texts
        for one in (_UNREAD if text is None else definitions(text, path.endswith(".pyx")))
    ]


def closest_operator(context: Context, extension: Extension) -> Match | None:
    """Of those whose functions it binds, the one that it shares the most code with."""
    found = definitions_in(context, extension.files)
    hashes = {one.hash for _, one in found}
    statements = [hashed for _, one in found for hashed, _ in one.statements]
    written = {path for path, _ in found}
    bound = {name for path in written for name in bound_functions(source_text(context, path))}
    bound = bound or {one.name for _, one in found}  # SWIG binds a function under its own name
    candidates = [
        (len(version ^ hashes), -shared, number, version)
        for number, operator in enumerate(OPERATORS)
        if bound.issuperset(operator.functions)
        for prints in [known_prints()[operator.id]]
        if 2 * (shared := sum(one in prints.statements for one in statements)) > len(statements)
        for version in prints.versions
    ]
    if not candidates or not extension.is_whole:
        return None
    *_, number, version = min(candidates, key=lambda one: one[:3])
    operator = OPERATORS[number]
    departures = _departures(context, found, version, known_prints()[operator.id])
    if not departures and version != hashes:
        departures = [Departure(extension.script, 1, "some of its definitions are missing")]
    return Match(operator, departures)


def stock_departures(context: Context, paths: Iterable[str]) -> list[Departure]:
    prints, touched = known_prints()[STOCK], (one for one in paths if not is_stock(context, one))
    return _departures(context, definitions_in(context, touched), prints.versions[0], prints)


def is_stock(context: Context, path: str) -> bool:
    """Whether it has code, and is letter for letter a file that mmdet had."""
    return file_hash(source_text(context, path)) in known_prints()[STOCK].files


def _departures(
    context: Context, found: list[tuple[str, Definition]], version: set[str], prints: Prints
) -> list[Departure]:
    departures = []
    for path, definition in found:
        if definition.hash in version:
            continue
        new = [code for hashed, code in definition.statements if hashed not in prints.statements]
        if new:
            more = f" and {len(new) - 1} more" if new[1:] else ""
            what = f"{definition.name} has `{' '.join(new[0].split())[:120]}`{more}"
        else:
            what = f"{definition.name} has lost or reordered statements"
        line = _line(source_text(context, path), (new or [definition.statements[0][1]])[0])
        departures.append(Departure(path, line, what))
    return departures


def _line(text: str, code: str) -> int:
    """The code is that of the ported text, so only its beginning may be in this one."""
    beginnings = (code[:length] for length in range(len(code), 8, -4))
    position = next((text.index(one) for one in (code, *beginnings) if one in text), 0)
    return text.count("\n", 0, position) + 1
