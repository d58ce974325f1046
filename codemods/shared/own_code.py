"""Codemods for the code that a project's authors wrote."""

from codemods.shared.support import is_support
from migrate.api import Context, PythonCodemod


class OwnCodeCodemod(PythonCodemod):
    """Passes over the support modules, which are already written for the new stack."""

    def run(self, context: Context) -> None:
        for path in context.code_paths(*self.triggers):
            if context.selected(path) and not is_support(context, path):
                context.edit(path, lambda file: self.visit(file, context))
