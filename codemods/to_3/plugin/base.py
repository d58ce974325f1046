"""What the codemods for native classes share."""

from abc import abstractmethod
from typing import ClassVar

from codemods.to_3.plugin_code import PLUGIN, OwnClass, is_native, is_old, own_classes
from migrate.api import Context, PythonCodemod, PythonFile, Shape


class ClassCodemod(PythonCodemod):
    """Visits the classes of the files that are written for 2.x."""

    version = "3.0"
    shapes: ClassVar[tuple[Shape, ...]] = PLUGIN
    for_models: ClassVar[bool] = False
    """Files with carried models are passed over; their hooks and data code still go native."""

    def visit(self, file: PythonFile, context: Context) -> None:
        if self.takes(file, context):
            for own in own_classes(context, file):
                self.visit_class(own, file, context)

    def takes(self, file: PythonFile, context: Context) -> bool:
        return (is_native if self.for_models else is_old)(context, file)

    @abstractmethod
    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None: ...
