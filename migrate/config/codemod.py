"""The codemod that edits configs."""

from abc import abstractmethod
from collections.abc import Sequence

from migrate.codemod import Codemod
from migrate.config.editor import Edited, Editor
from migrate.config.handwritten import Handwritten
from migrate.config.hierarchy import settle_shared_keys
from migrate.config.loader import Loaded
from migrate.config.resolved import Config
from migrate.config.session import Session, as_configs, config_paths
from migrate.config.source import ConfigError
from migrate.context import Context
from migrate.plan import Safety


class ConfigCodemod(Codemod):
    """Says what each resolved config becomes; the engine finds the edits to its files."""

    def run(self, context: Context) -> None:
        run_config_codemods([self], context)

    @abstractmethod
    def rewrite(self, config: Config, context: Context) -> None:
        """Edit `config` in place. It may be a fragment, or already migrated in part or whole."""


def run_config_codemods(codemods: Sequence[ConfigCodemod], context: Context) -> None:
    session, everything = Session.of(context), config_paths(context)
    files, _ = session.load_all([path for path in everything if context.selected(path)])
    configs = as_configs(files)
    authors: dict[str, list[ConfigCodemod]] = {path: [] for path in files}
    for path, config in configs.items():
        session.first.setdefault(path, files[path])
        session.trails[path].begin(config)

    handwritten = {path: Handwritten(config, files[path]) for path, config in configs.items()}
    failed: set[str] = set()
    for codemod in codemods:
        if codemod.safety is not Safety.SAFE:
            session.judging.add(codemod.id)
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
    if any(authors.values()):
        settle_shared_keys(files, configs)
        _write(files, configs, authors, failed, context)


def _pass_on_remarks(config: Config, session: Session, context: Context) -> None:
    # What a fragment lacks may be in its siblings; the configs that use it will tell.
    for remark in [] if config.is_fragment else config.remarks:
        context.report(remark.safety, remark.path, remark.line, remark.message, remark.fix)
        if remark.safety is not Safety.SAFE:
            session.trails[config.path].doubt(remark.subject)
    config.remarks.clear()


def _write(
    files: dict[str, Loaded],
    configs: dict[str, Config],
    authors: dict[str, list[ConfigCodemod]],
    failed: set[str],
    context: Context,
) -> None:
    session = Session.of(context)
    editor = Editor(session.loader, session.is_setting)
    edited: dict[str, Edited] = {}
    for path, file in files.items():
        if path in failed:
            continue
        with context.guarding(path):
            try:
                if stuck := [base.path for base in file.bases if base.path not in edited]:
                    raise ConfigError(path, 1, f"its base {stuck[0]} could not be migrated")
                bases = [edited[base.path] for base in file.bases]
                edited[path] = editor.edit(file, configs[path], bases)
            except ConfigError as error:
                message = f"not migrated: {error.cause}"
                context.report(Safety.MANUAL, path, error.line, message, "migrate it by hand")
    for path, result in edited.items():
        before, after = files[path].file.source.text, result.loaded.file.source.text
        if before == after:
            continue
        for codemod in _credited(files[path], authors, session) or next(
            filter(None, authors.values())
        ):
            with context.acting_as(codemod), context.guarding(path):
                # The workspace credits whoever changes the text, so each author changes it.
                context.write(path, before)
                context.write(path, after)


def _credited(
    file: Loaded, authors: dict[str, list[ConfigCodemod]], session: Session
) -> list[ConfigCodemod]:
    """The codemods that changed something which this file itself defines."""
    trail, own = session.trails[file.path], file.file.own
    ids = {codemod for first, codemod in trail.removed.items() if first[0] in own}
    ids |= {m.codemod for now, m in trail.marks.items() if (m.first or now)[0] in own}
    return [codemod for codemod in authors[file.path] if codemod.id in ids] or authors[file.path]
