"""A plan as a patch that `git apply` turns into exactly what `--yes` writes."""

import difflib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from migrate.errors import UnreadableFile
from migrate.plan import FileEdit, Plan
from migrate.source.notebook import SUFFIX, code_cells

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f"\\\x7f]')


def render_patch(plan: Plan) -> bytes:
    root, folder = plan.project.root, patch_folder(plan)
    edits = (replace(one, path=os.path.relpath(root / one.path, folder)) for one in plan.edits)
    return b"".join(line for edit in edits for line in _file_patch(edit))


def patch_folder(plan: Plan) -> Path:
    """Where to apply it: the root, or higher if files outside it change; git refuses `../`."""
    root = plan.project.root
    return Path(os.path.commonpath([root, *(os.path.normpath(root / e.path) for e in plan.edits)]))


def diff_lines(edit: FileEdit) -> list[str]:
    """The hunks of one edit as text, without file headers and line endings."""
    if edit.path.endswith(SUFFIX) and edit.old and edit.new:
        with suppress(UnreadableFile):
            return list(_by_cell(edit.old.decode(edit.encoding), edit.new.decode(edit.encoding)))
    encoding = edit.encoding.removesuffix("-sig")
    return [line.decode(encoding, "replace").rstrip("\r\n") for line in _hunks(edit)]


def _by_cell(old: str, new: str) -> Iterator[str]:
    for before, after in zip_longest(code_cells(old), code_cells(new)):
        sides = (cell.source.splitlines() if cell else [] for cell in (before, after))
        for line in list(difflib.unified_diff(next(sides), next(sides), lineterm=""))[2:]:
            yield f"{line} cell {(after or before).number}" if line.startswith("@@") else line


def _file_patch(edit: FileEdit) -> Iterator[bytes]:
    old, new = _name("a", edit.path), _name("b", edit.path)
    if not edit.old and not edit.new:
        # Only git's own header can say that an empty file comes or goes.
        verb = b"new" if edit.old is None else b"deleted"
        yield b"diff --git %s %s\n%s file mode 100644\n" % (old, new, verb)
        return
    # Without that header, paths count from where `git apply` runs, even in a subfolder.
    yield b"--- %s\t\n" % old if edit.old is not None else b"--- /dev/null\n"
    yield b"+++ %s\t\n" % new if edit.new is not None else b"+++ /dev/null\n"
    for line in _hunks(edit):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _hunks(edit: FileEdit) -> list[bytes]:
    old, new = (_LINE.findall(data or b"") for data in (edit.old, edit.new))
    return list(difflib.diff_bytes(difflib.unified_diff, old, new))[2:]


def _name(side: str, path: str) -> bytes:
    name = os.fsencode(f"{side}/{path}")
    escaped = _NEEDS_ESCAPE.sub(lambda match: b"\\%03o" % ord(match[0]), name)
    return name if escaped == name else b'"%s"' % escaped
