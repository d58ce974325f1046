import ast

from codemods.mmdet.imports import is_added
from codemods.mmdet.moved_keys import MOVED, REPLACED, moved, replacement
from codemods.shared.config_uses import Access, accesses
from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import (
    Config,
    Context,
    Example,
    PythonFile,
    Safety,
    Shape,
    last_name,
    resolved_configs,
)

#: The keys that some series has and another lacks.
_CHANGED = {*MOVED, *(new.partition(".")[0] for new in MOVED.values())} - {"train_cfg"}
_MANUAL = (Safety.MANUAL,)
_OLD, _RENAMED = (f"def f(cfg):\n    return cfg.{k}\n" for k in ("optimizer", "data.imgs_per_gpu"))
_KIT = {"kit/__init__.py": "from .old import f\n"}
_CONFIG = {"configs/a.py": "model = dict(type='A')\ndata = dict(samples_per_gpu=2)\n"}


class MovedKeyReads(OwnCodeCodemod):
    """Name code that reads or sets a config key which has moved, and which no config has now.

    A read with a default silently gets the default, and a value that is set is never looked at.
    """

    id = "moved-key-reads"
    version = "2.x"
    safety = Safety.MANUAL
    triggers = (*REPLACED, *_CHANGED)
    examples = (
        Example(_OLD, path="run.py", target=3, findings=_MANUAL),
        Example(_OLD, target=3, given={"configs/a.py": "optimizer = dict(lr=0.1)\n"}),
        Example(_OLD),
        Example(_OLD, path="kit/old.py", target=3, given=_KIT, findings=(Safety.REVIEW,)),
        Example(
            _OLD,
            path="kit/old.py",
            target=3,
            given={**_KIT, "run.py": "import kit\n\nkit.f(settings)\n"},
            findings=_MANUAL,
        ),
        Example(_RENAMED, path="run.py", given=_CONFIG, findings=_MANUAL),
        Example(_RENAMED.replace("imgs", "samples"), given=_CONFIG),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        found = [] if is_added(file.path) else accesses(file, context)
        for access in found:
            first, key = access.path[0], ".".join(access.path)
            if context.target == 3 and first in REPLACED and _no_config_has(context, first):
                instead = moved(key) or replacement(key, context.project.shape is not Shape.FORK)
                message, fix = f"configs have no `{first}` any more", f"use {instead}"
            elif needed := _needed_and_absent(context, access, found):
                message, fix = f"no config has `{needed}`", "bring the configs and this in line"
            else:
                continue
            if _is_idle(file, context):
                message = f"{message}, but nothing in the project uses this module"
                context.report(Safety.REVIEW, file.path, access.steps[0].node, message, "delete it")
                return
            context.report(Safety.MANUAL, file.path, access.steps[0].node, message, fix)


def _is_idle(file: PythonFile, context: Context) -> bool:
    """Whether it is a package's module of functions, which other files at most re-export."""
    names = [one.name for one in file.tree.body if isinstance(one, ast.FunctionDef)]
    plain = (ast.FunctionDef, ast.Import, ast.ImportFrom)
    if not file.package or not all(isinstance(one, plain) for one in file.tree.body):
        return False
    others = (one for one in context.python_files(*names) if one is not file)
    others = (one for one in others if "tests" not in one.path.split("/"))
    uses = (use for one in others for use in (*one.nodes(ast.Name), *one.nodes(ast.Attribute)))
    return not any(last_name(use) in names for use in uses)


def _configs(context: Context) -> list[Config]:
    return list(resolved_configs(context, shared=True).values())


def _no_config_has(context: Context, key: str) -> bool:
    return not any(one.has(key) and not one.is_variable(key) for one in context.once(_configs))


def _needed_and_absent(context: Context, access: Access, others: list[Access]) -> str | None:
    """The key on which this read would fail, if it is one of those that a migration moves."""
    provided = {
        one.path[: at + 1]
        for one in others
        for at, step in enumerate(one.steps)
        if step.method or step.is_test or step.is_stored
    }
    for length in range(1, len(access.path) + 1):
        if access.path[:length] in provided:
            break
        key = ".".join(access.path[:length])
        # `test_evaluator = val_evaluator` reads it as a variable, and it is still a key.
        if key in _CHANGED and not any(one.has(key) for one in context.once(_configs)):
            return key if any("model" in one for one in context.once(_configs)) else None
    return None
