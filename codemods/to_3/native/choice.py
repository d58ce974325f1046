"""Which files `--native` rewrites, and why it leaves the others."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from codemods.to_3.native.parts import Parts
from codemods.to_3.native.protocols import Obstacle
from codemods.to_3.native.rewriting import rewritten
from codemods.to_3.plugin_code import OwnClass, old_files
from migrate.api import Context, Shape, UnreadableFile


@dataclass(frozen=True)
class NativeChoice:
    files: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """Each with the classes whose interface is converted."""
    refused: Mapping[str, str] = field(default_factory=dict)

    def converts(self, own: OwnClass) -> bool:
        return own.info.name in self.files.get(own.info.file.path, ())


def choose_native(scan: Context) -> NativeChoice:
    project = scan.project
    if not scan.native or project.shape is not Shape.PLUGIN or project.origin.major != 2:
        return NativeChoice()
    parts, files, refused = Parts(scan), {}, {}
    for file in filter(None, map(scan.python, sorted(scan.fact(old_files)))):
        names = [node.name for _, node in parts.in_file(file)]
        if not names or not scan.selected(file.path):
            continue
        why = scan.native.failed.get(file.path)
        try:
            rewritten(file, parts, project.origin.minor)
        except (Obstacle, UnreadableFile) as obstacle:
            why = why or str(obstacle)
        if why:
            refused[file.path] = f"{', '.join(names)} cannot be native: {why}"
        else:
            files[file.path] = frozenset(names)
    return NativeChoice(files, refused)
