"""The one way through: scan, route, codemods phase by phase, leftover check, plan."""

import atexit
import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from migrate.codemod import Codemod
from migrate.config import review_configs
from migrate.config.schedules import changed_schedules
from migrate.context import ENGINE, Context, Record
from migrate.errors import UsageError
from migrate.partial import report_late_codemods, take_back
from migrate.plan import Finding, Plan, Reason, Safety
from migrate.project import Proofs
from migrate.registry import find_codemod, load_codemods
from migrate.scan.origin import Origin, definitions, fingerprint
from migrate.scan.outside import OutsideImport, take_in_imported
from migrate.scan.recogniser import recogniser
from migrate.scan.root import locate
from migrate.scan.settings import read_settings
from migrate.schedule import Schedule, hop_of, make_schedule, run_step, wrap_edited_lines
from migrate.state import STATE_FILE, PartialRun, State, read_state
from migrate.versions import HOPS
from migrate.workspace import Workspace, notebooks
from migrate.workspace.files import list_files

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
    """A folder with the sources of the old release, in place of a download."""
    native: Proofs | None = None
    """Rewrite what would otherwise be carried."""

    def as_flags(self) -> tuple[str, ...]:
        pairs = [("--to", self.target), ("--from", self.origin), ("--stack", self.stack)]
        pairs += [*(("--only", one) for one in self.only), *(("--skip", one) for one in self.skip)]
        given = (pair for pair in (*pairs, ("--upstream", self.upstream)) if pair[1])
        flags = tuple(str(word) for pair in given for word in pair)
        return (*flags, "--native") if self.native else flags


@contextmanager
def without_collecting_cycles() -> Iterator[None]:
    """Planning keeps millions of syntax nodes alive; scanning them is a third of its time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        # Make them old, or the first allocation walks them all; and do not walk them at exit.
        gc.freeze()
        gc.unfreeze()
        atexit.register(gc.freeze)
        gc.enable()


@without_collecting_cycles()
def make_plan(path: Path, options: Options, progress: Progress = lambda *_: None) -> Plan:
    root, scope = locate(path)
    settings = read_settings(root)
    target = options.target or settings.target
    installed = check_codemod_names(replace(options, skip=(*options.skip, *settings.skip)))
    # What the project always skips does not keep it from having arrived.
    wanted = {one.id for one in installed}.difference(settings.skip).union(options.only)
    chosen = wanted.intersection(options.only or wanted).difference(options.skip)

    progress("reading the project", 0, 1)
    workspace = Workspace(root, list_files(root, scope, settings.exclude))
    recogniser().leave_out_other_toolboxes(workspace, scope)
    outside = take_in_imported(workspace, settings.exclude)
    stored = read_state(workspace)
    if continued := take_back(workspace, scope, target):
        chosen.update(continued.codemods)
    opener = next((one for one in installed if one.id == notebooks.CODEMOD in chosen), None)
    opened = notebooks.open_notebooks(workspace, *getattr(opener, "triggers", ()))
    record = Record()
    while True:
        context, state = _scan(workspace, scope, replace(options, target=target), stored)
        context.record = record
        schedule = make_schedule(context.scan, installed, chosen, wanted)
        if _run(schedule, context, state, progress):
            break
    if state.partial:
        report_late_codemods(context, state.partial, {one.id for one in schedule.codemods})

    progress("checking the result", len(schedule.steps), len(schedule.steps) + 1)
    config_changes = review_configs(context)
    for step in schedule.checks:
        run_step(step.codemods, context)
    checks = {one.id for step in schedule.checks for one in step.codemods}
    _report_unreadable(context)
    _report_outside(context, outside)
    if workspace.changed():
        workspace.step += 1
        context.write(STATE_FILE, _state_after(schedule, context, state).dump())
    schedules = tuple(changed_schedules(context))
    findings = notebooks.close_notebooks(workspace, opened, context.located_findings(checks))
    edits = tuple(replace(e, is_config=context.is_config(e.path)) for e in workspace.edits())
    unedited = {one.path for one in findings}.difference(edit.path for edit in edits)
    named = {name for edit in edits for name in edit.codemods}
    named.update(one.codemod for one in findings)
    named.update(one.codemod for one in config_changes)
    return Plan(
        project=context.scan.project,
        target=target,
        stack=context.stack,
        outcome=record.outcome,
        edits=edits,
        findings=tuple(findings),
        config_changes=tuple(config_changes),
        schedules=schedules,
        advice=tuple(dict.fromkeys(record.advice)),
        not_entered=workspace.not_entered,
        read_hashes=workspace.read_hashes(),
        failed=record.failed,
        reasons={one.id: _reason(one) for one in installed if one.id in named},
        quoted={path: text for path in unedited if (text := workspace.text_if_readable(path))},
        flags=options.as_flags(),
    )


def _reason(codemod: Codemod) -> Reason:
    why = codemod.description.removeprefix(codemod.summary).strip()
    return Reason(codemod.summary, why, codemod.safety, hop_of(codemod))


def check_codemod_names(options: Options) -> list[Codemod]:
    """The installed codemods, among which must be all that the options name."""
    installed = load_codemods()
    for name in (*options.only, *options.skip):
        find_codemod(installed, name)
    return installed


def _scan(
    workspace: Workspace, scope: str, options: Options, stored: State | None
) -> tuple[Context, State]:
    """`stored` is the state on disk: a run that was taken back still gave the release and stack."""
    assert options.target
    state = read_state(workspace)
    project = recogniser().detect(workspace, scope, state, options.origin)
    if stored and not options.origin and stored.origin != project.origin:
        project = recogniser().detect(workspace, scope, state, stored.origin)
    if project.reached > options.target:
        raise UsageError(f"the project is already on mmdet {project.reached}; it cannot go back")
    state = state or State(project.origin, project.shape, project.package_path, project.reached)
    stack = options.stack or (stored or state).stack
    context = Context(project, workspace, options.target, stack, options.upstream, options.native)
    return context, state


def _run(schedule: Schedule, context: Context, state: State, progress: Progress) -> bool:
    """False if a codemod has asked for a new scan and route, by `rescans` or by `reshape`."""
    rescanned = context.record.rescanned
    for done, step in enumerate(schedule.steps):
        first = step.codemods[0]
        progress(first.id, done, len(schedule.steps) + 1)
        view = context.view(step.project, hop_of(first))
        view.finished_parts = [] if first.reruns else state.parts_done_by(first.id)
        revision = context.workspace.revision
        context.workspace.step += 1
        run_step(step.codemods, view)
        wrap_edited_lines(first, view)
        if first.rescans and context.workspace.revision != revision and first.id not in rescanned:
            rescanned.add(first.id)
            return False
        if view.project.shape is not step.project.shape:
            context.write(STATE_FILE, state.after(view.project, None, context.stack, ()).dump())
            return False
    context.project = schedule.result
    return True


def _state_after(schedule: Schedule, context: Context, state: State) -> State:
    scope, target, ran = context.project.scope, context.target, schedule.codemods
    reached = None if scope or schedule.is_partial else target
    after = state.after(
        context.project, reached, context.stack, (c.id for c in ran if not c.reruns)
    )
    if after.reached < HOPS[-1]:
        after = replace(after, stock=tuple(sorted({*state.stock, *_edited_stock(context)})))
    if schedule.is_partial:
        ids = {one.id for one in ran}.union(state.partial.codemods if state.partial else ())
        after = replace(after, partial=PartialRun(tuple(sorted(ids)), scope, target))
    return after


def _edited_stock(context: Context) -> Iterator[str]:
    """A later run must still know these as upstream's."""
    for path in filter(context.scan.exists, context.workspace.changed()):
        is_code = path.endswith(".py") and not context.is_config(path)
        new, old = (context.python(path), context.scan.python(path)) if is_code else (None, None)
        if new and old:
            before = {fingerprint(node) for _, node in definitions(old.tree)}
            for name, node in definitions(new.tree):
                hashed = fingerprint(node)
                if hashed not in before and context.origin(path, name) is Origin.STOCK:
                    yield hashed


def _report_outside(context: Context, imports: list[OutsideImport]) -> None:
    changed = context.workspace.changed()
    for one in (one for one in imports if one.path in changed):
        message = f"it is outside the project, and is migrated because {one.importer} imports it"
        context.report(Safety.REVIEW, one.path, 1, message, "check the other code that uses it")
    left = [one for one in imports if one.why_left and context.selected(one.importer)]
    for one in {(one.importer, one.why_left): one for one in reversed(left)}.values():
        message = f"{one.path} is imported here, and is not migrated: {one.why_left}"
        fix = "run `migrate upgrade` on a folder that holds it too"
        finding = Finding(ENGINE, Safety.MANUAL, one.importer, one.line, message, fix)
        context.record.findings.append((finding, context.original(one.importer) or ""))


def _report_unreadable(context: Context) -> None:
    problems = {path: context.modules.problem(path) for path in context.code_paths()}
    for path, problem in (problems | context.workspace.unreadable).items():
        if problem and context.selected(path) and not path.endswith(".md"):
            fix = "mend the file and run again, or migrate it by hand"
            context.report(Safety.MANUAL, path, problem.line, f"not migrated: {problem}", fix)
