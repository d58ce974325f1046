"""What each target stack has. scripts/target_table.py takes the tables from the real runtimes.

Classes and functions go by package and bare name (`mmdet.RetinaHead`), because each of them can be
imported from several modules.
"""

import ast
import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from migrate.api import Context


@dataclass(frozen=True, eq=False)
class Target:
    title: str
    modules: dict[str, str]
    """The names in each module. Of a module that is not listed, nothing is known."""
    calls: dict[str, list[str]]
    """The parameters of all functions and constructors of one name."""
    members: dict[str, dict[str, str | None]]
    """What a class itself defines: methods with their parameters, and attributes."""
    ancestors: dict[str, str]
    registered: dict[str, dict[str, str | None]]
    """By kind of part, each `type` with its arguments; None where any are taken."""
    keys: str
    """The top-level keys that its runner and scripts read from a config."""
    flags: dict[str, str]
    """The options of its `train` and `test` scripts."""

    def missing_part(self, qualified: str) -> str | None:
        """The shortest start of a dotted name that does not resolve."""
        module, *parts = qualified.split(".")
        for part in parts:
            if module not in self.modules or part == "*" or part.startswith("__"):
                break
            if f" {part} " not in f" {self.modules[module]} ":
                return f"{module}.{part}"
            module += f".{part}"
        return None

    def homes(self, name: str) -> list[str]:
        """The modules that offer a class or function of this name, shortest first."""
        defining = [m for m in self.modules if short_name(f"{m}.{name}") in self.calls]
        return sorted((m for m in defining if name in self.modules[m].split()), key=len)

    def all_members(self, name: str) -> dict[str, str | None]:
        """Those of a class and its ancestors; none for a class that it lacks."""
        lineage = [name, *self.ancestors.get(name, "").split()]
        return {k: v for one in lineage[::-1] for k, v in self.members.get(one, {}).items()}


@cache
def runtime(name: str) -> Target:
    titles = {"v2": "mmdet 2.28", "v3": "mmdet 3.3", "onedl": "onedl-mmdetection 3.5"}
    table = files(__package__).joinpath(f"targets/{name}.json").read_text(encoding="utf-8")
    return Target(titles[name], **json.loads(table))


def target_of(context: Context) -> Target:
    return runtime("v2" if context.target == 2 else "onedl" if context.stack == "onedl" else "v3")


def short_name(qualified: str) -> str:
    return f"{qualified.partition('.')[0]}.{qualified.rpartition('.')[2]}"


@cache
def parsed(parameters: str) -> ast.arguments:
    function = ast.parse(f"def function({parameters}): pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    return function.args
