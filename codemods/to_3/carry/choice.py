"""Whether 2.x code is carried into a project, where to, and from which release."""

import posixpath
from dataclasses import dataclass
from enum import Enum

from codemods.mmdet import upstream
from codemods.mmdet.imports import CARRIED, is_added, mmdet_uses
from codemods.mmdet.mmdet_names import all_named, releases
from codemods.mmdet.release import Release
from codemods.shared.layout import import_root
from codemods.shared.support import is_support
from codemods.to_3.carry.carried_parts import carried_parts
from codemods.to_3.carry.package import carried_version
from codemods.to_3.plugin_code import classes_by_type, own_classes
from migrate.api import Context, PythonFile, Shape, resolved_configs, typed_dicts


class Carrying(Enum):
    MODELS = "what the models need; they run behind the adapter"
    EVERYTHING = "what the data code and training need too; the project becomes a fork"
    BENEATH_FORK = "what a fork of mmrotate, or under another name, takes from mmdet"


@dataclass(frozen=True)
class Choice:
    version: str
    why: str
    is_guess: bool = False


def what_to_carry(scan: Context) -> Carrying | None:
    project = scan.project
    if project.shape is Shape.FORK:
        return (
            Carrying.BENEATH_FORK if project.package != "mmdet" and mmdet_importers(scan) else None
        )
    parts = scan.fact(carried_parts)
    if not (parts.reasons or parts.configs) or project.origin.major != 2:
        return None
    if not parts.needs_everything:
        return Carrying.MODELS
    return None if project.scope or project.reached == 3 else Carrying.EVERYTHING


def mmdet_importers(context: Context) -> list[PythonFile]:
    files = (file for file in context.python_files("mmdet") if not is_added(file.path))
    return [file for file in files if any(mmdet_uses(file)) and not is_support(context, file.path)]


def carried_folder(context: Context) -> str:
    return posixpath.join(
        context.scan.project.package_path or context.scan.fact(import_root), CARRIED
    )


def carried_release(scan: Context) -> Release:
    choice = scan.fact(choose_release)
    return upstream.obtain(scan, choice.version, f"{choice.why}, to carry from")


def choose_release(context: Context) -> Choice:
    """The stated one, or the first later one that has all it uses; else the last one that fits."""
    if before := carried_version(context):
        return Choice(before, "carried before")
    known, origin = releases(), context.project.origin
    classes = own_classes(context)
    files = mmdet_importers(context)
    imported = {name.rpartition(".")[2] for file in files for _, name in mmdet_uses(file)}
    configs = resolved_configs(context).values()
    types = {str(part["type"]) for config in configs for part in typed_dicts(config)} - {
        *classes_by_type(context)
    }
    spans = {
        name: (min(one.since for one in found), max(one.until for one in found))
        for name in sorted(imported | types)
        if (found := all_named(name))
    }
    first, needs = max(((span[0], name) for name, span in spans.items()), default=(min(known), ""))

    if origin.major == 2 and origin.minor:
        if origin.minor >= first:
            patch = str(origin) if len(origin.release) > 2 and not origin.pre else None
            version = patch or known[min(origin.minor, max(known))]
            return Choice(version, "the release that the project states")
        return Choice(known[first], f"the project states {origin}, but {needs} came later")

    # It cannot have run on a release that already registered one of its own names.
    unforced = [own for own in classes if not own.is_forced]
    clashes = [one.since - 1 for own in unforced for n in own.registered for one in all_named(n)]
    limits = [*clashes, *(span[1] for span in spans.values())]
    last = min((limit for limit in limits if limit >= first), default=max(known))
    return Choice(known[last], "the project states no release; this is the last that fits", True)
