"""A fork's definitions, and whose they are."""

import ast

from codemods.mmdet.release import Release
from codemods.mmdet.release_changes import changes_since
from codemods.to_3.carry.definitions import Definable, Definition, Definitions
from migrate.api import Context, Origin, PythonFile
from migrate.scan.origin import definitions


class ForkDefinitions(Definitions):
    """`release` is the fork's package after the hop to 2, and `scan` the fork as it was found."""

    def __init__(self, release: Release, scan: Context) -> None:
        self._scan = scan
        super().__init__(release)

    def original_path(self, file: PythonFile) -> str:
        return f"{self._scan.project.package_path}{file.path.removeprefix('mmdet')}"

    def origin(self, file: PythonFile, name: str) -> Origin:
        return self._scan.origin(self.original_path(file), name)

    def was_written(self, file: PythonFile, name: str) -> bool:
        """Whether the fork had it, before any migration."""
        original = self._scan.python(self.original_path(file))
        return original is not None and name in dict(definitions(original.tree))

    def changed_in(self, one: Definition) -> str | None:
        """The release, later than the fork's, in which upstream changed what it computes."""
        later = changes_since(self._scan.project.origin)
        return next((change.release for change in later if change.definition == one.name), None)

    def causes(self, among: list[Definition]) -> dict[Definition, Definition]:
        """Each that does not do what upstream's does, with the changed one that it leads to."""
        found = {
            one: one for one in among if one.origin is not Origin.STOCK or self.changed_in(one)
        }
        while more := {
            one: found[other]
            for one in among
            if one not in found
            for other in self.needs(one)
            if other in found
        }:
            found |= more
        return found

    def _origin_of(self, file: PythonFile, name: str, statements: list[ast.stmt]) -> Origin:
        # What a migration added stands in for upstream's, and variables have no fingerprints.
        original = self._scan.python(self.original_path(file))
        is_written = original and name in original.bindings()
        is_known = is_written and any(isinstance(one, Definable) for one in statements)
        return self.origin(file, name) if is_known else Origin.STOCK
