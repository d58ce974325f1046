"""Evaluating configs, editing them across `_base_`, and comparing old with new."""

from migrate.config.codemod import ConfigCodemod, run_config_codemods
from migrate.config.resolved import Config, overlay
from migrate.config.review import review_configs
from migrate.config.session import resolved_configs
from migrate.config.values import Section, clone, commented, derived, rename, typed_dicts

__all__ = [
    "Config",
    "ConfigCodemod",
    "Section",
    "clone",
    "commented",
    "derived",
    "overlay",
    "rename",
    "resolved_configs",
    "review_configs",
    "run_config_codemods",
    "typed_dicts",
]
