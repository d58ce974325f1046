"""The codemod that edits configs."""

import ast
from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from migrate.codemod import Codemod
from migrate.config.branches import Branches, Rewrite
from migrate.config.editor import Edited, Editor
from migrate.config.handwritten import Handwritten
from migrate.config.hierarchy import families, settle_shared_keys
from migrate.config.loader import Loaded
from migrate.config.resolved import Config
from migrate.config.session import Session, as_configs, config_paths
from migrate.config.source import ConfigError, condition, names_in
from migrate.config.vocabulary import vocabulary
from migrate.context import ENGINE, Context
from migrate.plan import Safety
from migrate.source.text import line_after_edit


class ConfigCodemod(Codemod):
    """Says what each resolved config becomes; the engine finds the edits to its files."""

    def run(self, context: Context) -> None:
        run_config_codemods([self], context)

    @abstractmethod
    def rewrite(self, config: Config, context: Context) -> None:
        """Edit `config` in place. It may be a fragment, or already migrated in part or whole."""


class _Engine:
    """The author of findings that belong to no one codemod."""

    id: ClassVar[str] = ENGINE


class _Change(NamedTuple):
    path: str
    before: str
    after: str
    authors: list[ConfigCodemod]


def run_config_codemods(codemods: Sequence[ConfigCodemod], context: Context) -> None:
    session, everything = Session.of(context), config_paths(context)
    session.judging.update(one.id for one in codemods if one.safety is not Safety.SAFE)
    waiting = deque(families(session.load_all(list(filter(context.selected, everything)))[0]))
    changes: list[_Change] = []
    while waiting:  # each family is let go as soon as it is done
        changes += _migrate(waiting.popleft(), codemods, context)
    # Only now, so that a codemod which reads other configs finds them all in one form.
    for change in changes:
        _write(change, context)


def _migrate(
    files: dict[str, Loaded], codemods: Sequence[ConfigCodemod], context: Context
) -> list[_Change]:
    authors: dict[str, list[ConfigCodemod]] = {path: [] for path in files}
    session, configs = Session.of(context), as_configs(files)
    for path, config in configs.items():
        session.first.setdefault(path, files[path])
        session.trails[path].begin(config)

    handwritten = {path: Handwritten(config, files[path]) for path, config in configs.items()}
    failed: set[str] = set()
    for codemod in codemods:
        with context.acting_as(codemod):
            for path, config in configs.items():
                if path in failed:
                    continue
                failed.add(path)
                with context.guarding(path):
                    codemod.rewrite(config, context)
                    handwritten[path].restore()
                    failed.remove(path)
                _pass_on_remarks(config, session, context)
                if session.trails[path].advance(config, codemod.id):
                    authors[path].append(codemod)
    for path in files:
        session.trails[path].end()
    if not any(authors[path] or file.file.source.conditions for path, file in files.items()):
        return []
    settle_shared_keys(files, configs)
    usable = {path: file for path, file in files.items() if path not in failed}
    edited = _edit(usable, configs, partial(_rewrite_case, codemods, context), context)
    kept = [*map(session.first.__getitem__, files), *(one.loaded for one in edited.values())]
    session.loader.forget_others(edited, kept)
    anyone = next(filter(None, authors.values()), [codemods[0]])
    return [
        _Change(
            path,
            files[path].file.source.stored,
            new.loaded.file.source.stored,
            _credited(files[path], new.loaded, authors, session) or anyone,
        )
        for path, new in edited.items()
    ]


def _rewrite_case(
    codemods: Sequence[ConfigCodemod], context: Context, top: Loaded
) -> dict[str, Config]:
    """What a config and its bases become when some of their conditions come out otherwise."""
    files = {link.path: link for link in top.chain}
    configs = as_configs(files)
    handwritten = {path: Handwritten(config, files[path]) for path, config in configs.items()}
    for codemod in codemods:
        with context.acting_as(codemod):
            for path, config in configs.items():
                codemod.rewrite(config, context)
                handwritten[path].restore()
            for one in configs[top.path].remarks:
                text = files[one.path].file.source.stored
                line = line_after_edit(text, context.read(one.path) or "", one.line)
                context.report(one.safety, one.path, line, one.message, one.fix)
            configs[top.path].remarks.clear()
    return configs


def _pass_on_remarks(config: Config, session: Session, context: Context) -> None:
    # What a fragment lacks may be in its siblings; the configs that use it will tell.
    for remark in [] if config.is_fragment else config.remarks:
        context.report(remark.safety, remark.path, remark.line, remark.message, remark.fix)
        if remark.safety is not Safety.SAFE:
            session.trails[config.path].doubt(remark.subject)
    config.remarks.clear()


def _edit(
    files: dict[str, Loaded], configs: dict[str, Config], rewrite: Rewrite, context: Context
) -> dict[str, Edited]:
    session = Session.of(context)
    editor = Editor(session.loader, session.is_setting)
    edited: dict[str, Edited] = {}
    branching: dict[str, Branches] = {}
    for path, file in files.items():
        with context.guarding(path):
            try:
                if stuck := [base.path for base in file.bases if base.path not in edited]:
                    raise ConfigError(path, 1, f"its base {stuck[0]} could not be migrated")
                bases, result = [edited[base.path] for base in file.bases], None
                if file.file.source.conditions:
                    whole = files.get(configs[path].whole.path, file)
                    branching[path] = Branches(file, whole, session.loader, rewrite)
                    result = branching[path].edit(configs[path], bases, editor)
                edited[path] = result or editor.edit(file, configs[path], bases)
                with context.acting_as(_Engine()):
                    _report_arms(file, edited[path], branching, result is not None, context)
            except ConfigError as error:
                message = f"not migrated: {error.cause}"
                context.report(Safety.MANUAL, path, error.line, message, "migrate it by hand")
    return edited


def _report_arms(
    old: Loaded, new: Edited, branching: dict[str, Branches], is_proven: bool, context: Context
) -> None:
    source, is_edited = old.file.source, new.loaded.file.source is not old.file.source
    doubtful: list[ast.If | ast.IfExp] = list(source.conditions.values())
    if is_proven:
        doubtful = branching[old.path].unchecked() if is_edited else []
    # These follow a variable that changes, so they are not taken apart.
    nodes = new.loaded.file.source.nodes if ast.If in map(type, source.statements) else ()
    tests = {ast.dump(one.test) for one in nodes if type(one) is ast.If}
    gone = old.file.resolved.keys() - new.loaded.file.resolved.keys()
    doubtful += [
        one
        for one in source.statements
        if isinstance(one, ast.If) and condition(one.test)[0] not in source.conditions
        if ast.dump(one.test) not in tests or gone & names_in(one) & vocabulary().OLD_SETTINGS
    ]
    for node in doubtful:
        message = "only the arm of this condition that is taken today was migrated"
        context.report(Safety.MANUAL, old.path, node, message, "migrate the other arm by hand")
    for base in old.chain[:-1] if old.is_complete else ():
        if base.path in branching and not branching[base.path].holds_for(old, new):
            message = f"it now restates a setting that a condition in {base.path} chooses"
            fix = "when that condition comes out otherwise, change this config as well"
            context.report(Safety.REVIEW, old.path, 1, message, fix)


def _write(change: _Change, context: Context) -> None:
    for codemod in change.authors if change.before != change.after else ():
        with context.acting_as(codemod), context.guarding(change.path):
            # The workspace credits whoever changes the text, so each author changes it.
            context.write(change.path, change.before)
            context.write(change.path, change.after)


def _credited(
    file: Loaded, new: Loaded, authors: dict[str, list[ConfigCodemod]], session: Session
) -> list[ConfigCodemod]:
    """The codemods that changed something which this file itself defines."""
    trail, own = session.trails[file.path], file.file.own
    ids = {codemod for first, codemod in trail.removed.items() if first[0] in own}
    ids |= {m.codemod for now, m in trail.marks.items() if (m.first or now)[0] in own}
    ids |= {m.codemod for now, m in trail.marks.items() if not m.first and now[0] in new.file.own}
    return [codemod for codemod in authors[file.path] if codemod.id in ids] or authors[file.path]
