"""The gate of `--native`: a rewritten file is kept only if its models compute what they did."""

import math
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from codemods.mmdet.imports import LEGACY, is_added
from codemods.to_3.carry.legacy_copies import with_legacy_parts
from codemods.to_3.native.choice import choose_native
from codemods.to_3.native.parts import Parts
from codemods.verify.compare.numbers import contested, unequal_losses, unmatched
from codemods.verify.compare.pair import close, show, some
from codemods.verify.stack import PROBES
from codemods.verify.tree import Tree
from codemods.verify.watchdog import Watchdog
from migrate.api import Context, resolved_configs, typed_dicts
from migrate.interpreter import CallFailed, Interpreter
from migrate.plan import Plan
from migrate.planner import Options, make_plan
from migrate.project import Proofs
from migrate.verify.copies import copy_project

Progress = Callable[[str], None]
GRADIENT_SHARE = 0.01
_SECONDS, _GIGABYTES = 300, 8
_BESIDE_THE_HEADS = ("backbone", "neck", "pretrained", "init_cfg")


def proven_plan(
    path: Path,
    options: Options,
    python: Interpreter,
    old_python: Interpreter,
    progress: Progress,
    old_project: Path | None = None,
) -> Plan:
    """`old_project` has the same configs, and is run in place of the project as it is now."""
    plan = make_plan(path, replace(options, native=Proofs()))
    workspace = Tree(plan.project.root).workspace
    context = Context(plan.project, workspace, plan.target, plan.stack, options.upstream, Proofs())
    witnesses = _witnesses(with_legacy_parts(context.scan))
    if not witnesses:
        return plan
    configs = sorted(
        {one for types in witnesses.values() for found in types.values() for one in found}
    )
    progress(f"Comparing the numbers of {some(configs)}")
    outcomes = compare(old_project or plan.project.root, plan, configs, python, old_python)
    passed, failed = {}, {}
    for file, types in witnesses.items():
        # A copy stands or falls with each file that uses it.
        if LEGACY not in file.split("/") and (why := next(_doubts(types, outcomes), None)):
            failed[file] = why
        elif ran := sorted(outcomes.same.intersection(chain(*types.values()))):
            passed[file] = f"the same losses, gradients and detections with {some(ran)}"
    return make_plan(path, replace(options, native=Proofs(passed, failed)))


class Outcomes:
    """By config."""

    def __init__(self) -> None:
        self.same: set[str] = set()
        self.different: dict[str, str] = {}
        self.unmeasured: dict[str, str] = {}


def _doubts(types: Mapping[str, list[str]], outcomes: Outcomes) -> Iterator[str]:
    for configs in types.values():
        yield from (
            f"with {one}, {outcomes.different[one]}" for one in configs if one in outcomes.different
        )
    for name, configs in types.items():
        if not configs:
            yield f"no config uses {name}, so nothing proves it"
        elif outcomes.same.isdisjoint(configs):
            yield f"nothing proves it: with {configs[0]}, {outcomes.unmeasured.get(configs[0])}"


def _witnesses(scan: Context) -> dict[str, dict[str, list[str]]]:
    """For each class of each rewritten file, a config for every way in which it is set up."""
    models: dict[str, tuple[str, set[str]]] = {}
    for path, config in sorted(
        resolved_configs(scan).items(), key=lambda one: (len(one[0]), one[0])
    ):
        if config.has("model.type") and config.has("data.train"):
            heads = {k: v for k, v in config["model"].items() if k not in _BESIDE_THE_HEADS}
            setup = [heads, config.get("train_cfg"), config.get("test_cfg")]
            models.setdefault(repr(setup), (path, {str(one["type"]) for one in typed_dicts(setup)}))
    parts = [part.own for part in Parts(scan)]
    found: dict[str, dict[str, list[str]]] = {}
    for own in filter(scan.fact(choose_native).converts, parts):
        names = {name for one in parts if one.descends_from(own) for name in one.registered}
        configs = [path for path, types in models.values() if names & types]
        found.setdefault(own.info.file.path, {})[own.info.name] = configs
    return found


def compare(
    old_root: Path, plan: Plan, configs: Iterable[str], python: Interpreter, old_python: Interpreter
) -> Outcomes:
    """Run the configs as they are and as the plan would leave them, in temporary copies."""
    outcomes = Outcomes()
    with tempfile.TemporaryDirectory(prefix="migrate-proof-") as name:
        scratch = Path(name).resolve()
        files = {config: str(scratch / f"{number}.pth") for number, config in enumerate(configs)}
        old = _measure(
            old_root, copy_project(old_root, scratch / "old", {}), old_python, files, True
        )
        for config, result in old.items():
            if why := _unusable(result):
                outcomes.unmeasured[config] = why
                del files[config]
        changes = {edit.path: edit.new for edit in plan.edits}
        copy = copy_project(plan.project.root, scratch / "new", changes)
        for config, result in _measure(plan.project.root, copy, python, files, False).items():
            if "error" in result:
                outcomes.different[config] = f"it stops with {_error(result)}"
            elif difference := next(_differences(old[config]["value"], result["value"]), None):
                outcomes.different[config] = difference
            else:
                outcomes.same.add(config)
    return outcomes


def _measure(
    root: Path, copy: Path, python: Interpreter, files: dict[str, str], is_old: bool
) -> dict[str, Any]:
    tree = Tree(copy)
    modules = [name for name in tree.registering_modules if not is_added(tree.library[name])]
    request = {"project": str(root), "old": is_old, "configs": files, "modules": modules}
    request |= {"limit": _SECONDS, "memory": _GIGABYTES}
    try:
        return python.call(
            PROBES / "proving.py",
            request,
            limit=_SECONDS * (len(files) + 1),
            cwd=copy,
            import_paths=tree.import_paths,
            watch=Watchdog(_GIGABYTES * 10**9, _SECONDS).look,
        )
    except CallFailed as error:
        return {config: {"error": str(error).strip().splitlines()[-1]} for config in files}


def _error(result: dict[str, Any]) -> str:
    return result["error"] + (f" ({result['place']})" if result.get("place") else "")


def _unusable(old: dict[str, Any]) -> str | None:
    if "error" in old:
        return f"the old code stops with {_error(old)}"
    if not all(map(math.isfinite, old["value"]["losses"].values())):
        return "the old losses are not finite with random weights"
    return (
        None
        if any(contested(one, one)[0] for one in old["value"]["detections"])
        else "the old code detects nothing with random weights"
    )


def _differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    before, after = old["parameters"], new["parameters"]
    if names := [name for name in {**before, **after} if before.get(name) != after.get(name)]:
        yield f"it has other parameters: {some(names)}"
    # 3.x's detectors put this before the losses of an RPN that do not say whose they are.
    before, after = (
        {k.removeprefix("rpn_"): v for k, v in one["losses"].items()} for one in (old, new)
    )
    for key in unequal_losses(before, after):
        yield f"{key} is {show(after.get(key))}, and was {show(before.get(key))}"
    before, after = old["gradients"], new["gradients"]
    floor = 1e-5 * max(before.values(), default=0)
    for name in reversed({**before, **after}):
        if not close(before.get(name, 0), after.get(name, 0), GRADIENT_SHARE, floor):
            was, now = show(before.get(name)), show(after.get(name))
            yield f"the gradient of {name} has the norm {now}, and had {was}"
    for these, those in map(contested, old["detections"], new["detections"]):
        gone, added = unmatched(these, those), unmatched(those, these)
        if gone or added:
            yield f"{len(gone)} of {len(these)} detections are gone, and {len(added)} are new"
