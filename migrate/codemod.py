"""What a codemod is."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from migrate.plan import Safety
from migrate.project import Shape

if TYPE_CHECKING:
    from migrate.context import Context
    from migrate.source.python import PythonFile


@dataclass(frozen=True)
class Example:
    """A before and after that is both a test and the reference text. Texts are dedented."""

    before: str
    after: str | None = None
    """None if the file must be left alone."""
    path: str = "mmdet/example.py"
    findings: tuple[Safety, ...] = ()
    """The safety of each finding that the first run gives, in order of file and line."""
    advises: bool | None = None
    """Whether the first run adds a next step to the report; None if that is not the point."""
    given: Mapping[str, str] = field(default_factory=dict)
    """Other files of the project, by path."""
    then: Mapping[str, str | None] = field(default_factory=dict)
    """What other files must read afterwards; None if deleted. Other given files are left alone."""
    shape: Shape | None = None
    """By default a fork if the codemod takes forks, else the first shape that it takes."""
    origin: str | None = None
    """By default 1.1 for the hop to 2, and 2.28 for the hop to 3."""
    stack: str = "official"
    target: int | None = None
    """By default the series of the codemod's version."""
    native: bool = False
    """Whether `--native` is given."""


class Codemod(ABC):
    """One named change. The docstring's first line is its summary; the rest says why."""

    id: ClassVar[str]
    version: ClassVar[str]
    """The mmdet release that brought the change; `2.x` for what mmdet 2.28's stack asks of all."""
    safety: ClassVar[Safety] = Safety.SAFE
    shapes: ClassVar[tuple[Shape, ...]] = tuple(Shape)
    reruns: ClassVar[bool] = True
    """It judges by content, so it also looks at a project that has already made its hop."""
    rescans: ClassVar[bool] = False
    """It changes what the project consists of: after its edits, the project is scanned anew."""
    examples: ClassVar[tuple[Example, ...]] = ()

    @abstractmethod
    def run(self, context: Context) -> None: ...

    @property
    def description(self) -> str:
        return inspect.cleandoc(type(self).__doc__ or "")

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]


class PythonCodemod(Codemod):
    """Visits each selected code file (not configs) that mentions one of its triggers."""

    triggers: ClassVar[tuple[str, ...]] = ()

    def run(self, context: Context) -> None:
        for path in context.code_paths(*self.triggers):
            if context.selected(path):
                context.edit(path, lambda file: self.visit(file, context))

    @abstractmethod
    def visit(self, file: PythonFile, context: Context) -> None:
        """Queue edits on `file`. If some overlap, it is called again on the partly edited file."""


class TextCodemod(Codemod):
    """Rewrites each selected file whose path matches one of its shell patterns."""

    patterns: ClassVar[tuple[str, ...]]

    def run(self, context: Context) -> None:
        for path in filter(context.selected, context.matching(*self.patterns)):
            if (text := context.read(path)) is not None:
                with context.guarding(path):
                    context.write(path, self.rewrite(path, text, context))

    @abstractmethod
    def rewrite(self, path: str, text: str, context: Context) -> str: ...
