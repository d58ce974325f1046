"""What an interpreter has installed, and whether that is what the project asks for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from codemods.verify.tree import Tree
from migrate.interpreter import Interpreter
from migrate.verify.checks import Lead, Status, Verdict, failed, not_checked

PROBES = Path(__file__).with_name("probes")
_MMCV = ("mmcv", "mmcv-full", "mmcv-lite", "onedl-mmcv")
_MMENGINE = ("mmengine", "mmengine-lite", "onedl-mmengine")
_OPERATORS = "mmdet-migrate-operators"
_SHOWN = (*_MMCV, _OPERATORS, *_MMENGINE, "mmdet", "onedl-mmdetection", "torch")
_PINNED = (*_SHOWN, "mmrotate", "onedl-mmrotate", "torchvision", "numpy", "pillow", "yapf")
_CLAUSE = r"(?:[<>]=?|[=!~]=) *\d[\w.*+]*"
_PIN = re.compile(
    rf"""(?:^|['"])[ \t-]*({"|".join(_PINNED)}) *({_CLAUSE}(?: *, *{_CLAUSE})*)(?![^'"\n]*;)""",
    re.I | re.M,
)
_PIN_FILES = ("requirements.txt", "requirements/*.txt", "setup.py", "setup.cfg", "pyproject.toml")
_NOT_FOR_RUNNING = re.compile(r"docs|tests|optional")


@dataclass(frozen=True)
class Stack:
    interpreter: Interpreter
    python: str
    versions: dict[str, str]
    mmdet: Path | None
    """The installed package's folder."""

    @classmethod
    def survey(cls, interpreter: Interpreter) -> Stack:
        found = interpreter.call(PROBES / "survey.py", {"distributions": _PINNED}, limit=120)
        folder = next(map(Path, found["mmdet"]), None)
        return cls(interpreter, found["python"], found["versions"], folder)

    def __str__(self) -> str:
        listed = [f"{name} {self.versions[name]}" for name in _SHOWN if name in self.versions]
        return f"{self.interpreter.path} ({', '.join([f'Python {self.python}', *listed])})"

    @property
    def series(self) -> int | None:
        """The series of mmdet that its mmcv serves."""
        mmcv = next((self.versions[name] for name in _MMCV if name in self.versions), None)
        return int(mmcv.partition(".")[0]) + 1 if mmcv else None

    @property
    def stock_script(self) -> str | None:
        places = ".mim/tools/train.py", "../tools/train.py"
        scripts = (self.mmdet / place for place in places if self.mmdet)
        return next((str(script) for script in scripts if script.is_file()), None)


def check_versions(stack: Stack, tree: Tree) -> Verdict:
    if stack.series is None:
        return failed("mmcv is not installed")
    if tree.state and stack.series < tree.state.reached:
        return failed(f"the project is on mmdet {tree.state.reached}, and this is an older stack")
    pins, nearly = list(_pins(tree)), None
    for name, wanted, place in pins:
        installed = stack.versions.get(name)
        if name == "mmengine" or (name == "mmcv" and _OPERATORS in stack.versions):
            installed = installed or stack.versions.get(f"{name}-lite")  # the same Python code
        if not installed or not _allows(wanted, installed):
            found = f"{name} {installed} is installed" if installed else "it is not installed"
            detail = f"the project asks for {name}{wanted}, and {found}"
            if not installed or not _allows(_any_patch(wanted), installed):
                return failed(detail, Lead(name, place))
            nearly = f"{detail}; the checks ran on that"
    if nearly:
        return not_checked(nearly)
    if not pins:
        return not_checked("the project pins no version of its stack")
    return Verdict(Status.OK, ", ".join(sorted({f"{name}{wanted}" for name, wanted, _ in pins})))


def _pins(tree: Tree) -> Iterator[tuple[str, SpecifierSet, str]]:
    for path in tree.workspace.matching(*_PIN_FILES):
        text = "" if _NOT_FOR_RUNNING.search(path) else tree.workspace.text(path) or ""
        text = re.sub(r"#.*", "", text)
        for match in _PIN.finditer(text):
            try:
                wanted = SpecifierSet(match[2])
            except InvalidSpecifier:
                continue
            line = text.count("\n", 0, match.start()) + 1
            yield match[1].lower(), wanted, f"{path}:{line}"


def _any_patch(wanted: SpecifierSet) -> SpecifierSet:
    return SpecifierSet(re.sub(r"(==\d+\.\d+)\.\d+[^,]*", r"\1.*", str(wanted)))


def _allows(wanted: SpecifierSet, installed: str) -> bool:
    try:
        # conda-forge numbers its builds of one release like 2.1.2.post104.
        spellings = installed, re.sub(r"\.post\d+", "", installed)
        return any(wanted.contains(Version(one), prereleases=True) for one in spellings)
    except InvalidVersion:
        return False
