"""The codemod that each hop has for its pins."""

import re
from collections.abc import Callable
from functools import partial

from codemods.mmdet.stacks import Stack, stack_for
from codemods.requirements import commands, formats, pyproject, python_pins
from codemods.requirements.install_advice import advise_install
from codemods.shared import declared_packages as declared
from codemods.shared.shell import PIPELINES, manuals, scripts
from codemods.shared.support import is_support
from migrate.api import Codemod, Context, Safety

TEXT_FORMATS = (
    (declared.REQUIREMENTS, formats.requirements_file),
    (("*setup.cfg",), formats.setup_cfg),
    (("*pyproject.toml",), pyproject.repin),
    (declared.ENVIRONMENTS, formats.conda_environment),
)
UNMOVABLE = {
    r"git(?: clone|\+)\S* ?\S*open-mmlab/mm(?:cv|detection)\b": "this takes upstream from git",
    r"\bmmcv(?:[-_]full)?\S*\.whl": "this installs a wheel of an old mmcv",
    r"\bcudatoolkit ?==? ?(?:9|10)\.": "this CUDA is too old for the new torch",
    r"^FROM +nvcr\.io|^FROM +nvidia/cuda:(?:9|10)\.": "this base image has an old torch or CUDA",
}


class PinsCodemod(Codemod):
    def run(self, context: Context) -> None:
        if context.project.reached > context.target:
            return
        stack = stack_for(context.target, context.stack)
        # A manual that is no text of ours is not worth a finding.
        readable = filter(context.workspace.text_if_readable, manuals(context))
        with_commands = (*scripts(context), *readable, *context.matching(*PIPELINES))
        rewrites: dict[str, Callable[[str, Stack], str]] = {
            **{path: partial(commands.install_commands, path) for path in with_commands},
            **{p: partial(commands.dockerfile, p) for p in context.matching(*declared.DOCKERFILES)},
            **{p: rewrite for places, rewrite in TEXT_FORMATS for p in context.matching(*places)},
        }
        for path in filter(context.selected, rewrites):
            if (text := context.read(path)) is not None:
                with context.guarding(path):
                    context.write(path, rewrites[path](text, stack))
                if context.last_hop:
                    _report_unmovable(context, path)
                    _report_missing_hashes(context, path)
        for path in filter(context.selected, context.matching(*declared.SETUP_SCRIPTS)):
            context.edit(path, lambda file: python_pins.setup_script(file, stack))
        guards = ("__version__", "_min", "_max", "_MIN", "_MAX")
        for path in filter(context.selected, context.code_paths(*guards)):
            if not is_support(context, path):
                context.edit(path, lambda file: python_pins.version_guards(file, stack, context))
        if context.last_hop:
            advise_install(context, stack)


def _report_missing_hashes(context: Context, path: str) -> None:
    old = context.original(path) or ""
    if re.search(r"(?m)^[^#\n]*--hash[= ]", old) and context.read(path) != old:
        message = "the pins that changed have no hashes, and pip wants them for all or for none"
        fix = "generate this file again, as with `pip-compile --generate-hashes`"
        context.report(Safety.MANUAL, path, 1, message, fix)


def _report_unmovable(context: Context, path: str) -> None:
    for number, line in enumerate((context.read(path) or "").split("\n"), 1):
        for pattern, message in UNMOVABLE.items():
            if re.search(pattern, line) and not line.lstrip().startswith("#"):
                fix = "follow the install command at the end of the report"
                context.report(Safety.REVIEW, path, number, message, fix)
        if context.stack == "portable" and re.search(r"^[^#]*\binstall\b.*\bmmcv-lite\b", line):
            message = "mmcv-lite has no kernels without the portable operators"
            fix = "also install the folder that ends the report's install command"
            context.report(Safety.REVIEW, path, number, message, fix)
