"""The installed codemods, found through an entry point, in the order in which they run."""

from collections import Counter
from difflib import get_close_matches
from importlib import import_module
from importlib.metadata import entry_points

from migrate.codemod import Codemod
from migrate.errors import MigrateError, UsageError
from migrate.schedule import hop_of
from migrate.symptom import Symptom

ENTRY_POINT = "mmdet_migrate.codemods"


def load_codemods() -> list[Codemod]:
    """Ours first, then other packages' by name; within that, hop by hop in their listed order."""
    codemods: list[Codemod] = []
    points = entry_points(group=ENTRY_POINT)
    for point in sorted(points, key=lambda point: (point.name != "builtin", point.name)):
        try:
            codemods += [kind() for kind in point.load()]
        except Exception as error:
            raise MigrateError(f"cannot load the codemods of {point.value}: {error!r}") from error
    for name, count in Counter(codemod.id for codemod in codemods).items():
        if count > 1:
            raise MigrateError(f"{count} installed codemods have the id '{name}'")
    return sorted(codemods, key=hop_of)


def load_symptoms() -> list[Symptom]:
    """The `SYMPTOMS` that stand beside each package's list of codemods."""
    modules = (import_module(point.module) for point in entry_points(group=ENTRY_POINT))
    return [symptom for module in modules for symptom in getattr(module, "SYMPTOMS", ())]


def find_codemod(codemods: list[Codemod], name: str) -> Codemod:
    by_id = {codemod.id: codemod for codemod in codemods}
    if name not in by_id:
        near = "".join(f" Did you mean '{one}'?" for one in get_close_matches(name, by_id, n=1))
        raise UsageError(f"there is no codemod '{name}'; `migrate codemods` lists them.{near}")
    return by_id[name]
