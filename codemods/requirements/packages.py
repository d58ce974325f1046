"""What to install for a project: its stack, and what it needs besides."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import tomlkit
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from tomlkit.exceptions import TOMLKitError

from codemods.mmdet.stacks import STACKS, Stack
from codemods.requirements.python_pins import requirement_lists, strings_of
from migrate.api import Context, Shape

OPERATORS = Path(__file__).parents[1] / "portable"
"""The source of the portable operators, which pip and uv build into a wheel."""
# Projects often leave these undeclared. A package is never guessed from any other import's name.
WELL_KNOWN = {
    **{name: name for name in ("albumentations", "einops", "fvcore", "ftfy", "imagecorruptions")},
    **{name: name for name in ("matplotlib", "pandas", "regex", "scipy", "seaborn", "shapely")},
    **{name: name for name in ("six", "terminaltables", "timm", "tqdm", "yacs")},
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
}
_OF_THE_STACK = ("torch", "torchvision", "numpy", "mmcv", "mmengine", "mmdet")
_OF_ANY_STACK = {
    pin.name for stack in STACKS for name, pin in stack.pins.items() if name in _OF_THE_STACK
}
_NOT_FOR_RUNNING = re.compile(r"doc|test|dev|build|optional|albu|demo|tools/(?!train\.py)")
_INSTALLERS = {"openmim", "pip", "setuptools"}


def stack_packages(context: Context, stack: Stack, old: bool = False) -> dict[str, str]:
    """A requirement for each, by import name. An exact pin of the project's that fits is kept."""
    project = context.project
    needs_mmdet = project.shape is not Shape.FORK or (
        project.package == "mmrotate" and "mmengine" not in stack.pins
    )
    pins = {name: stack.pins[name] for name in _OF_THE_STACK if name in stack.pins}
    packages = {name: pin.requirement for name, pin in pins.items()}
    for own in () if old else _declared(context)[0]:
        for name, pin in pins.items():
            is_exact = any(clause.operator == "==" for clause in own.specifier)
            if stack.pin(own.name) is pin and is_exact and pin.keeps(str(own.specifier)):
                packages[name] = f"{pin.name}{own.specifier}"
    if packages["torch"] != pins["torch"].requirement:
        packages["torchvision"] = "torchvision"  # the installer finds the one that goes with it
    if not needs_mmdet:
        del packages["mmdet"]
    for extra in map(Requirement, (*stack.beside_mmcv, *stack.limits, "pycocotools")):
        if not any(pin.name == extra.name for pin in pins.values()):
            packages[extra.name] = str(extra)
    return packages


def own_packages(context: Context, stack: Stack) -> tuple[list[str], list[str]]:
    """The project's further requirements for running, and the lines that are not plain ones."""
    declared, unread = _declared(context)
    left_out = {*_INSTALLERS, *_OF_ANY_STACK, context.project.package}
    wanted = {
        str(one): str(canonicalize_name(one.name))
        for one in declared
        if canonicalize_name(one.name) not in left_out and str(one) not in stack.beside_mmcv
    }
    return [*wanted, *sorted(set(_imported(context)) - set(wanted.values()))], unread


def _declared(context: Context) -> tuple[list[Requirement], list[str]]:
    found, unread = [], []
    for line in _requirement_lines(context):
        line = re.sub(r"(^|\s)#.*|\s--hash\S*|\\$", "", line).strip()
        try:
            found += [Requirement(line)] if line and not line.startswith(("-r", "-c")) else []
        except InvalidRequirement:
            unread.append(line)
    return found, unread


def _requirement_lines(context: Context) -> Iterator[str]:
    for folder in dict.fromkeys(["", project_folder(context)]):
        for path in context.matching(f"{folder}requirements*.txt"):
            if not _NOT_FOR_RUNNING.search(path.removeprefix(folder)):
                yield from (context.read(path) or "").split("\n")
        setup = context.python(f"{folder}setup.py")
        for node in requirement_lists(setup) if setup else ():
            above = setup.parent(node) if setup else None
            if isinstance(above, ast.keyword) and above.arg == "install_requires":
                yield from strings_of(node)
        try:
            settings = tomlkit.parse(context.read(f"{folder}pyproject.toml") or "").unwrap()
            yield from map(str, settings["project"]["dependencies"])
        except (TOMLKitError, KeyError, TypeError):
            continue


def _imported(context: Context) -> Iterator[str]:
    """Well-known packages without which some module cannot be imported."""
    for path in context.code_paths(*WELL_KNOWN):
        file = None if _NOT_FOR_RUNNING.match(path) else context.python(path)
        for alias, name in file.imported() if file else ():
            top = name.partition(".")[0]
            if file and top in WELL_KNOWN and file.parent(file.statement(alias)) is file.tree:
                yield WELL_KNOWN[top]


def project_folder(context: Context) -> str:
    """The folder that holds a fork's package, with its slash; empty for the root."""
    return "".join((context.project.package_path or "").rpartition("/")[:2])
