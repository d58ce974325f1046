"""One verification, from the options to the checks."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from codemods.verify.choose import Choice, choose_configs
from codemods.verify.compare.config import check_config
from codemods.verify.compare.project import check_project
from codemods.verify.converting import with_converted_weights
from codemods.verify.kernels import build_kernels, check_replacements
from codemods.verify.measure import Bench, Job, Measured, Side
from codemods.verify.second_look import settle_ties
from codemods.verify.stack import Stack, check_versions
from codemods.verify.tree import Tree
from migrate.errors import MigrateError, UsageError
from migrate.planner import Options, make_plan, without_collecting_cycles
from migrate.project import is_within
from migrate.scan.root import locate
from migrate.verify.checks import Check, Request, Verification, not_checked
from migrate.verify.copies import apply_changes, copy_project
from migrate.verify.history import Past, find_past
from migrate.versions import parse_version, series


@without_collecting_cycles()
def verify(request: Request, progress: Callable[[str], None]) -> Verification:
    root, scope = locate(request.path)
    tree = Tree(root)
    before, past = tree, None
    if request.old_project:
        before, past = Tree(locate(request.old_project)[0]), Past(str(request.old_project), {})
    elif request.old_python:
        past = find_past(root, tree.state, request.old_revision)
    choice = _choose(request, tree, scope)
    stack = Stack.survey(request.python)
    old_stack = Stack.survey(request.old_python) if request.old_python else None
    loaded = choice.configs if request.configs else [c for c in tree.configs if is_within(c, scope)]
    result = Verification(root, str(stack))

    with tempfile.TemporaryDirectory(prefix="migrate-verify-") as name:
        scratch = Path(name).resolve()
        if scratch.is_relative_to(root) or scratch.is_relative_to(before.root):
            raise UsageError(f"the temporary folder {scratch} is inside the project; set TMPDIR")
        bench = Bench(root, scratch, request)
        old = None
        if past and old_stack:
            result.old = f"{old_stack}, from {past.source}"
            progress(f"Running the old project: {', '.join(choice.configs)}")
            there = replace(bench, project=before.root)
            old = _measure_old(there, before, past, old_stack, choice.configs, loaded, result.notes)
            result.compared = old.furthest > 0
        side = Side(Tree(copy_project(root, scratch / "new", {}), tree), stack, is_old=False)
        kernels = build_kernels(bench, side, progress)
        kernels += check_replacements(bench, side, past if before is tree else None, progress)
        progress(f"Running the migrated project: {', '.join(choice.configs)}")
        jobs = [Job(config, old.configs[config] if old else None) for config in choice.configs]
        new = bench.measure(side, jobs, loaded)
        if old_stack and "mmdet" in old_stack.versions and not before.project.package_path:
            release = parse_version(old_stack.versions["mmdet"])
            new = with_converted_weights(bench, side, jobs, new, release)

        result.checks.append(Check(None, "versions", check_versions(stack, tree)))
        result.checks += check_project(tree, loaded, old, new) + kernels
        if choice.uncovered:
            why = f"no chosen config uses {', '.join(choice.uncovered)}; name more with --config"
            result.checks.append(Check(None, "other classes", not_checked(why)))
        for config in choice.configs:
            checks = check_config(tree, config, old, new)
            result.checks += settle_ties(bench, tree, old, side, config, checks) if old else checks
    return result


def _choose(request: Request, tree: Tree, scope: str) -> Choice:
    if request.configs:
        return Choice(list(dict.fromkeys(map(tree.relative_config, request.configs))), [])
    choice = choose_configs(tree, scope)
    if not choice.configs:
        raise UsageError(f"found no config with a model and data in {tree.root / scope}")
    return choice


def _measure_old(
    bench: Bench,
    tree: Tree,
    past: Past,
    stack: Stack,
    configs: list[str],
    loaded: list[str],
    notes: list[str],
) -> Measured:
    """The project as it was if this stack can run it, and otherwise its `--to 2` form."""
    copy = copy_project(tree.root, bench.scratch / "old", past.changes)
    then, jobs = Tree(copy, tree), [Job(config) for config in configs]
    origin, original = tree.project.origin, None
    why = f"mmdet {origin} cannot run on this old interpreter"
    if series(origin) != 1 or stack.series != 2 or then.state:
        build_kernels(bench, side := Side(then, stack, is_old=True))
        original = bench.measure(side, jobs, loaded)
        step = original.configs[configs[0]].get("steps") or {}
        is_on_3 = then.state and then.state.reached > 2
        if original.furthest == 2 or step.get("too_large") or stack.series != 2 or is_on_3:
            return original
        problem = original.why_not_started(configs[0]) or step.get("error")
        why = f"The original does not train on the old interpreter ({problem})"
    try:
        edits = make_plan(copy, Options(target=2, origin=origin)).edits
    except MigrateError:
        edits = ()
    if original and not edits:
        return original
    apply_changes(copy, {edit.path: edit.new for edit in edits})
    build_kernels(bench, side := Side(Tree(copy, then), stack, is_old=True))
    mended = bench.measure(side, jobs, loaded)
    if original and original.furthest >= max(mended.furthest, 1):
        return original
    if mended.furthest:
        notes.append(f"{why}, so the old side is the project's `--to 2` form.")
        notes.append("A fault that `--to 2` itself made is on both sides, and cannot show here.")
    return mended
