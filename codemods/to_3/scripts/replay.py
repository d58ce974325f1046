"""Converting a script's config edits with the codemods for configs.

The edits are replayed on the 2.x config. It is migrated before and after each of them, and what
differs between the two results is the edit in 3.x. So `cfg.runner.max_epochs = 4` also stretches
a cosine schedule, and a new dataset type gets its metric. If the script can be given several
configs, they must agree.
"""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile
from typing import Any

from codemods.mmdet.moved_keys import REPLACED, STOCK_MOVED, moved
from codemods.to_3.scripts.config_edits import Chains, Change, Edit
from codemods.to_3.scripts.nested_values import (
    ABSENT,
    Difference,
    Path,
    differences,
    disturb,
    has_dicts,
    merged,
    value_at,
)
from codemods.to_3.scripts.script_configs import configs_for
from codemods.to_3.scripts.script_values import Unknown, Values, literal_named
from codemods.to_3.scripts.variables import always_precedes, definition
from migrate.api import (
    Config,
    Context,
    PythonFile,
    Safety,
    clone,
    preview,
)

MAX_CONFIGS = 8
_SCHEDULES = ("lr_config", "momentum_config")
_CONVERTED = {*REPLACED, *STOCK_MOVED, "model", "custom_hooks"} - {"seed", "resume_from"}
_FAULTS = (Unknown, LookupError, TypeError, ValueError, AttributeError)


@dataclass(frozen=True)
class Conversion:
    lines: tuple[str, ...]
    new_value: str | None
    """The new code for the variable that the edit assigns, if that has to change."""
    remarks: tuple[tuple[Safety, str, str], ...] = field(compare=False)


_INAPPLICABLE = Conversion(("an error, as before",), None, ())


def replay_edits(file: PythonFile, context: Context) -> None:
    """What this leaves is for the table of moved keys, which knows no config."""
    chains = Chains(file, context)
    by_config: dict[Any, list[Edit]] = {}
    for edit in chains.edits():
        variable = file.scope_of(edit.root), ast.unparse(edit.root)
        by_config.setdefault(definition(file, edit.root) or variable, []).append(edit)
    for edits in by_config.values():
        groups = [group for group in _groups(file, edits) if _is_converted(group)]
        configs = configs_for(file, context, edits[0].root) if groups else []
        replays = [
            [_Replay(chains, context, config, trial) for trial in (0, 1)]
            for config in configs[:MAX_CONFIGS]
        ]
        # A config that is handed in may have been through the edits of another function.
        source = definition(file, edits[0].root)
        is_fresh = source and file.calls_named("fromfile", within=source)
        others = [] if is_fresh else [e for one in by_config.values() if one != edits for e in one]
        agreed = []
        for group in groups:
            earlier = edits[: edits.index(group[0])]
            earlier += _metric_to_come(file, edits, earlier + group)
            results = [{one.convert(others + earlier, group) for one in pair} for pair in replays]
            found = set().union(*(result for result in results if result != {_INAPPLICABLE}))
            if len(found) == 1 and (conversion := next(iter(found))):
                agreed.append((group, conversion))
            if len(found) > 1 or (any(found) and len(configs) > MAX_CONFIGS):
                _report_doubt(file, context, group[0], found)
        for position, (group, conversion) in enumerate(agreed):
            lines = _not_overwritten(file, edits, agreed[position:])
            _write(file, context, group, replace(conversion, lines=lines))


def follow_reads(file: PythonFile, context: Context) -> None:
    """A value that the table cannot place, as in a pipeline step, is read where it ends up."""
    chains = Chains(file, context)
    edits = chains.edits()
    for node in (*file.nodes(ast.Attribute), *file.nodes(ast.Subscript)):
        found, above = chains.split(node), file.parent(node)
        if not found or not found[1] or not _only_replay_knows(found[1]):
            continue
        if not isinstance(getattr(node, "ctx", None), ast.Load) or (
            isinstance(above, ast.expr) and chains.split(above)
        ):
            continue
        root, path = found
        # Earlier edits may have shifted the positions.
        if any(
            c.path[0] == path[0] and _only_replay_knows(c.path) for e in edits for c in e.changes
        ):
            continue
        configs = configs_for(file, context, root)[:MAX_CONFIGS]
        places = {_place_of(config, path, context) for config in configs}
        if len(places) == 1 and (place := places.pop()):
            steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
            file.replace(node, file.code(root) + "".join(steps))


def _place_of(config: Config, path: Path, context: Context) -> Path | None:
    if value_at(config, path) is ABSENT:
        return None
    other = clone(config)
    disturb(other, [path])
    migrated = (preview(Config(config.path, one), context) for one in (other, config))
    found = differences(next(migrated), next(migrated), ())
    same = (place for place, _, value in found if repr(value) == repr(value_at(config, path)))
    return next(same, None)


def _metric_to_come(file: PythonFile, edits: list[Edit], so_far: list[Edit]) -> list[Edit]:
    """A new type of dataset gets its evaluator by the metric, which scripts set further down."""
    retyped = [e for e in so_far if any(c.path[::2] == ("data", "type") for c in e.changes)]
    return [
        edit
        for edit in (edits[len(so_far) - 1 :] if retyped else ())
        if [change.path for change in edit.changes] == [("evaluation", "metric")]
        if edit.statement in file.block(retyped[0].statement)
    ]


def _not_overwritten(
    file: PythonFile, edits: list[Edit], agreed: list[tuple[list[Edit], Conversion]]
) -> tuple[str, ...]:
    """The first conversion's lines, less side effects that the next edits set again anyway."""
    (group, conversion), *later = agreed
    block = file.block(group[0].statement)
    known = {edit.statement for edit in edits}
    following = list(takewhile(known.__contains__, block[block.index(group[0].statement) :]))
    lines = [line for one, made in later if one[0].statement in following for line in made.lines]
    targets = {line.partition(" = ")[0] for line in lines}
    read = " ".join(line.partition(" = ")[2] for line in lines)
    pairs = ((line, line.partition(" = ")[0]) for line in conversion.lines[1:])
    kept = (line for line, target in pairs if target not in targets or target in read)
    return *conversion.lines[:1], *kept


def _groups(file: PythonFile, edits: list[Edit]) -> Iterator[list[Edit]]:
    """Neighbouring edits of a schedule go together: half of a new policy makes no sense."""

    def key(pair: tuple[int, Edit]) -> Any:
        position, edit = pair
        block = file.block(edit.statement)
        is_schedule = all(change.path[0] in _SCHEDULES for change in edit.changes)
        return (id(block), block.index(edit.statement) - position) if is_schedule else position

    return ([edit for _, edit in group] for _, group in groupby(enumerate(edits), key))


def _is_converted(group: list[Edit]) -> bool:
    """`resume_from`, and dropping `pretrained`, have rules that need no config."""
    changes = [change for edit in group for change in edit.changes]
    for change in changes:
        is_dropped = getattr(change.value, "value", ABSENT) is None
        if change.path[0] == "resume_from" or (
            change.path == ("model", "pretrained") and is_dropped
        ):
            return False
    return any(c.path[0] in _CONVERTED or str(c.path[0]).endswith("_pipeline") for c in changes)


def _report_doubt(
    file: PythonFile, context: Context, edit: Edit, found: set[Conversion | None]
) -> None:
    choices = sorted({"; ".join(one.lines) or "nothing" for one in found - {_INAPPLICABLE} if one})
    message = (
        "what this edit takes in mmdet 3 depends on the config, or on values known at run time"
    )
    fix = "check it; it may need: " + " or ".join(f"`{one}`" for one in choices[:2])
    context.report(Safety.REVIEW, file.path, edit.statement, message, " ".join(fix.split()))


def _write(file: PythonFile, context: Context, group: list[Edit], conversion: Conversion) -> None:
    first, *others = (edit.statement for edit in group)
    lines, value = conversion.lines, group[0].changes[0].value
    for safety, message, fix in conversion.remarks:
        context.report(safety, file.path, first, message, fix)
    if conversion.new_value and value and (literal := literal_named(file, value)):
        file.replace(literal, conversion.new_value)
    if not lines:
        message = "removed: this edit changes nothing in the migrated config"
        context.report(Safety.SAFE, file.path, first, message)
        others.insert(0, first)
    else:
        shares_line = bool(file.text[file.line_start(first.lineno) : file.span(first)[0]].strip())
        code = ("; " if shares_line else f"\n{file.indent(first)}").join(lines)
        if len(lines) == 1 and _same_code(lines[0], first):
            code = file.code(first)
        file.replace(first, code)
        if "os.path.join(" in code and "os.path.join(" not in file.code(first):
            file.require("os")
    for statement in others:
        file.remove(statement)


def _same_code(line: str, statement: ast.stmt) -> bool:
    return ast.dump(ast.parse(line).body[0]) == ast.dump(statement)


class _Replay:
    """One config under one trial. The second trial also skips the edits that may not have run."""

    def __init__(self, chains: Chains, context: Context, config: Config, trial: int) -> None:
        self.chains, self.file, self.context = chains, chains.file, context
        self.config, self.trial = config, trial
        self.values = Values(self.file, trial, {})
        self._has_plain_dicts = False
        self._migrated: dict[str, Config] = {}

    def convert(self, earlier: list[Edit], group: list[Edit]) -> Conversion | None:
        """None if the edit cannot be followed."""
        state = clone(self.config)
        for edit in earlier:
            if not self.trial or always_precedes(self.file, edit.statement, group[0].statement):
                with suppress(*_FAULTS):
                    self._apply(state, edit)
        first = group[0].changes[0]
        if first.action != "merge" and value_at(state, first.path[:-1]) is ABSENT:
            return _INAPPLICABLE
        try:
            edited = clone(state)
            for edit in group:
                self._apply(edited, edit)
            after = self._migrate(edited)
            if repr(edited) == repr(state):  # it is still its author's knob
                disturb(state, [change.path for edit in group for change in edit.changes])
            before = self._migrate(state)
            return self._conversion(group, edited, before, after)
        except _FAULTS:
            return None

    def _apply(self, state: Any, edit: Edit) -> None:
        for change in edit.changes:
            self._read_sections(state, change)
            *above, key = change.path
            owner = state
            for step in above:
                creates = change.action == "merge" and isinstance(owner, dict)
                owner = owner.setdefault(step, {}) if creates else owner[step]
            if change.value is None:
                owner.pop(key, None) if isinstance(owner, dict) else owner.pop(key)
            elif change.action in ("append", "insert"):
                items = owner[key] if change.action == "append" else owner
                position = len(items) if change.action == "append" else key
                items.insert(position, clone(self.values.of(change.value, value_at(items, (0,)))))
            else:
                old = owner.get(key) if isinstance(owner, dict) else owner[key]
                new = clone(self.values.of(change.value, old))
                owner[key] = merged(old, new) if change.action == "merge" else new

    def _read_sections(self, state: Any, change: Change) -> None:
        """`cfg.data.val.pipeline = cfg.test_pipeline` copies what stands there now."""
        value = change.value and (literal_named(self.file, change.value) or change.value)
        for node in ast.walk(value) if value else ():
            found = self.chains.split(node) if isinstance(node, ast.expr) else None
            section = value_at(state, found[1]) if found and found[1] else None
            if isinstance(node, ast.expr) and has_dicts(section):
                self.values.sections[node] = section

    def _migrate(self, state: Any) -> Config:
        if (key := repr(state)) not in self._migrated:
            self._migrated[key] = preview(Config(self.config.path, state), self.context)
        return self._migrated[key]

    def _conversion(
        self, group: list[Edit], edited: Any, before: Config, after: Config
    ) -> Conversion:
        changes = [change for edit in group for change in edit.changes]
        wholes = [
            place
            for change in changes
            if change.action == "set" and (place := _new_place(change.path))
            if has_dicts(value_at(edited, change.path)) and value_at(after, place) is not ABSENT
        ]
        found = [(place, "set", value_at(after, place)) for place in dict.fromkeys(wholes)]
        found += [
            one
            for one in differences(before, after, ())
            if not any(one[0][: len(place)] == place for place in wholes)
        ]
        if any(path[0] in REPLACED for path, _, _ in found):
            raise Unknown  # the config codemods gave up on it
        if not found and not any(_only_replay_knows(change.path) for change in changes):
            raise Unknown
        # The edit's own key first: its side effects may read the value from there.
        own = (
            _new_place(tuple(takewhile(lambda step: isinstance(step, str), changes[0].path))) or ()
        )
        found.sort(key=lambda one: [one[0][:n] != own[:n] for n in range(len(own) + 1)])
        lines, new_value = [], None
        for path, action, value in found:
            if path[0] == "custom_imports":  # it is read only while the file is loaded
                added = set(after.find("custom_imports.imports")) - set(
                    before.find("custom_imports.imports", ())
                )
                lines += [f"import {name}  # noqa: F401" for name in sorted(added)]
                continue
            line, new_value_here = self._line(
                group[0], edited, after, (path, action, value), path in wholes
            )
            lines.append(line)
            if len(lines) == 1 and action == "set" and not isinstance(path[-2:][0], int):
                self.values.now_stands_at(value, self._target(group[0], path))
            new_value = new_value or new_value_here
        if changes[0].action == "augment" and repr(found[0][2]) != repr(
            value_at(edited, changes[0].path)
        ):
            raise Unknown  # the new key holds another number, which the operator does not fit
        known = {one.message for one in before.remarks}
        remarks = ((r.safety, r.message, r.fix) for r in after.remarks if r.message not in known)
        return Conversion(tuple(lines), new_value, tuple(remarks))

    def _line(
        self, edit: Edit, edited: Any, after: Config, difference: Difference, is_whole: bool
    ) -> tuple[str, str | None]:
        file, (path, action, value), change = self.file, difference, edit.changes[0]
        target, indent = self._target(edit, path), file.indent(edit.statement)
        if action == "delete":
            # A config file may leave out a key that only repeats a default.
            dropping = f"{self._target(edit, path[:-1])}.pop({self.values.code(path[-1])}, None)"
            return f"del {target}" if isinstance(path[-1], int) else dropping, None
        self._has_plain_dicts |= isinstance(path[-1], int)
        if action == "insert":
            head, room = f"{self._target(edit, path[:-1])}.insert", file.style.width - len(indent)
            item = self.values.code(value, indent + file.style.indent, room - 8)
            return file.style.bracketed(head, [str(path[-1]), item], indent, room), None
        if isinstance(edit.statement, ast.AugAssign) and self.values.code(value) == file.code(
            edit.statement.target
        ):
            rest = file.text[file.span(edit.statement.target)[1] : file.span(edit.statement)[1]]
            return target + rest, None
        given = change.value if len(edit.changes) == 1 and change.action == "set" else None
        found = self.chains.split(given) if given and is_whole else None
        if (
            found
            and (source := _new_place(found[1]))
            and repr(value_at(after, source)) == repr(value)
        ):
            return f"{target} = {self._target(edit, source)}", None
        if (
            given
            and given not in self.values.sections
            and repr(value_at(edited, change.path)) == repr(value)
        ):
            # Keep the author's spelling, with its brackets and comments.
            written = next(ast.iter_child_nodes(edit.statement))
            assert isinstance(written, ast.expr)
            text = file.text[file.span(written)[1] : file.span(edit.statement)[1]]
            return f"{target} = {text.partition('=')[2].strip()}", None
        if (
            given
            and is_whole
            and isinstance(value, list)
            and (literal := literal_named(file, given))
        ):
            code = self.values.code(
                value, file.indent(literal), file.style.width - literal.col_offset
            )
            return f"{target} = {file.code(given)}", code
        room = file.style.width - len(f"{indent}{target} = ")
        return f"{target} = {self.values.code(value, indent, room)}", None

    def _target(self, edit: Edit, path: Path) -> str:
        """A dict that a script has put into a list takes no attributes, only brackets."""
        written = getattr(edit.statement, "targets", [None])[0]
        uses_brackets = isinstance(written, ast.Subscript) or self._has_plain_dicts
        code, in_list = self.file.code(edit.root), False
        for step in path:
            in_list |= isinstance(step, int)
            as_attribute = str(step).isidentifier() and not (in_list and uses_brackets)
            code += f".{step}" if as_attribute else self.file.style.adapt(f"[{step!r}]")
        return code


def _only_replay_knows(path: Path) -> bool:
    return (
        path[0] in (*_SCHEDULES, "workflow")
        or "pipeline" in path
        or path[:2] == ("log_config", "hooks")
    )


def _new_place(path: Path) -> Path | None:
    """Where a whole section goes, unless it is picked by position."""
    if any(isinstance(step, int) for step in path):
        return None
    key = ".".join(map(str, path))
    new = "param_scheduler" if key == "lr_config" else moved(key, STOCK_MOVED) or key
    return tuple(new.split("."))
