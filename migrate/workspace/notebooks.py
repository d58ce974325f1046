"""Showing codemods a notebook as files beside it, and putting their edits back into its cells."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace

from migrate.errors import UnreadableFile
from migrate.plan import Finding, Safety
from migrate.source.notebook import SUFFIX, Notebook
from migrate.workspace import Workspace

CODEMOD = "notebooks"
"""Notebooks are opened if this codemod runs, and they mention one of its triggers."""


@dataclass(frozen=True)
class OpenNotebook:
    path: str
    notebook: Notebook
    written: dict[str, int]
    """The path under which each `%%writefile` cell is shown, with the cell's number."""

    @property
    def views(self) -> dict[str, str]:
        texts = {f"{self.path}.py": self.notebook.python, f"{self.path}.sh": self.notebook.shell}
        return texts | {path: self.notebook.files[cell][1] for path, cell in self.written.items()}


def open_notebooks(workspace: Workspace, *words: str) -> list[OpenNotebook]:
    """Open those that mention one of `words`."""
    opened = []
    for path in workspace.matching(f"*{SUFFIX}"):
        text = workspace.text(path) or ""
        if not any(word in text for word in words):
            continue
        try:
            if workspace.exists(f"{path}.py") or workspace.exists(f"{path}.sh"):
                raise UnreadableFile(f"{path}.py or {path}.sh is in the way; rename it")
            notebook = Notebook.read(text)
        except UnreadableFile as error:
            workspace.unreadable[path] = error
            continue
        if notebook.cells:
            opened.append(OpenNotebook(path, notebook, _written(workspace, path, notebook)))
            for view, text in opened[-1].views.items():
                workspace.show(view, text, holder=path)
    return opened


def _written(workspace: Workspace, path: str, notebook: Notebook) -> dict[str, int]:
    """A file stands where the cell would write it, so that it finds its bases and is found."""
    folder, found = posixpath.dirname(path), {}
    for number, (name, _) in notebook.files.items():
        target = posixpath.normpath(posixpath.join(folder, name))
        if target.startswith(("/", "../", "~")):
            target = posixpath.join(folder, posixpath.basename(name))
        while workspace.exists(target) or target in found:
            target = f"_cell{number}".join(posixpath.splitext(target))
        found[target] = number
    return found


def close_notebooks(
    workspace: Workspace, opened: list[OpenNotebook], findings: list[Finding]
) -> list[Finding]:
    """Write each notebook, and return the findings with those in its views moved to its cells."""
    result = [one for one in findings if workspace.holder(one.path) == one.path]
    workspace.step += 1
    for one in opened:
        texts = {view: workspace.text(view) or "" for view in one.views}
        authors = [author for view in texts for author in workspace.hide(view)]
        files = {cell: texts[view] for view, cell in one.written.items()}
        try:
            text = one.notebook.edited(texts[f"{one.path}.py"], texts[f"{one.path}.sh"], files)
        except UnreadableFile as error:
            message = f"not migrated: {error}"
            result.append(Finding(CODEMOD, Safety.MANUAL, one.path, 1, message, "do it by hand"))
            continue
        for author in authors:  # the workspace credits whoever changes the text
            workspace.write(one.path, one.notebook.text, author)
            workspace.write(one.path, text, author)
        result += _in_cells(one, Notebook.read(text), texts, findings)
    return sorted(result, key=lambda one: (one.path, one.line))


def _in_cells(
    opened: OpenNotebook, new: Notebook, texts: dict[str, str], findings: list[Finding]
) -> Iterator[Finding]:
    for finding in findings:
        if finding.path in opened.written:
            cell, line = opened.written[finding.path], finding.line + 1
        elif finding.path in texts:
            cell, line = opened.notebook.place(texts[finding.path], finding.line)
        else:
            continue
        yield replace(
            finding,
            path=opened.path,
            line=new.line_of(cell, line),
            old_line=opened.notebook.line_of(cell, line),
            message=f"cell {cell}, line {line}: {finding.message}",
        )
