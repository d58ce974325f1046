"""What a codemod sees of the project, and how it records edits and findings."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from migrate.errors import MigrateError, UnreadableFile
from migrate.plan import Advice, Finding, Safety
from migrate.project import Project, Proofs, Shape, is_within
from migrate.scan.classes import ClassIndex
from migrate.scan.code import Code
from migrate.scan.modules import Modules
from migrate.scan.origin import Origin, definitions, fingerprint
from migrate.scan.recogniser import recogniser
from migrate.silencing import is_silenced
from migrate.source.python import PythonFile
from migrate.source.text import line_after_edit
from migrate.state import read_state
from migrate.workspace import Workspace

ENGINE = "engine"
MAX_ROUNDS = 10
Fact = TypeVar("Fact")


class Author(Protocol):
    id: ClassVar[str]


@dataclass
class Record:
    """What a run has gathered besides edits; shared by every view of the context."""

    findings: list[tuple[Finding, str]] = field(default_factory=list)
    """Each with the text that its line counts in."""
    advice: list[Advice] = field(default_factory=list)
    facts: dict[Any, Any] = field(default_factory=dict)
    step_facts: dict[Any, Any] = field(default_factory=dict)
    unwrapped: dict[str, str] = field(default_factory=dict)
    """The files that `edit` has changed and whose lines may now be too long, as they were."""
    rescanned: set[str] = field(default_factory=set)
    outcome: str = ""
    failed: bool = False
    author: str = ENGINE


class Context:
    """Paths are relative to the project's root, with `/`. Texts have LF line endings."""

    def __init__(
        self,
        project: Project,
        workspace: Workspace,
        target: int,
        stack: str,
        upstream: Path | None = None,
        native: Proofs | None = None,
    ) -> None:
        self.project = project
        self.target = target
        """The series that the hop in progress leads to."""
        self.last_hop = True
        """For findings and advice only: a hop's edits must not depend on what follows it."""
        self.stack = stack
        self.upstream = upstream
        """The folder that `--upstream` names."""
        self.native = native
        """None unless `--native` was given."""
        self.workspace = workspace
        self.record = Record()
        self.finished_parts: list[str] = []
        self.scan: Context = copy.copy(self)
        """The project as this run found it, for reading. `scan.fact(learn)` never goes stale."""
        self.scan.scan, self.scan.record = self.scan, Record()
        self.scan.workspace = workspace.snapshot(frozen=True)
        self.scan.modules = Modules(self.scan.workspace)
        self.modules: Modules = Modules(workspace, self.scan.modules)
        self.scan._code = Code(self.scan.workspace, self.scan.modules)
        self._code: Code = Code(workspace, self.modules)

    @property
    def paths(self) -> list[str]:
        return self.workspace.paths

    def matching(self, *patterns: str) -> list[str]:
        """Paths that match a shell pattern, in which `*` also crosses folders."""
        return self.workspace.matching(*patterns)

    def selected(self, path: str) -> bool:
        """Whether the user asked for this file to be migrated; the others are there to be read."""
        path = self.workspace.holder(path)
        finished = any(is_within(path, part) for part in self.finished_parts)
        return is_within(path, self.project.scope) and not finished

    def exists(self, path: str) -> bool:
        return self.workspace.exists(path)

    def read(self, path: str) -> str | None:
        """The text with the edits so far; None if it is absent or unreadable (a finding then)."""
        return self.workspace.text(path)

    def original(self, path: str) -> str | None:
        return self.scan.read(path)

    def write(self, path: str, text: str) -> None:
        self.workspace.write(path, text, self.record.author)

    def delete(self, path: str) -> None:
        self.workspace.write(path, None, self.record.author)

    def is_config(self, path: str) -> bool:
        return self.modules.is_config(path)

    def code_paths(self, *words: str) -> list[str]:
        """Python files that are not configs and that mention one of `words`, if any are given."""
        return self._code.paths(words)

    def python(self, path: str) -> PythonFile | None:
        """The parsed file, for reading; None if it is absent or does not parse."""
        return self.modules.get(path)

    def original_python(self, path: str) -> PythonFile | None:
        """The file as it was before this run's edits, for reading."""
        return self.scan.python(path)

    def python_files(self, *words: str) -> list[PythonFile]:
        return [file for file in map(self.python, self.code_paths(*words)) if file]

    def edit(self, path: str, visit: Callable[[PythonFile], None]) -> None:
        """Make the edits that `visit` queues on the file: all of them, or none and a finding."""
        file = self.python(path)
        if file is None:
            return
        before = file
        with self.guarding(path):
            try:
                for _ in range(MAX_ROUNDS):
                    visit(file)
                    file, deferred = file.finish()
                    self.write(path, file.text)
                    self.modules.remember(file)
                    if file is not before:
                        self.record.unwrapped.setdefault(path, before.text)
                    if not deferred:
                        return
                raise RuntimeError("its edits keep overlapping")
            except Exception:
                file.discard()
                self.write(path, before.text)
                raise

    @property
    def classes(self) -> ClassIndex:
        return self._code.classes()

    def fact(self, learn: Callable[[Context], Fact]) -> Fact:
        """`learn(context)`, computed once a hop, from the text as it is when first asked.

        Prefer `scan.fact` or `once`, whose answers do not depend on who asks first.
        """
        key = learn, self.target, self.project
        if key not in self.record.facts:
            self.record.facts[key] = learn(self)
        return self.record.facts[key]

    def once(self, learn: Callable[[Context], Fact]) -> Fact:
        """`learn(context)` from the current text, kept until the running codemod has finished."""
        if learn not in self.record.step_facts:
            self.record.step_facts[learn] = learn(self)
        return self.record.step_facts[learn]

    def origin(self, path: str, name: str) -> Origin:
        """Whose `function`, `Class` or `Class.method` was, as found. Added files are stock."""
        if not self.scan.exists(path):
            return Origin.STOCK
        file = self.scan.python(path)
        nodes = [node for one, node in definitions(file.tree) if one == name] if file else []
        if not nodes:
            return Origin.OWN
        hashed = fingerprint(nodes[-1])
        if hashed in self.scan.fact(_edited_by_earlier_runs):
            return Origin.STOCK
        return recogniser().definition_origin(self.scan.project, name, hashed)

    def report(
        self, safety: Safety, path: str, where: int | ast.AST, message: str, fix: str = ""
    ) -> None:
        """Record a finding at a node or line of the file's current text."""
        line = where if isinstance(where, int) else getattr(where, "lineno", 1)
        finding = Finding(self.record.author, safety, path, line, message, fix)
        self.record.findings.append((finding, self.read(path) or ""))

    def advise(self, text: str, *commands: str) -> None:
        """Add a next step to the end of the report."""
        self.record.advice.append(Advice(text, commands))

    def describe_outcome(self, text: str) -> None:
        """Say in the summary what the project becomes; the last word counts."""
        self.record.outcome = text

    def view(self, project: Project, target: int | None = None) -> Context:
        """The same run seen as another project, e.g. to port a carried folder as a fork."""
        other = copy.copy(self)
        other.project, other.target = project, target or self.target
        other.last_hop = self.last_hop and other.target == self.target
        return other

    def reshape(self, shape: Shape, package_path: str | None) -> None:
        """Give the project another shape. After this codemod, it is scanned and routed anew."""
        self.project = replace(self.project, shape=shape, package_path=package_path)

    @contextmanager
    def acting_as(self, codemod: Author) -> Iterator[None]:
        previous, self.record.author = self.record.author, codemod.id
        try:
            yield
        finally:
            self.record.author = previous

    @contextmanager
    def guarding(self, path: str) -> Iterator[None]:
        """Turn a failure on one file into a finding, so that the other files still migrate."""
        fix = f"make the change by hand (see `migrate explain {self.record.author}`)"
        try:
            yield
        except UnreadableFile as error:
            self.report(Safety.MANUAL, path, error.line, f"left unchanged: {error}", fix)
        except MigrateError:
            raise
        except Exception as error:
            self.record.failed = True
            message = f"the codemod failed here ({type(error).__name__}: {error})"
            self.report(Safety.MANUAL, path, 1, message, f"report this as a bug, and {fix}")

    def located_findings(self, checks: Container[str] = ()) -> list[Finding]:
        """The findings without repeats, their lines carried over to the final and the old text.

        The codemods in `checks` keep silent about a line that another one has raised a doubt on.
        """
        located = set()
        for finding, text in sorted(self.record.findings, key=lambda pair: pair[0].path):
            new, old = self.read(finding.path), self.original(finding.path)
            line = line_after_edit(text, new or text, finding.line)
            if is_silenced(finding, text):
                continue
            old_line = None if old is None else line_after_edit(text, old, finding.line)
            located.add(replace(finding, line=line, old_line=old_line))
        doubts = (f for f in located if f.codemod not in checks and f.safety is not Safety.SAFE)
        named = {(one.path, one.line) for one in doubts}
        located -= {f for f in located if f.codemod in checks and (f.path, f.line) in named}
        return sorted(located, key=lambda one: (one.path, one.line, one.codemod, one.message))


def _edited_by_earlier_runs(scan: Context) -> frozenset[str]:
    state = read_state(scan.workspace)
    return frozenset(state.stock if state else ())
