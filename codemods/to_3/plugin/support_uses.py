"""What the codemods share that take support code out again, once the whole project is known."""

from typing import ClassVar

from codemods.mmdet.imports import CARRIED, is_added
from codemods.shared.own_code import OwnCodeCodemod
from codemods.to_3.plugin_code import PLUGIN
from migrate.api import Config, Context, PythonFile, Shape, resolved_configs


class SupportCodemod(OwnCodeCodemod):
    """Passes over a project with carried code, which needs that support code anyway."""

    version = "3.0"
    shapes: ClassVar[tuple[Shape, ...]] = PLUGIN
    triggers = ("mmdet_compat",)

    def run(self, context: Context) -> None:
        if not context.matching(f"{CARRIED}/*", f"*/{CARRIED}/*"):
            super().run(context)


def own_files(context: Context) -> list[PythonFile]:
    return [file for file in context.python_files() if not is_added(file.path)]


def whole_configs(context: Context) -> list[Config]:
    return [c for c in resolved_configs(context).values() if not c.is_fragment and "model" in c]
