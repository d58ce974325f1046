import ast
import re

from codemods.mmdet.moved_keys import MOVED, REPLACED
from migrate.api import Codemod, Context, Example, PythonFile, Safety, Shape

_PLACEHOLDER = re.compile(r"(?<=\$\{)[\w.]+(?=\})")


class Placeholders(Codemod):
    """Follow moved keys in the `${key}` placeholders of a fork's configs.

    mmdet's `replace_cfg_vals`, and projects' own versions of it, fill them in after loading.
    """

    id = "fork-placeholders"
    version = "3.0"
    shapes = (Shape.FORK,)
    examples = (
        Example(
            "work_dir = 'runs/${runner.max_iters}'\n",
            "work_dir = 'runs/${train_cfg.max_iters}'\n",
            path="configs/a.py",
        ),
        Example("name = '${lr_config.policy}'\n", path="configs/a.py", findings=(Safety.MANUAL,)),
        Example("teacher = '${model}'\n", path="configs/a.py"),
    )

    def run(self, context: Context) -> None:
        for path in filter(context.selected, context.matching("*.py")):
            if "${" in (context.read(path) or "") and context.is_config(path):
                context.edit(path, lambda file: _follow(file, context))


def _follow(file: PythonFile, context: Context) -> None:
    for node in file.nodes(ast.Constant):
        is_text = isinstance(node.value, str) and not isinstance(file.parent(node), ast.JoinedStr)
        for match in _PLACEHOLDER.finditer(file.code(node) if is_text else ""):
            key, start = match[0], file.span(node)[0] + match.start()
            old = max(
                (one for one in MOVED if f"{key}.".startswith(f"{one}.")), key=len, default=""
            )
            if old:
                file.splice(start, start + len(old), MOVED[old])
            elif section := REPLACED.get(key.partition(".")[0]):
                message = f"the config no longer has {key}"
                context.report(Safety.MANUAL, file.path, node, message, f"see {section}")
