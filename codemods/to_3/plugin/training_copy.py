import ast

from codemods.shared.pruning import remove_definitions
from codemods.shared.support import add_support
from codemods.to_3.plugin.training_functions import is_stock_copy, training_functions
from codemods.to_3.plugin_code import PLUGIN, is_old
from migrate.api import Codemod, Context, Example, PythonFile, Safety

_SEEDING = ("set_random_seed", "init_random_seed")
_COPY = """
    import random

    import numpy as np
    import torch


    def set_random_seed(seed, deterministic=False):
        random.seed(seed)
        np.random.seed({})
        torch.manual_seed(seed)
        torch.cuda.manual_seed_all(seed)
        if deterministic:
            torch.backends.cudnn.deterministic = True
            torch.backends.cudnn.benchmark = False
    """
_SCRIPT = "from {} import set_random_seed\n\nset_random_seed(0)\n"


class TrainingCopy(Codemod):
    """Replace a project's copy of mmdet's `apis/train.py` that adds nothing but apex.

    Callers of `train_detector` get the support module's, which hands their model and dataset to
    mmengine's `Runner`. A copy that differs from upstream's in any other way is kept, by carrying.
    """

    id = "training-copy"
    version = "3.0"
    shapes = PLUGIN
    safety = Safety.REVIEW
    examples = (
        Example(
            _SCRIPT.format("own.train"),
            _SCRIPT.format("mmdet_compat.training"),
            path="train.py",
            given={"own/train.py": _COPY.format("seed")},
            then={"own/train.py": None},
            findings=(Safety.REVIEW,),
        ),
        Example(_COPY.format("seed + 1"), path="own/train.py"),
    )

    def run(self, context: Context) -> None:
        for file in context.python_files("unner", *_SEEDING):
            if context.selected(file.path) and is_old(context, file):
                for function in (copies := _copies(context, file)):
                    message = f"{function.name} is removed: it was a copy of mmdet's"
                    fix = "compare it with mmdet_compat/training.py, which its callers use now"
                    context.report(Safety.REVIEW, file.path, function, message, fix)
                for function in copies:
                    _replace(context, file, function.name)


def _copies(context: Context, file: PythonFile) -> list[ast.FunctionDef]:
    """The seeding functions still work, so they only go when the whole module can."""
    defined = [one for one in file.tree.body if isinstance(one, ast.FunctionDef | ast.ClassDef)]
    seeding = [one for one in defined if isinstance(one, ast.FunctionDef) and one.name in _SEEDING]
    training = training_functions(file)
    copies = [one for one in (*training, *seeding) if is_stock_copy(context, file, one.name)]
    return copies if len(copies) == len(defined) else [one for one in copies if one in training]


def _replace(context: Context, source: PythonFile, name: str) -> None:
    new = f"{add_support(context, 'training')}.{name if name in _SEEDING else 'train_detector'}"
    classes = context.classes

    def is_copy(file: PythonFile, qualified: str | None) -> bool:
        # A name that the file does not bind may come from a star.
        resolved = classes.resolve(qualified or f"{file.name}.{name}", file.path)
        return resolved == f"{source.name}.{name}"

    def repoint(file: PythonFile) -> None:
        for alias, imported in file.imported():
            if is_copy(file, imported) and file.references(imported):
                file.move_import(alias, new)
        for call in file.calls_named(name):
            if not is_copy(file, qualified := file.qualified(call.func)):
                continue
            if isinstance(call.func, ast.Attribute) and qualified:
                file.replace(call.func, file.require(new))
            elif isinstance(call.func, ast.Name) and qualified in (None, f"{file.name}.{name}"):
                file.require_as(new, name)

    for path in context.code_paths(name):
        context.edit(path, repoint)
    remove_definitions(context, source.path, {name})
