"""One extraction. The fork is only read; all the work happens in temporary copies."""

import shlex
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.util import decode_source
from pathlib import Path

from codemods.extract.as_plugin import as_plugin
from codemods.extract.as_renamed_fork import as_renamed_fork
from codemods.extract.choosing import choose_configs
from codemods.extract.difference import differences, lost_edits
from codemods.extract.fork import Fork, Made
from codemods.extract.packaging import surroundings
from codemods.extract.steps import own_steps
from codemods.verify.tree import Tree
from migrate.api import Context, PythonFile, Safety, Shape
from migrate.errors import UsageError
from migrate.extraction import Extraction, Request
from migrate.plan import Advice, FileEdit, Finding
from migrate.planner import without_collecting_cycles
from migrate.scan.root import locate

_KERNEL_LOADER = "mmdet.compat.kernels"


@without_collecting_cycles()
def extract(request: Request, progress: Callable[[str], None]) -> Extraction:
    tree, scan = _read(request)
    given = list(dict.fromkeys(map(tree.relative_config, request.configs)))
    progress("Reading the fork")
    with tempfile.TemporaryDirectory(prefix="migrate-extract-") as name:
        fork = Fork(request, scan, Path(name).resolve(), progress)
        chosen = choose_configs(scan, fork.definitions, given)
        made = as_plugin(fork, chosen)
        if isinstance(made, str):
            made = as_renamed_fork(fork, chosen, made)

    found = list(differences(scan, fork.definitions, made.places, made.causes))
    first = next(iter(chosen.configs))
    paths = (one for one in made.files if one.startswith(f"{fork.name}/") and one.endswith(".py"))
    code = [PythonFile(path, decode_source(made.files[path]), "") for path in paths]
    files = made.files | surroundings(scan, fork.name, first, code)
    edits = (FileEdit(path, None, files[path], (), path in chosen.files) for path in sorted(files))
    plan = replace(
        made.plan,
        project=replace(scan.project, root=request.out),
        edits=tuple(edits),
        findings=(*made.plan.findings, *_left_open(fork, made), *lost_edits(scan, found, first)),
        advice=(*made.plan.advice, _next_steps(request.out, tree.root)),
        failed=made.plan.failed or fork.first_hop.failed,
    )
    lines, configs = sum(len(one.lines) for one in code), tuple(chosen.configs)
    return Extraction(tree.root, fork.name, plan, tuple(found), configs, chosen.others, lines)


def _read(request: Request) -> tuple[Tree, Context]:
    root, scope = locate(request.fork)
    tree = Tree(root)
    project = replace(tree.project, origin=request.options.origin or tree.project.origin)
    if scope or project.shape is not Shape.FORK or project.package != "mmdet":
        raise UsageError(f"{request.fork} is not the top folder of a fork with its own mmdet/")
    if project.reached > 2:
        raise UsageError(f"{root} is on mmdet 3 already; extract from a commit before that")
    if request.out.is_relative_to(root):
        raise UsageError(f"{request.out} is inside the fork, which is not to be touched")
    return tree, Context(project, tree.workspace, 3, request.options.stack or "official").scan


def _left_open(fork: Fork, made: Made) -> Iterator[Finding]:
    """What the hop to 2 could not do in code that has come along."""
    said = {one.message for one in made.plan.findings}
    places = {fork.definitions.original_path(one.file): path for one, path in made.places.items()}
    for one in fork.first_hop.findings:
        if one.safety is Safety.MANUAL and one.path in places and one.message not in said:
            message = f"{one.message} (in the fork, {one.path}:{one.old_line or 1})"
            yield replace(one, path=places[one.path], line=1, message=message)
    for one_class, name in own_steps(fork.definitions, made.places):
        message = f"the fork's own {one_class.name}.{name} is never called by mmengine's runner"
        fix = "move its work into the losses or into a hook"
        yield Finding("extract", Safety.MANUAL, made.places[one_class], 1, message, fix)
    for path in {path for one, path in made.places.items() if one.file.name == _KERNEL_LOADER}:
        message = "this loads compiled kernels, whose sources stay in the fork"
        fix = "if a config calls one, copy its sources and its part of setup.py"
        yield Finding("extract", Safety.MANUAL, path, 1, message, fix)


def _next_steps(out: Path, fork: Path) -> Advice:
    new, old = shlex.quote(str(out)), shlex.quote(str(fork))
    verify = f"migrate verify {new} --old-project {old} --python NEW --old-python OLD"
    text = "Install the plugin beside mmdet 3, and compare it with the fork."
    return Advice(text, (f"pip install -e {new}", verify))
