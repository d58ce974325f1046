"""Scan, then run the selected codemods hop by hop in memory, and return the plan."""

import atexit
import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from packaging.version import Version

from migrate.codemod import Codemod
from migrate.config import ConfigCodemod, review_configs, run_config_codemods
from migrate.config.schedules import changed_schedules
from migrate.context import Context
from migrate.errors import UsageError
from migrate.plan import Plan, Safety
from migrate.project.detect import detect
from migrate.project.files import list_files
from migrate.project.model import Project
from migrate.project.neighbours import leave_out_other_toolboxes
from migrate.project.root import locate
from migrate.project.settings import read_settings
from migrate.registry import find_codemod, hop_of, load_codemods
from migrate.store.state import STATE_FILE, State, read_state
from migrate.versions import parse_version
from migrate.workspace import Workspace

Progress = Callable[[str, int, int], None]
"""Told what is starting, how many steps are done, and how many there are."""


@dataclass(frozen=True)
class Options:
    target: int | None = None
    """By default the one in the project's settings, else the last."""
    origin: Version | None = None
    stack: str | None = None
    """By default the stack that the project was migrated to before, else `official`."""
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    upstream: Path | None = None
    """A folder with the mmdet 2.x sources to carry from, in place of a download."""


@contextmanager
def _without_collecting_cycles() -> Iterator[None]:
    """Planning keeps millions of syntax nodes alive; scanning them is a third of its time."""
    gc.disable()
    try:
        yield
    finally:
        # Make them old, or the first allocation walks them all; and do not walk them at exit.
        gc.freeze()
        gc.unfreeze()
        atexit.register(gc.freeze)
        gc.enable()


@_without_collecting_cycles()
def make_plan(path: Path, options: Options, progress: Progress = lambda *_: None) -> Plan:
    root, scope = locate(path)
    settings = read_settings(root)
    target = options.target or settings.target
    skip = (*options.skip, *(name for name in settings.skip if name not in options.only))
    options = replace(options, target=target, skip=skip)
    installed = check_codemod_names(options)
    progress("reading the project", 0, 1)
    workspace = Workspace(root, list_files(root, scope, settings.exclude))
    leave_out_other_toolboxes(workspace, scope)
    state = read_state(workspace)
    project = detect(workspace, scope, state, options.origin)
    if project.reached > target:
        raise UsageError(f"the project is already on mmdet {project.reached}; it cannot go back")
    state = state or State(project.origin, project.shape, project.package_path, project.reached)
    stack = options.stack or state.stack
    context = Context(project, workspace, target, stack)
    context.upstream = options.upstream

    due, chosen = _choose(installed, project, options)
    steps = _steps(chosen)
    for done, step in enumerate(steps):
        progress(step[0].id, done, len(steps) + 1)
        context.target = hop_of(step[0])
        context.last_hop = context.target == target
        context.finished_parts = [] if step[0].reruns else state.parts_done_by(step[0].id)
        run_step(step, context)
        if context.project.shape is not state.shape:
            shape, package_path = context.project.shape, context.project.package_path
            state = replace(state, shape=shape, package_path=package_path)
            due, chosen = _choose(installed, context.project, options)
            later = installed[installed.index(step[-1]) + 1 :]
            steps[done + 1 :] = _steps([codemod for codemod in chosen if codemod in later])
    context.target, context.last_hop, context.finished_parts = target, True, []

    progress("checking the configs", len(steps), len(steps) + 1)
    config_changes = review_configs(context)
    _report_unreadable(context)
    if workspace.changed():
        once = [codemod.id for codemod in chosen if not codemod.reruns]
        # What the project always skips does not keep it from having arrived.
        complete = not scope and all(one in chosen or one.id in settings.skip for one in due)
        after = state.after(project, target if complete else None, stack, once)
        context.write(STATE_FILE, after.dump())
    return Plan(
        project=project,
        target=target,
        stack=stack,
        outcome=context.record.outcome,
        edits=tuple(replace(e, is_config=context.is_config(e.path)) for e in workspace.edits()),
        findings=tuple(context.located_findings()),
        config_changes=tuple(config_changes),
        schedules=tuple(changed_schedules(context)),
        advice=tuple(dict.fromkeys(context.record.advice)),
        not_entered=workspace.not_entered,
        read_hashes=workspace.read_hashes(),
        failed=context.record.failed,
    )


def check_codemod_names(options: Options) -> list[Codemod]:
    """The installed codemods, among which must be all that the options name."""
    installed = load_codemods()
    for name in (*options.only, *options.skip):
        find_codemod(installed, name)
    return installed


def _choose(
    installed: list[Codemod], project: Project, options: Options
) -> tuple[list[Codemod], list[Codemod]]:
    """The codemods that are due, and those of them that the user has not left out."""
    assert options.target
    due = [codemod for codemod in installed if is_due(codemod, project, options.target)]
    return due, [c for c in due if c.id not in options.skip and c.id in (options.only or [c.id])]


def is_due(codemod: Codemod, project: Project, target: int) -> bool:
    """Whether its version lies in (origin, target], and it takes this shape of project."""
    in_range = parse_version(codemod.version) > project.origin and hop_of(codemod) <= target
    return in_range and project.shape in codemod.shapes


def run_step(step: Sequence[Codemod], context: Context) -> None:
    with context.acting_as(step[0]), context.guarding(context.project.scope or "."):
        if configs := [codemod for codemod in step if isinstance(codemod, ConfigCodemod)]:
            run_config_codemods(configs, context)
        else:
            step[0].run(context)


def run_codemods(codemods: Sequence[Codemod], context: Context) -> None:
    """Run these codemods in order, whatever their versions and shapes."""
    for step in _steps(codemods):
        run_step(step, context)


def _steps(codemods: Sequence[Codemod]) -> list[list[Codemod]]:
    """Neighbouring config codemods share a step, so that each config is edited once."""

    def key(codemod: Codemod) -> object:
        return (hop_of(codemod), codemod.reruns) if isinstance(codemod, ConfigCodemod) else codemod

    return [list(group) for _, group in groupby(codemods, key)]


def _report_unreadable(context: Context) -> None:
    problems = {path: context.modules.problem(path) for path in context.code_paths()}
    for path, problem in (problems | context.workspace.unreadable).items():
        if problem and context.selected(path) and not path.endswith(".md"):
            fix = "mend the file and run again, or migrate it by hand"
            context.report(Safety.MANUAL, path, problem.line, f"not migrated: {problem}", fix)
