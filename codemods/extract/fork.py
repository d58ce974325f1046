"""The fork in a temporary copy that has made the hop to 2, and what is made of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from codemods.extract import scratch
from codemods.extract.definitions import ForkDefinitions
from codemods.extract.packaging import package_name
from codemods.mmdet.release import Release
from codemods.to_3.carry.definitions import Definition
from migrate.api import Context
from migrate.extraction import Request
from migrate.plan import Plan
from migrate.planner import make_plan
from migrate.scan.modules import Modules
from migrate.verify.copies import copy_project


class Fork:
    def __init__(
        self, request: Request, scan: Context, folder: Path, progress: Callable[[str], None]
    ) -> None:
        self.request, self.scan, self.folder, self.progress = request, scan, folder, progress
        self.name = package_name(request.out)
        """Of the plugin's package."""
        self.package_path = scan.project.package_path or ""
        self.options = replace(request.options, origin=scan.project.origin, stack=scan.stack)
        self.copy = copy_project(scan.project.root, folder / "fork", {})
        first_hop = make_plan(self.copy, replace(self.options, target=2, stack=None))
        self.first_hop = scratch.applied(first_hop)
        self.definitions = ForkDefinitions(self.release(), scan)

    def release(self) -> Release:
        """The copy's package as it now is."""
        workspace = scratch.workspace(self.copy)
        files = map(Modules(workspace).get, workspace.matching(f"{self.package_path}/*.py"))
        sources = {self.renamed(one.path, "mmdet"): one.text for one in files if one}
        return Release(str(self.scan.project.origin), sources)

    def renamed(self, path: str, package: str) -> str:
        is_inside = path.startswith(f"{self.package_path}/")
        return package + path.removeprefix(self.package_path) if is_inside else path


@dataclass(frozen=True)
class Made:
    files: scratch.Files
    plan: Plan
    """That of the last upgrade, with the findings that are about these files."""
    places: Mapping[Definition, str]
    causes: Mapping[Definition, Definition]
