"""Which codemods run, on what, and in which order. It is settled before the first edit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from migrate.codemod import Codemod
from migrate.config import ConfigCodemod, run_config_codemods
from migrate.context import MAX_ROUNDS, Context
from migrate.project import Project
from migrate.scan.recogniser import toolbox_part
from migrate.source.notebook import CELLS_SUFFIX
from migrate.source.wrapping import wrap_new_lines
from migrate.versions import parse_version


@dataclass(frozen=True)
class Phase:
    name: str
    codemods: tuple[type[Codemod], ...]


@dataclass(frozen=True)
class Stage:
    """Phases that run on one view of the project: all of it, or a folder that counts as a fork."""

    project: Project
    phases: tuple[Phase, ...]


@dataclass(frozen=True)
class Route:
    hops: Mapping[int, Sequence[Stage]]
    """The project of a hop's last stage is what the project has become."""
    check: Phase
    """Reads the result, and edits nothing."""
    built_in: frozenset[str]
    """Other ids come from other packages, and run at the end of their hop."""


@dataclass(frozen=True)
class Step:
    """One codemod; or neighbouring config codemods, so that each config is edited once."""

    project: Project
    codemods: tuple[Codemod, ...]


@dataclass(frozen=True)
class Schedule:
    steps: tuple[Step, ...]
    checks: tuple[Step, ...]
    is_partial: bool
    """`--only` or `--skip` keeps a codemod from running that is due to edit."""
    result: Project

    @property
    def codemods(self) -> list[Codemod]:
        return [codemod for step in self.steps for codemod in step.codemods]


def make_schedule(
    scan: Context, installed: Sequence[Codemod], chosen: set[str], wanted: set[str]
) -> Schedule:
    """`chosen` are the ids that run now, `wanted` those of a full run."""
    route: Route = toolbox_part("route")(scan, chosen)
    result = route.hops[scan.target][-1].project
    listed: list[tuple[Project, Codemod]] = []
    for hop, stages in route.hops.items():
        for stage in stages:
            listed += [(stage.project, one()) for phase in stage.phases for one in phase.codemods]
        added = (one for one in installed if hop_of(one) == hop and one.id not in route.built_in)
        listed += [(stages[-1].project, one) for one in added]
    checks = [(result, one()) for one in route.check.codemods]

    def steps(codemods: list[tuple[Project, Codemod]], ids: set[str]) -> tuple[Step, ...]:
        due = (pair for pair in codemods if is_due(pair[1], pair[0], scan.target))
        return _in_steps(pair for pair in due if pair[1].id in ids)

    is_partial = bool(steps(listed, wanted - chosen))
    return Schedule(steps(listed, chosen), steps(checks, chosen), is_partial, result)


def hop_of(codemod: Codemod) -> int:
    return max(parse_version(codemod.version).major, 2)


def is_due(codemod: Codemod, project: Project, target: int) -> bool:
    """Whether its version lies in (origin, target], and it takes this shape of project."""
    in_range = parse_version(codemod.version) > project.origin and hop_of(codemod) <= target
    return in_range and project.shape in codemod.shapes


def _in_steps(codemods: Iterable[tuple[Project, Codemod]]) -> tuple[Step, ...]:
    def key(pair: tuple[Project, Codemod]) -> tuple[Project, object]:
        project, one = pair
        return project, (hop_of(one), one.reruns) if isinstance(one, ConfigCodemod) else one

    groups = groupby(codemods, key)
    return tuple(Step(project, tuple(one for _, one in group)) for (project, _), group in groups)


def run_step(codemods: Sequence[Codemod], context: Context) -> None:
    context.record.step_facts.clear()
    with context.acting_as(codemods[0]), context.guarding(context.project.scope or "."):
        if configs := [codemod for codemod in codemods if isinstance(codemod, ConfigCodemod)]:
            run_config_codemods(configs, context)
        else:
            codemods[0].run(context)


def wrap_edited_lines(codemod: Codemod, context: Context) -> None:
    """Break the lines that a step made too long, as a part of that step."""
    for path, before in context.record.unwrapped.items():
        is_code = not (context.is_config(path) or path.endswith(CELLS_SUFFIX))
        file = context.python(path) if is_code else None
        with context.acting_as(codemod), context.guarding(path):
            for _ in range(MAX_ROUNDS):
                if not (file and wrap_new_lines(file, before)):
                    break
                file = file.finish()[0]
                context.write(path, file.text)
                context.modules.remember(file)
    context.record.unwrapped.clear()


def run_codemods(codemods: Sequence[Codemod], context: Context) -> None:
    """Run these codemods in order, whatever their versions and shapes."""
    for step in _in_steps((context.project, codemod) for codemod in codemods):
        run_step(step.codemods, context)
