"""Which 2.x release a project was written for."""

from dataclasses import dataclass

from codemods.v2_to_v3.plugins.carrying.reach import mmdet_uses
from codemods.v2_to_v3.plugins.own_code import is_added, own_classes
from codemods.v2_to_v3.plugins.stock import all_named, releases
from migrate.api import Context, resolved_configs, typed_dicts


@dataclass(frozen=True)
class Choice:
    version: str
    why: str
    is_guess: bool = False


def choose_release(context: Context) -> Choice:
    """The stated one, or the first later one that has all it uses; else the last one that fits."""
    known, origin = releases(), context.project.origin
    classes = own_classes(context)
    own_types = {name for own in classes for name in own.registered}
    files = [file for file in context.python_files("mmdet") if not is_added(file.path)]
    imported = {name.rpartition(".")[2] for file in files for _, name in mmdet_uses(file)}
    configs = resolved_configs(context).values()
    types = {str(part["type"]) for config in configs for part in typed_dicts(config)} - own_types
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
    unforced = [own for own in classes if "force=True" not in own.info.file.text]
    clashes = [one.since - 1 for own in unforced for n in own.registered for one in all_named(n)]
    limits = [*clashes, *(span[1] for span in spans.values())]
    last = min((limit for limit in limits if limit >= first), default=max(known))
    return Choice(known[last], "the project states no release; this is the last that fits", True)
