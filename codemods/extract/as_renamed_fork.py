"""Extraction with the data code: the modules that the configs need, with their edits in place."""

from dataclasses import replace

from codemods.extract import scratch
from codemods.extract.choosing import Chosen
from codemods.extract.fork import Fork, Made
from codemods.extract.packaging import moved
from codemods.extract.settings import UseBridge
from codemods.extract.steps import own_steps, without_steps
from codemods.mmdet.imports import CARRIED
from codemods.shared.support import add_support
from codemods.to_3.carry.needed_modules import NeededModules
from migrate.api import Codemod, Context, Origin, Project, Shape
from migrate.planner import make_plan
from migrate.state import STATE_FILE, State
from migrate.verify.copies import apply_changes

_BUILDERS = ("mmdet.models.build_detector", "mmdet.datasets.builder.build_dataset")
_BRIDGE = "fork_bridge"


class _AddBridge(Codemod):
    id = "extract"
    version = "3.0"

    def run(self, context: Context) -> None:
        add_support(context, _BRIDGE)


def as_renamed_fork(fork: Fork, chosen: Chosen, why: str) -> Made:
    fork.progress("Migrating the fork")
    # The bridge needs support code that the fork does not.
    plan = scratch.applied(make_plan(fork.copy, replace(fork.options, skip=("unused-support",))))
    needed, origin = _needed(fork, chosen), fork.scan.project.origin
    sources = needed.sources() | {"mmdet/__init__.py": f"__version__ = '{origin}'\n"}
    definitions = [one for one in fork.definitions.all.values() if one.file.name in needed.modules]
    if not any(own_steps(fork.definitions, definitions)):
        sources = without_steps(sources)
    code = {path: scratch.encoded(text) for path, text in sources.items()}
    root, migrated = fork.folder / "renamed" / fork.name, scratch.workspace(fork.copy)
    scratch.write(root, {path: migrated.text(path) or "" for path in chosen.files})
    apply_changes(root, dict(moved(code, {"mmdet": fork.name})))

    own = {name for one in definitions if one.origin is not Origin.STOCK for name in one.types}
    project = Project(root, Shape.FORK, origin, 3, fork.name)
    findings = scratch.edit(project, _AddBridge(), UseBridge(f"{fork.name}.compat.{_BRIDGE}", own))
    files = moved(scratch.read(root), {CARRIED: fork.name})
    files[STATE_FILE] = State(origin, Shape.PLUGIN, None, 3, plan.stack).dump().encode()

    findings += [replace(one, path=fork.renamed(one.path, fork.name)) for one in plan.findings]
    outcome = (
        f"The fork's model and data code under another name, none of it native, because {why}. "
        "Stock mmdet 3.3's runner, hooks and scripts drive it through a bridge."
    )
    places = {one: fork.name + one.file.path.removeprefix("mmdet") for one in definitions}
    kept = tuple(one for one in findings if one.path in files)
    return Made(files, replace(plan, findings=kept, outcome=outcome, advice=()), places, {})


def _needed(fork: Fork, chosen: Chosen) -> NeededModules:
    needed = NeededModules(fork.release())
    needed.add_types(chosen.types)
    for name in _BUILDERS:
        needed.add_name(name)
    # Early code looks types up in a package, as in `getattr(ops, layer_type)`.
    for package in filter(needed.release.is_package, sorted(needed.modules)):
        for name in sorted(chosen.types):
            needed.add_name(f"{package}.{name}")
    return needed
