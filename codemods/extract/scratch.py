"""Projects in temporary folders."""

import io
import tokenize
from collections.abc import Mapping
from pathlib import Path

from migrate.api import Codemod, Context, Project, run_codemods
from migrate.plan import Finding, Plan
from migrate.verify.copies import apply_changes
from migrate.workspace import Workspace
from migrate.workspace.files import list_files

Files = dict[str, bytes]


def encoded(text: str) -> bytes:
    """As its coding line says."""
    return text.encode(tokenize.detect_encoding(io.BytesIO(text.encode()).readline)[0])


def workspace(root: Path) -> Workspace:
    return Workspace(root, list_files(root))


def write(root: Path, texts: Mapping[str, str]) -> None:
    root.mkdir(parents=True)
    apply_changes(root, {path: encoded(text) for path, text in texts.items()})


def read(root: Path) -> Files:
    paths = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def applied(plan: Plan) -> Plan:
    apply_changes(plan.project.root, {edit.path: edit.new for edit in plan.edits})
    return plan


def edit(project: Project, *codemods: Codemod) -> list[Finding]:
    context = Context(project, workspace(project.root), project.reached, "official")
    run_codemods(codemods, context)
    apply_changes(project.root, {one.path: one.new for one in context.workspace.edits()})
    return context.located_findings()
