"""What the hop in progress would make of a config that stands in no file."""

from migrate.config import Config, ConfigCodemod
from migrate.context import Context
from migrate.registry import load_codemods
from migrate.schedule import hop_of, is_due


def preview(config: Config, context: Context) -> Config:
    """A migrated copy of `config`. What would be findings are its `remarks`."""
    result = Config(config.path, config)
    for codemod in context.once(_config_codemods):
        codemod.rewrite(result, context)
    return result


def _config_codemods(context: Context) -> list[ConfigCodemod]:
    due = (one for one in load_codemods() if is_due(one, context.project, context.target))
    return [one for one in due if isinstance(one, ConfigCodemod) and hop_of(one) == context.target]
