"""What one run knows about the project's configs, across hops."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from migrate.config.hierarchy import is_complete
from migrate.config.loader import Loaded, Loader
from migrate.config.resolved import Config
from migrate.config.source import ConfigError
from migrate.config.trail import Trail

if TYPE_CHECKING:
    from migrate.context import Context

#: Names that runners and launch scripts read, so never mere variables of a file.
_SETTINGS = re.compile(
    r"model|data|optimizer|optim_wrapper|param_scheduler|runner|evaluation|total_epochs|work_dir"
    r"|load_from|resume(_from)?|seed|log_level|fp16|workflow|custom_(hooks|imports)|visualizer"
    r"|(train|val|test)_(cfg|dataloader|evaluator)|find_unused_parameters|\w+_config|tta_\w+"
)


class Session:
    def __init__(self, context: Context) -> None:
        self._context = context
        is_scan = context.scan is context
        self.loader: Loader = Loader(
            context.read, None if is_scan else self.of(context.scan).loader
        )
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
        return files, errors

    def is_setting(self, name: str) -> bool:
        return bool(_SETTINGS.fullmatch(name)) or name in self._read_by_code

    @cached_property
    def _read_by_code(self) -> set[str]:
        pattern = re.compile(r"(?:cfg|config)(?:\.get\(['\"]|\[['\"]|\.)(\w+)")
        texts = (
            self._context.read(path) or "" for path in self._context.code_paths("cfg", "config")
        )
        return {name for text in texts for name in pattern.findall(text)}


def config_paths(context: Context) -> list[str]:
    return [path for path in context.matching("*.py") if context.is_config(path)]


def as_configs(files: dict[str, Loaded]) -> dict[str, Config]:
    configs = {
        path: Config(path, file.file.resolved, _variables(file)) for path, file in files.items()
    }
    for path, file in files.items():
        for link in file.chain[:-1]:
            base = configs[link.path]
            base.is_fragment = not is_complete(base)
            if base.is_fragment and not is_complete(base.whole):
                base.whole = configs[path]
    return configs


def _variables(file: Loaded) -> set[str]:
    return {name for link in file.chain for one in link.file.statements for name in one.reads}


def resolved_configs(context: Context) -> dict[str, Config]:
    """Every config that can be evaluated, as it now reads. Changing these changes no file."""
    return as_configs(Session.of(context).load_all(config_paths(context))[0])
