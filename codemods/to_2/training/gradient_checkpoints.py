"""Gradient checkpointing under `find_unused_parameters`."""

import ast
import re
from collections.abc import Iterator

from codemods.shared.own_code import OwnCodeCodemod
from codemods.to_2.training.training_code import FIND_UNUSED
from migrate.api import (
    Context,
    Example,
    PythonFile,
    Safety,
    Shape,
    dotted,
    keyword,
    resolved_configs,
    typed_dicts,
)

_SWITCH = re.compile(r"(^|_)(cp|ckpt|checkpoint(s|ing)?)(_|$)")
_BLOCK = """
import torch.utils.checkpoint as cp

class Block(nn.Module):
    def forward(self, x):
        if self.with_cp and x.requires_grad:
            return cp.checkpoint(self.layers, x{})
        return self.layers(x)
"""
_CONFIG = "model = dict(type='Detector', backbone=dict(type='Net', with_cp={}))\n"
_SEARCH = f"{FIND_UNUSED} = True\n"


class GradientCheckpoints(OwnCodeCodemod):
    """Let gradient checkpointing work in a run that looks for unused parameters.

    Torch's default way hides the checkpointed layers from that search, and two ranks stop with
    "Expected to mark a variable ready only once". With `use_reentrant=False` they stay in the
    graph, and save the same memory. The code changes only if some config asks for both.
    """

    id = "gradient-checkpoints"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    triggers = ("checkpoint",)
    examples = (
        Example(
            _BLOCK.format(""),
            _BLOCK.format(", use_reentrant=False"),
            given={"configs/a.py": _CONFIG.format(True) + _SEARCH},
        ),
        Example(_BLOCK.format(""), given={"configs/a.py": _CONFIG.format(False) + _SEARCH}),
        Example(_BLOCK.format(""), given={"configs/a.py": _CONFIG.format(True)}),
        Example(
            "import torch\n\ny = torch.utils.checkpoint.checkpoint(f, x)\n",
            "import torch\n\ny = torch.utils.checkpoint.checkpoint(f, x, use_reentrant=False)\n",
            given={"configs/a.py": _CONFIG.format(False) + _SEARCH},
            findings=(Safety.REVIEW,),
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls("torch.utils.checkpoint.checkpoint"):
            switched_on = context.once(_switched_on_while_searching)
            if switched_on is None or keyword(call, "use_reentrant"):
                continue
            tests = [
                one.test for one in file.ancestors(call) if isinstance(one, ast.If | ast.IfExp)
            ]
            switches = {name for test in tests for name in _settings(file, test)}
            is_off = switches and switches.isdisjoint(switched_on | set(_on_by_default(file)))
            if is_off and not any(map(_SWITCH.search, switched_on)):
                continue
            with file.edit_call(call) as edit:
                edit.set("use_reentrant", "False")
            if not any(file.mentions("requires_grad", within=test) for test in tests):
                message = "if all that comes before these layers is frozen, they now get gradients"
                fix = "torch left them untrained in that case; freeze them if that was meant"
                context.report(Safety.REVIEW, file.path, call, message, fix)


def _switched_on_while_searching(context: Context) -> set[str] | None:
    """The model settings that are on in configs which search for unused parameters, if any do."""
    files = context.python_files(FIND_UNUSED)
    passed = (one for file in files for one in file.nodes(ast.keyword) if one.arg == FIND_UNUSED)
    always = any(getattr(one.value, "value", None) is True for one in passed)
    if not always and not any(FIND_UNUSED in (context.read(p) or "") for p in _configs(context)):
        return None
    configs = [
        one
        for one in resolved_configs(context, shared=True).values()
        if always or one.get(FIND_UNUSED)
    ]
    parts = (part for config in configs for part in typed_dicts(config.get("model")))
    settings = (item for part in parts for item in part.items() if not isinstance(item[1], str))
    return {str(key) for key, value in settings if value} if configs else None


def _configs(context: Context) -> Iterator[str]:
    return filter(context.is_config, context.matching("*.py"))


def _settings(file: PythonFile, test: ast.expr) -> set[str]:
    attributes = file.nodes(ast.Attribute, test)
    return {one.attr for one in attributes if dotted(one.value) == "self"} - {"training"}


def _on_by_default(file: PythonFile) -> Iterator[str]:
    for parameters in file.nodes(ast.arguments):
        for name, default in zip(parameters.args[::-1], parameters.defaults[::-1], strict=False):
            if getattr(default, "value", None) is True:
                yield name.arg
