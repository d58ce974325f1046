"""What one run knows about the project's configs, across hops."""

from __future__ import annotations

from collections import defaultdict

from migrate.config.data_files import data_configs
from migrate.config.loader import ClosedBase, Loaded, Loader, MissingBase
from migrate.config.resolved import Config
from migrate.config.source import ConfigError
from migrate.config.trail import Trail
from migrate.config.vocabulary import vocabulary
from migrate.context import Context
from migrate.scan.recogniser import toolbox_part


class Session:
    def __init__(self, context: Context) -> None:
        self._context = context
        shared = None if context.scan is context else self.of(context.scan).loader
        self.loader: Loader = Loader(context.read, shared, context.workspace)
        self.trails: dict[str, Trail] = defaultdict(Trail)
        #: Each config as the first config codemod found it.
        self.first: dict[str, Loaded] = {}
        #: Codemods whose every change is one of behaviour.
        self.judging: set[str] = set()

    @staticmethod
    def of(context: Context) -> Session:
        if Session not in context.record.facts:
            context.record.facts[Session] = Session(context)
        return context.record.facts[Session]

    def load_all(self, paths: list[str]) -> tuple[dict[str, Loaded], dict[str, ConfigError]]:
        """These configs and their bases, bases first; and why the others cannot be evaluated."""
        files, errors = {}, {}
        for path in paths:
            try:
                files.update({link.path: link for link in self.loader.load(path).chain})
            except ConfigError as error:
                errors[path] = error
        for path in [path for path, error in errors.items() if isinstance(error, ClosedBase)]:
            cause = f"it shares bases with {path}, and there {errors[path].cause}"
            for other in _relatives(self.loader.ancestors(path), files):
                errors[other] = MissingBase(other, 1, cause)
                del files[other]
        return files, errors

    def is_setting(self, name: str) -> bool:
        """Whether something outside a config reads this top-level name."""
        scan = self._context.scan
        return vocabulary().is_setting(name) or name in scan.fact(toolbox_part("keys_read"))


def _relatives(paths: set[str], files: dict[str, Loaded]) -> set[str]:
    """The files that cannot be migrated unless `paths` are: heirs, their bases, and so on."""
    chains = [{link.path for link in file.chain} for file in files.values()]
    while (more := paths.union(*(chain for chain in chains if chain & paths))) != paths:
        paths = more
    return paths & files.keys()


def config_paths(context: Context) -> list[str]:
    python = [path for path in context.matching("*.py") if context.is_config(path)]
    return [*python, *filter(context.exists, context.scan.fact(_data_configs))]


def _data_configs(scan: Context) -> list[str]:
    return data_configs(scan.workspace, scan.project.scope)


def as_configs(files: dict[str, Loaded], shared: bool = False) -> dict[str, Config]:
    configs = {
        path: Config(path, file.file.resolved, _variables(file), shared=shared)
        for path, file in files.items()
    }
    for path, file in files.items():
        for link in file.chain[:-1]:
            base = configs[link.path]
            base.is_fragment = not link.is_complete
            if base.is_fragment and not files[base.whole.path].is_complete:
                base.whole = configs[path]
    return configs


def _variables(file: Loaded) -> set[str]:
    return {name for link in file.chain for one in link.file.statements for name in one.reads}


def resolved_configs(context: Context, *, shared: bool = False) -> dict[str, Config]:
    """Every config that can be evaluated, as it now reads. Changing these changes no file.

    `shared` saves copying their values, which must then only be read.
    """
    return as_configs(Session.of(context).load_all(config_paths(context))[0], shared)
