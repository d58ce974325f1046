"""Running a codemod's examples as tests."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from textwrap import dedent

from packaging.version import Version

from migrate.codemod import Codemod, Example
from migrate.context import Context
from migrate.project import Project, Proofs, Shape
from migrate.schedule import hop_of, run_codemods
from migrate.versions import series
from migrate.workspace import Workspace
from migrate.workspace.files import list_files


def example_text(text: str) -> str:
    return dedent(text).lstrip("\n")


def check_example(codemod: Codemod, example: Example) -> None:
    """Raise AssertionError unless the example holds and a second run changes nothing."""
    given = {**example.given, example.path: example.before}
    expected = {**given, **example.then, example.path: example.after or example.before}
    first = run_on(codemod, example, {path: example_text(text) for path, text in given.items()})
    findings = first.located_findings()
    _require(not first.record.failed, f"the codemod failed: {findings}")
    for path, text in expected.items():
        result = first.read(path)
        wanted = None if text is None else example_text(text)
        _require(result == wanted, f"{path} became:\n{result}\nand not:\n{text}")
    safeties = tuple(finding.safety for finding in findings)
    _require(safeties == example.findings, f"the findings are {findings}")
    advice = first.record.advice
    _require(example.advises in (None, bool(advice)), f"the advice is {advice}")

    second = run_on(codemod, example, {path: first.read(path) or "" for path in first.paths})
    changed = {path: second.read(path) for path in second.workspace.changed()}
    _require(not second.record.failed, f"a second run failed: {second.located_findings()}")
    _require(not changed or not codemod.reruns, f"a second run changed {changed}")


def run_on(codemod: Codemod, example: Example, files: Mapping[str, str]) -> Context:
    hop = example.target or hop_of(codemod)
    origin = Version(example.origin or ("1.1" if hop == 2 else "2.28"))
    shape = example.shape or (Shape.FORK if Shape.FORK in codemod.shapes else codemod.shapes[0])
    package = "mmdet" if shape is Shape.FORK else None
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for path, text in {**({"mmdet/__init__.py": ""} if package else {}), **files}.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text, encoding="utf-8")
        project = Project(root, shape, origin, series(origin), package)
        workspace, native = Workspace(root, list_files(root)), Proofs() if example.native else None
        context = Context(project, workspace, hop, example.stack, native=native)
        for path in context.paths:
            context.read(path)  # the folder is gone when the caller looks
        run_codemods([codemod], context)
    return context


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)
