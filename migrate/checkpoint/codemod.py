"""The codemod that converts checkpoints."""

from __future__ import annotations

import shlex
from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from migrate.codemod import Codemod
from migrate.config import Config, resolved_configs
from migrate.project import Shape

if TYPE_CHECKING:
    from migrate.context import Context

SHOWN_COMMANDS = 5


class CheckpointCodemod(Codemod):
    """A rule of `migrate checkpoint`. In `upgrade` it edits nothing, and prints that command."""

    rules: ClassVar[Path]
    """A file that defines `convert(weights: Weights, model) -> None`.

    It runs in the user's interpreter, on checkpoints written before the codemod's `version`.
    """
    reason: ClassVar[str]
    """The sentence that tells the user why checkpoints need converting."""
    shapes = (Shape.CONFIGS, Shape.PLUGIN)

    @abstractmethod
    def concerns(self, config: Config, context: Context) -> bool:
        """Whether old checkpoints of this migrated config need the rule."""

    def run(self, context: Context) -> None:
        paths = [
            path
            for path, config in resolved_configs(context).items()
            if context.selected(path) and not config.is_fragment
            if isinstance(config.get("model"), dict) and self.concerns(config, context)
        ]
        if paths:
            others = len(paths) - SHOWN_COMMANDS
            more = f" (and likewise for {others} more configs)" if others > 0 else ""
            commands = [_command(context.project.root / path) for path in paths[:SHOWN_COMMANDS]]
            context.advise(f"{self.reason} Convert each old checkpoint{more}:", *commands)


def _command(config: Path) -> str:
    shown = config.relative_to(Path.cwd()) if config.is_relative_to(Path.cwd()) else config
    return (
        f"migrate checkpoint OLD.pth NEW.pth --config {shlex.quote(str(shown))} --python NEW_PYTHON"
    )
