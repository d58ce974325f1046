"""Extraction by way of a plugin for mmdet 2.x, which is then upgraded like any other."""

from dataclasses import replace

from codemods.extract import scratch
from codemods.extract.choosing import Chosen
from codemods.extract.fork import Fork, Made
from codemods.extract.lifting import Lifting
from codemods.extract.packaging import moved
from codemods.extract.settings import UsePlugin
from codemods.extract.steps import without_steps
from codemods.mmdet.imports import CARRIED, LEGACY
from codemods.to_3.carry.carried_parts import carried_parts
from codemods.to_3.carry.reasons import Side
from codemods.verify.proof import proven_plan
from migrate.api import Context, Project, Shape
from migrate.planner import make_plan
from migrate.project import Proofs
from migrate.state import STATE_FILE, State

#: Two plugins could not both install these at the top.
_ADDED = (CARRIED, LEGACY, "mmdet_compat")


def as_plugin(fork: Fork, chosen: Chosen) -> Made | str:
    """Or why stock mmdet 3's data code cannot serve the fork."""
    origin, request = fork.scan.project.origin, fork.request
    if origin.major < 2:
        return "3.3 has other labels and box arithmetic than 1.x"
    lifting = Lifting(fork.definitions, chosen.types, fork.name)
    root, rest = fork.folder / "plugin" / fork.name, fork.folder / "rest"
    configs = {path: fork.scan.read(path) or "" for path in chosen.files}
    state = State(origin, Shape.PLUGIN, None, 2)
    scratch.write(root, lifting.sources() | configs | {STATE_FILE: state.dump()})
    project = Project(root, Shape.PLUGIN, origin, 2)
    findings = scratch.edit(project, UsePlugin(fork.name, lifting.new_names))
    scan = Context(project, scratch.workspace(root), 3, fork.scan.stack).scan
    for reason in carried_parts(scan).reasons:
        if reason.side is Side.DATA_OR_TRAINING:
            return reason.text

    # The fork's own copy is upstream at the very commit that it was cut from.
    scratch.write(
        rest, without_steps(lifting.rest()) | {"mmdet/version.py": f"__version__ = '{origin}'\n"}
    )
    options = replace(fork.options, upstream=rest, native=Proofs() if request.native else None)
    if request.python and request.old_python:
        pythons = request.python, request.old_python
        plan = proven_plan(root, options, *pythons, fork.progress, fork.copy)
    else:
        plan = make_plan(root, options)
    scratch.applied(plan)

    files = moved(scratch.read(root), {one: f"{fork.name}.{one}" for one in _ADDED}, chosen.files)
    # The carried package is the fork's, so no doubt about its release applies.
    for one in (one for one in plan.findings if one.path != f"{CARRIED}/__init__.py"):
        is_moved = one.path.partition("/")[0] in _ADDED
        findings.append(replace(one, path=f"{fork.name}/{one.path}") if is_moved else one)
    outcome = plan.outcome.replace(f"{CARRIED}/", f"{fork.name}/{CARRIED}/")
    places = {one: f"{fork.name}/{lifting.modules[one.file.name]}.py" for one in lifting.lifted}
    plan = replace(plan, findings=tuple(findings), outcome=outcome)
    return Made(files, plan, places, lifting.causes)
