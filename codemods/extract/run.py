"""One extraction. The fork is only read; all the work happens in temporary copies."""

import shlex
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from codemods.extract.choosing import Chosen, choose_configs
from codemods.extract.definitions import Definition, Definitions
from codemods.extract.difference import differences, lost_edits
from codemods.extract.lifting import Lifting
from codemods.extract.packaging import Files, moved, package_name, surroundings
from codemods.extract.settings import UseBridge, UsePlugin
from codemods.mmdet.imports import CARRIED
from codemods.mmdet.release import Release
from codemods.shared.support import add_support
from codemods.to_3.carry.carried_parts import carried_parts
from codemods.to_3.carry.needed_modules import NeededModules
from codemods.to_3.carry.reasons import Side
from codemods.verify.proof import proven_plan
from codemods.verify.tree import Tree
from migrate.api import Codemod, Context, Origin, Project, PythonFile, Safety, Shape, run_codemods
from migrate.errors import UnreadableFile, UsageError
from migrate.extraction import Extraction, Request
from migrate.plan import Advice, FileEdit, Finding, Plan
from migrate.planner import make_plan, without_collecting_cycles
from migrate.project import Proofs
from migrate.scan.root import locate
from migrate.state import STATE_FILE, State
from migrate.verify.copies import apply_changes, copy_project
from migrate.workspace import Workspace
from migrate.workspace.files import list_files

_SUPPORT = "mmdet_compat"
_BUILDERS = ("mmdet.models.build_detector", "mmdet.datasets.builder.build_dataset")


@dataclass(frozen=True)
class _Made:
    files: Files
    plan: Plan
    """That of the last upgrade, with the findings that are about these files."""
    places: Mapping[Definition, str]
    causes: Mapping[Definition, Definition]


@without_collecting_cycles()
def extract(request: Request, progress: Callable[[str], None]) -> Extraction:
    root, scope = locate(request.fork)
    tree = Tree(root)
    project = replace(tree.project, origin=request.options.origin or tree.project.origin)
    if scope or project.shape is not Shape.FORK or project.package != "mmdet":
        raise UsageError(f"{request.fork} is not the top folder of a fork with its own mmdet/")
    if project.reached > 2:
        raise UsageError(
            f"{root} is on mmdet 3 already; extract from the commit before its upgrade"
        )
    if request.out.is_relative_to(root):
        raise UsageError(f"{request.out} is inside the fork, which is not to be touched")
    scan = Context(project, tree.workspace, 3, request.options.stack or "official").scan
    given = list(dict.fromkeys(map(tree.relative_config, request.configs)))
    with tempfile.TemporaryDirectory(prefix="migrate-extract-") as name:
        work = _Work(request, scan, Path(name).resolve(), progress)
        chosen = choose_configs(scan, work.definitions, given)
        made = work.as_plugin(chosen)
        if isinstance(made, str):
            made = work.as_renamed_fork(chosen, made)
    found = list(differences(scan, work.definitions, made.places, made.causes))
    first = next(iter(chosen.configs))
    code = [
        PythonFile(path, text.decode(), "")
        for path, text in made.files.items()
        if path.startswith(f"{work.name}/") and path.endswith(".py")
    ]
    files = made.files | surroundings(scan, work.name, scan.stack, first, code)
    plan = replace(
        made.plan,
        project=replace(project, root=request.out),
        edits=tuple(
            FileEdit(path, None, files[path], (), path in chosen.files) for path in sorted(files)
        ),
        findings=(*made.plan.findings, *work.findings(made), *lost_edits(scan, found, first)),
        advice=(*made.plan.advice, _next_steps(request, root)),
    )
    lines = sum(len(one.lines) for one in code)
    return Extraction(
        root, work.name, plan, tuple(found), tuple(chosen.configs), chosen.others, lines
    )


def _next_steps(request: Request, fork: Path) -> Advice:
    out, old = shlex.quote(str(request.out)), shlex.quote(str(fork))
    verify = f"migrate verify {out} --old-project {old} --python NEW --old-python OLD"
    return Advice(
        "Install the plugin beside mmdet 3, and compare it with the fork.",
        (f"pip install -e {out}", verify),
    )


class _Work:
    def __init__(
        self, request: Request, scan: Context, scratch: Path, progress: Callable[[str], None]
    ) -> None:
        self.request, self.scan, self.scratch, self.progress = request, scan, scratch, progress
        self.name = package_name(request.out)
        self.options = replace(request.options, origin=scan.project.origin, stack=scan.stack)
        progress("Reading the fork")
        self.copy = copy_project(scan.project.root, scratch / "fork", {})
        self.first_hop = _applied(make_plan(self.copy, replace(self.options, target=2, stack=None)))
        self.definitions = Definitions(self._release(), scan)

    def _release(self) -> Release:
        workspace, folder = _workspace(self.copy), self.scan.project.package_path or ""
        texts = {path: workspace.text(path) for path in workspace.matching(f"{folder}/*.py")}
        sources = {
            "mmdet" + path.removeprefix(folder): text
            for path, text in texts.items()
            if text is not None
        }
        release = Release(str(self.scan.project.origin), sources)
        broken = [module for module in release.paths if not _parses(release, module)]
        gone = {release.paths[module] for module in broken}
        return (
            Release(release.version, {p: t for p, t in sources.items() if p not in gone})
            if gone
            else release
        )

    def findings(self, made: _Made) -> list[Finding]:
        """What the hop to 2 left open in code that has come along. Lines count in the fork."""
        said = {one.message for one in made.plan.findings}
        places = {
            self.definitions.original_path(one.file): place for one, place in made.places.items()
        }
        return [
            replace(
                one,
                path=places[one.path],
                line=1,
                message=f"{one.message} (in the fork, {one.path}:{one.old_line or 1})",
            )
            for one in self.first_hop.findings
            if one.safety is Safety.MANUAL and one.path in places and one.message not in said
        ]

    def as_plugin(self, chosen: Chosen) -> _Made | str:
        """Through a plugin of 2.x, which is then upgraded; or why that cannot be."""
        origin = self.scan.project.origin
        if origin.major < 2:
            return "3.3 has other labels and box arithmetic than 1.x"
        lifting = Lifting(self.definitions, chosen.types, self.name)
        root, rest = self.scratch / "plugin" / self.name, self.scratch / "rest"
        configs = {path: self.scan.read(path) or "" for path in chosen.files}
        state = State(origin, Shape.PLUGIN, None, 2)
        _write(root, lifting.sources() | configs | {STATE_FILE: state.dump()})
        _write(rest, lifting.rest() | {"mmdet/version.py": f"__version__ = '{origin}'\n"})
        project = Project(root, Shape.PLUGIN, origin, 2)
        context = _edited(project, UsePlugin(self.name, lifting.new_names))
        fresh = Context(project, _workspace(root), 3, self.scan.stack).scan
        reasons = [one for one in carried_parts(fresh).reasons if one.side is Side.DATA_OR_TRAINING]
        if reasons:
            return reasons[0].text
        options, request = replace(self.options, upstream=rest), self.request
        if request.python and request.old_python:
            pythons = request.python, request.old_python
            plan = proven_plan(root, options, *pythons, self.progress, self.copy)
        else:
            plan = make_plan(root, replace(options, native=Proofs() if request.native else None))
        _applied(plan)
        packages = {one: f"{self.name}.{one}" for one in (CARRIED, _SUPPORT)}
        files = moved(_read(root), packages, set(chosen.files))
        findings = [
            replace(one, path=f"{self.name}/{one.path}")
            if one.path.startswith(tuple(packages))
            else one
            for one in (*context.located_findings(), *plan.findings)
        ]
        outcome = plan.outcome.replace(f"{CARRIED}/", f"{self.name}/{CARRIED}/")
        places = {one: f"{self.name}/{lifting.modules[one.file.name]}.py" for one in lifting.lifted}
        return _Made(
            files, replace(plan, findings=tuple(findings), outcome=outcome), places, lifting.causes
        )

    def as_renamed_fork(self, chosen: Chosen, why: str) -> _Made:
        """The modules that the configs need, with the fork's edits in place, behind a bridge."""
        self.progress("Migrating the fork")
        plan = _applied(make_plan(self.copy, replace(self.options, skip=("unused-support",))))
        needed = NeededModules(self._release())
        needed.add_types(chosen.types)
        for name in _BUILDERS:
            needed.add_name(name)
        # Early code looks types up in a package, as in `getattr(ops, layer_type)`.
        for package in filter(needed.release.is_package, sorted(needed.modules)):
            for name in sorted(chosen.types):
                needed.add_name(f"{package}.{name}")
        sources = needed.sources() | {
            "mmdet/__init__.py": f"__version__ = '{needed.release.version}'\n"
        }
        files = moved(
            {path: text.encode() for path, text in sources.items()}, {"mmdet": self.name}, set()
        )
        root, workspace = self.scratch / "renamed" / self.name, _workspace(self.copy)
        _write(root, {path: workspace.text(path) or "" for path in chosen.files})
        apply_changes(root, dict(files))
        project = Project(root, Shape.FORK, self.scan.project.origin, 3, self.name)
        own = {
            name
            for one in self.definitions.all.values()
            if one.origin is not Origin.STOCK
            for name in one.types
        }
        context = _edited(project, _AddBridge(), UseBridge(f"{self.name}.compat.fork_bridge", own))
        files = moved(_read(root), {CARRIED: self.name}, set())
        files[STATE_FILE] = State(project.origin, Shape.PLUGIN, None, 3, plan.stack).dump().encode()
        folder = self.scan.project.package_path or ""
        findings = [
            replace(one, path=self.name + one.path.removeprefix(folder))
            if one.path.startswith(f"{folder}/")
            else one
            for one in plan.findings
        ]
        findings = [one for one in (*findings, *context.located_findings()) if one.path in files]
        outcome = (
            f"The fork's model and data code under another name, because {why}. "
            "Stock mmdet 3.3's runner, hooks and scripts drive it through a bridge."
        )
        places = {
            one: self.name + one.file.path.removeprefix("mmdet")
            for one in self.definitions.all.values()
            if one.file.name in needed.modules
        }
        return _Made(
            files, replace(plan, findings=tuple(findings), outcome=outcome, advice=()), places, {}
        )


class _AddBridge(Codemod):
    id = "extract"
    version = "3.0"

    def run(self, context: Context) -> None:
        add_support(context, "fork_bridge")


def _parses(release: Release, module: str) -> bool:
    try:
        return bool(release.file(module))
    except UnreadableFile:
        return False


def _workspace(root: Path) -> Workspace:
    return Workspace(root, list_files(root))


def _write(root: Path, texts: Mapping[str, str]) -> None:
    root.mkdir(parents=True)
    apply_changes(root, {path: text.encode() for path, text in texts.items()})


def _read(root: Path) -> Files:
    paths = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def _applied(plan: Plan) -> Plan:
    apply_changes(plan.project.root, {edit.path: edit.new for edit in plan.edits})
    return plan


def _edited(project: Project, *codemods: Codemod) -> Context:
    context = Context(project, _workspace(project.root), max(project.reached, 2), "official")
    run_codemods(codemods, context)
    apply_changes(project.root, {edit.path: edit.new for edit in context.workspace.edits()})
    return context
