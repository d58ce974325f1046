import ast
import re
from collections.abc import Iterator

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from codemods.leftovers.shell import commands
from codemods.mmdet.stacks import Stack, stack_for
from codemods.shared import declared_packages as declared
from migrate.api import Codemod, Context, Example, Safety

_MANUAL = (Safety.MANUAL,)


class RejectedPins(Codemod):
    """Name each requirement that would install something other than the target stack.

    It reads requirements files, `setup.py`, and `pip` or `mim` commands in Dockerfiles and scripts.
    """

    id = "rejected-pins"
    version = "2.x"
    safety = Safety.MANUAL
    examples = (
        Example("mmcv-full\n", path="requirements.txt", target=3, findings=_MANUAL),
        Example("mmcv-full>=1.3  # ops\ntorch\n", path="requirements.txt"),
        Example("setup(install_requires=['torch<1.5'])\n", path="setup.py", findings=_MANUAL),
        Example("RUN pip install \\\n  mmdet==2.3.0\n", path="Dockerfile", findings=_MANUAL),
    )

    def run(self, context: Context) -> None:
        stack = stack_for(context.target, context.stack)
        for path, line, text in _requirements(context):
            if context.selected(path) and (instead := _instead(text.strip(), stack)):
                message = f"`{text.strip()}` keeps the target stack from being installed"
                context.report(Safety.MANUAL, path, line, message, f"ask for {instead}")


def _requirements(context: Context) -> Iterator[tuple[str, int, str]]:
    for path in context.matching(*declared.REQUIREMENTS):
        for number, line in enumerate((context.read(path) or "").split("\n"), 1):
            yield path, number, re.split(r"#| --|\\", line)[0]
    for file in filter(None, map(context.python, context.matching(*declared.SETUP_SCRIPTS))):
        for items in file.nodes(ast.List):
            texts = (one for one in items.elts if isinstance(one, ast.Constant))
            yield from ((file.path, one.lineno, str(one.value)) for one in texts)
    for path in context.matching(*declared.DOCKERFILES, "*.sh"):
        for words in commands(context.read(path) or ""):
            texts_only = {text for _, text in words}
            if "install" in texts_only and texts_only & {"pip", "pip3", "mim"}:
                yield from ((path, line, text) for line, text in words)


def _instead(text: str, stack: Stack) -> str | None:
    try:
        wanted = Requirement(text)
    except InvalidRequirement:
        return None
    pin = stack.pin(wanted.name)
    if not pin or wanted.url:
        return None
    is_same = canonicalize_name(wanted.name) == canonicalize_name(pin.name)
    admits = wanted.specifier.contains(pin.tested) or pin.keeps(str(wanted.specifier))
    return None if is_same and (admits or not pin.allowed) else f"{pin.name}{pin.allowed}"
