"""The names of files that a project's code, configs and commands expect of a run."""

import ast
from dataclasses import dataclass
from itertools import pairwise

from codemods.mmdet.imports import is_added
from codemods.shared.shell import Script, scripts
from migrate.api import Context

_MARKS = ("latest", "log.json", "best_", "--out")


@dataclass(frozen=True)
class Mention:
    text: str
    path: str
    line: int
    flag: str = ""
    """The word before it, in a command."""

    @property
    def is_in_code(self) -> bool:
        return self.path.endswith(".py")

    @property
    def is_in_manual(self) -> bool:
        return self.path.endswith(".md")

    @property
    def is_latest(self) -> bool:
        return self.text.rpartition("=")[2].replace("\\", "/").split("/")[-1] == "latest.pth"

    @property
    def is_json_log(self) -> bool:
        return self.text.endswith((".log.json", "*log.json"))


def mentions(scan: Context) -> list[Mention]:
    """The strings and the words of commands, in those files that may name one."""
    found = []
    for path in (*scan.matching("*.py"), *scripts(scan), *scan.matching("*.md")):
        text = "" if is_added(path) else scan.read(path) or ""
        if not any(mark in text for mark in _MARKS):
            continue
        if not path.endswith(".py"):
            found += [
                Mention(word.bare, path, text.count("\n", 0, word.start) + 1, flag.bare)
                for command in Script(path, text).commands
                for flag, word in pairwise(command.words)
            ]
        elif file := scan.python(path):
            found += [
                Mention(node.value, path, node.lineno)
                for node in file.nodes(ast.Constant)
                if isinstance(node.value, str) and not isinstance(file.parent(node), ast.Expr)
            ]
    return found
