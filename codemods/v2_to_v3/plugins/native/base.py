"""What the codemods for native classes share."""

from abc import abstractmethod
from typing import ClassVar

from codemods.v2_to_v3.plugins.own_code import PLUGIN, OwnClass, is_native, own_classes
from migrate.api import Context, PythonCodemod, PythonFile, Shape


class ClassCodemod(PythonCodemod):
    """Visits the classes of the 2.x files that are not carried."""

    version = "3.0"
    shapes: ClassVar[tuple[Shape, ...]] = PLUGIN

    def visit(self, file: PythonFile, context: Context) -> None:
        if self.takes(file, context):
            for own in own_classes(context, file):
                self.visit_class(own, file, context)

    def takes(self, file: PythonFile, context: Context) -> bool:
        return is_native(context, file)

    @abstractmethod
    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None: ...
