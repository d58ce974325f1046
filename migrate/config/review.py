"""After the last hop: name what could not be read, gate what was rewritten, and diff it."""

import re
from collections import defaultdict
from typing import Any

from migrate.config.diff import Difference, differences
from migrate.config.environment import OPEN, Expression
from migrate.config.gate import rejected_by_mmengine
from migrate.config.loader import Loaded, MissingBase, PackageBase
from migrate.config.session import Session, config_paths
from migrate.config.source import ConfigError
from migrate.config.trail import Address, Trail, spell
from migrate.config.values import nested
from migrate.config.vocabulary import vocabulary
from migrate.context import Context
from migrate.plan import ConfigChange, Safety
from migrate.source.text import line_after_edit

_TEMPLATE = re.compile(r"\{\{\s*file\w+\s*\}\}")
_KEY = re.compile(r"(?<=`)\w+(?=`)|\w+(?:[._]\w+)+")  # not a plain word, such as "model"


def review_configs(context: Context) -> list[ConfigChange]:
    session, paths = Session.of(context), config_paths(context)
    changed = set(context.workspace.changed())
    files, errors = session.load_all([path for path in paths if context.selected(path)])
    for path, error in errors.items():
        _report_unevaluable(path, error, context)
    _report_other_heirs([path for path in paths if path not in files], changed, context)

    affected = {
        path: file for path, file in files.items() if any(one.path in changed for one in file.chain)
    }
    rejected = rejected_by_mmengine(affected.values())
    for path, file in list(affected.items()):
        stuck = [link.path for link in file.chain if link.path in rejected]
        if stuck:
            cause = rejected.get(path) or f"its base {stuck[0]} could not be migrated"
            context.workspace.revert(path)
            context.report(Safety.MANUAL, path, 1, f"not migrated: {cause}", "migrate it by hand")
            del affected[path]
    for path in affected.keys() & session.first.keys():
        _report_undecided(session.first[path], context)
        _report_moved_templates(session.first[path], affected[path], context)
    return _changes(affected, session, _named_in_findings(context))


def _report_unevaluable(path: str, error: ConfigError, context: Context) -> None:
    if isinstance(error, PackageBase):
        return  # only mmengine has these, so it is no old config
    fix = "write the settings out as plain values and run again, or migrate it by hand"
    if isinstance(error, MissingBase):
        fix = "copy that base into the project, point `_base_` at it, and run again"
    if error.path == path:
        context.report(Safety.MANUAL, path, error.line, f"not migrated: {error.cause}", fix)
    else:
        message = f"not migrated: it inherits {error.path}, and there {error.cause}"
        context.report(Safety.MANUAL, path, 1, message, fix)


def _report_undecided(old: Loaded, context: Context) -> None:
    """Most values are only moved. For some, the conversion had to know what they are."""
    settings = {k: v for k, v in old.file.own.items() if Session.of(context).is_setting(k)}
    for section in nested(settings) if OPEN in repr(settings) else ():
        for key, value in section.items() if isinstance(section, dict) else ():
            if isinstance(value, Expression) and key in vocabulary().DECIDING_KEYS:
                message = f"`{key}` is `{value.code}`, so it was migrated without its value"
                fix = "check it against the migration of a config that writes the value out"
                line = value.origin.node.lineno if value.origin else 1
                line = line_after_edit(old.file.source.stored, context.read(old.path) or "", line)
                context.report(Safety.REVIEW, old.path, line, message, fix)


def _report_moved_templates(old: Loaded, new: Loaded, context: Context) -> None:
    """The loaders fill in `{{fileDirname}}` and its kin for the file that they stand in."""
    if "{{" not in new.file.source.text:
        return
    was, now = (
        {
            name
            for part in nested(one.file.own)
            if isinstance(part, str)
            for name in _TEMPLATE.findall(part)
        }
        for one in (old, new)
    )
    for name in sorted(now - was):
        message = f"it now restates a value of another file, in which `{name}` meant that file"
        context.report(Safety.REVIEW, new.path, 1, message, "check the path that results")


def _report_other_heirs(paths: list[str], changed: set[str], context: Context) -> None:
    """Configs outside the named path still say old things on top of bases that now say new."""
    others = [path for path in paths if not context.selected(path)]
    files, _ = Session.of(context).load_all(others)
    heirs = [p for p in others if p in files and any(one.path in changed for one in files[p].chain)]
    if heirs:
        message = f"not migrated, though its bases are (the same holds for {len(heirs) - 1} more)"
        message = message if len(heirs) > 1 else message.partition(" (")[0]
        context.report(Safety.REVIEW, heirs[0], 1, message, "upgrade the whole project")


def _named_in_findings(context: Context) -> set[tuple[str, str]]:
    """Each codemod with the words of its findings: a new key has no source to point at."""
    said = {(finding.codemod, finding.message) for finding, _ in context.record.findings}
    return {(codemod, word) for codemod, message in said for word in _KEY.findall(message)}


def _changes(
    files: dict[str, Loaded], session: Session, named: set[tuple[str, str]]
) -> list[ConfigChange]:
    bases = {link.path for file in files.values() for link in file.bases}
    grouped: dict[tuple[Difference, bool], list[str]] = defaultdict(list)
    for path, file in files.items():
        if path not in session.first:
            continue
        old, new = session.first[path].file.resolved, file.file.resolved
        if path in bases and not vocabulary().is_complete(old):
            continue  # a fragment's changes show in the configs that use it
        trail = session.trails[path]
        was, now = _settings(old, new, trail, session)
        found = dict.fromkeys(differences(was, now, trail))
        doubted = [one for one in found if any(_is_in(one.old_key, at) for at in trail.doubted)]
        for one in found:
            # An added key is spoken of by name, or because it holds a value that is.
            is_announced = one.kind == "added" and (
                (one.codemod, spell(one.new_key or ())) in named
                or any(d.codemod == one.codemod and _is_in(d.new_key, one.new_key) for d in doubted)
            )
            grouped[one, one in doubted or is_announced or one.codemod in session.judging].append(
                path
            )
    changes = [
        ConfigChange(
            one.kind,
            (one.old_key and spell(one.old_key)) or None,
            (one.new_key and spell(one.new_key)) or None,
            one.old,
            one.new,
            one.codemod or "engine",
            behaviour,
            tuple(sorted(paths)),
        )
        for (one, behaviour), paths in grouped.items()
    ]
    return sorted(
        changes, key=lambda c: (not c.behaviour, -len(c.configs), c.old_key or c.new_key or "")
    )


def _is_in(key: Address | None, section: Address | None) -> bool:
    return bool(key and section and key[: len(section)] == section)


def _settings(
    old: dict[str, Any], new: dict[str, Any], trail: Trail, session: Session
) -> list[dict[str, Any]]:
    """Both configs without variables that are copies of a setting, or only followed one."""
    touched = {address[0] for address in (*trail.marks, *trail.removed)}
    touched |= {mark.first[0] for mark in trail.marks.values() if mark.first}
    variables = {key: value for key, value in old.items() if not session.is_setting(key)}
    lists = {key: repr(v) for key, v in variables.items() if key in touched and isinstance(v, list)}
    used = repr([value for key, value in old.items() if key not in variables]) if lists else ""
    hidden = (variables.keys() - touched) | {key for key in lists if lists[key] in used}
    return [{key: value for key, value in one.items() if key not in hidden} for one in (old, new)]
