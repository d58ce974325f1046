import ast
import posixpath

from codemods.shared.support import support_folder
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety, Shape


class Notebooks(PythonCodemod):
    """Open notebooks to the other codemods, and name the cells that they cannot read.

    The Python cells are migrated as one script, `!` lines and `%%bash` cells as a shell script,
    and a `%%writefile` cell as the file that it writes. Only the sources of changed cells are
    rewritten: outputs, ids and metadata keep their bytes. Skip this id to leave notebooks alone.
    """

    id = "notebooks"
    version = "3.0"
    triggers = ("mmdet", "mmcv")
    examples = (
        Example(
            "__cell__(1)\nfrom mmdet_compat.results import by_class\n",
            """
            __cell__(1)
            import sys

            sys.path.append('..')  # for mmdet_compat
            from mmdet_compat.results import by_class
            """,
            path="notebooks/tour.ipynb.py",
            given={"mmdet_compat/__init__.py": ""},
            shape=Shape.PLUGIN,
        ),
        Example(
            "__cell__(1)\nimport mmdet\n__unreadable_cell__(2)\n",
            path="tour.ipynb.py",
            findings=(Safety.REVIEW,),
        ),
        Example("__cell__(1)\nimport mmdet\n", path="tour.ipynb.py", advises=False),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if not file.path.endswith(".ipynb.py"):
            return
        for mark in file.calls_named("__unreadable_cell__"):
            message = "not migrated: it is not Python 3, or starts with a magic that we do not know"
            context.report(Safety.REVIEW, file.path, mark, message, "check it by hand")
        _reach_support(file, context)
        if file.text != context.original(file.path):
            context.advise("Run the changed notebooks again: they still show their old outputs.")


def _reach_support(file: PythonFile, context: Context) -> None:
    """Jupyter puts only the notebook's own folder on the path."""
    uses = [alias for alias, name in file.imported() if name.startswith("mmdet_compat.")]
    home, folder = posixpath.dirname(support_folder(context)), posixpath.dirname(file.path)
    if uses and home != folder and not file.references("sys.path"):
        first = next(one for one in file.ancestors(uses[0]) if one in file.tree.body)
        assert isinstance(first, ast.stmt)
        way = posixpath.relpath(f"/{home}", f"/{folder}")
        file.insert_before(first, f"import sys\n\nsys.path.append({way!r})  # for mmdet_compat")
