"""Packages that a project needs and does not ask for."""

import ast
import sys
from pathlib import PurePosixPath

from codemods.shared.declared_packages import DISTRIBUTIONS, PART_OF_THE_STACK, declared_packages
from codemods.shared.support import is_support
from migrate.api import Codemod, Context, Example, Safety, Shape


class UndeclaredImports(Codemod):
    """List the third-party packages that the code imports and no requirement declares.

    A new environment lacks what the authors' old one happened to have. Imports inside a `try` are
    optional and are not listed.
    """

    id = "undeclared-imports"
    version = "2.x"
    safety = Safety.REVIEW
    shapes = (Shape.FORK, Shape.PLUGIN)
    examples = (
        Example("from sklearn import metrics\n", findings=(Safety.REVIEW,)),
        Example(
            """
            import json

            import sklearn

            import helpers

            try:
                import apex
            except ImportError:
                apex = None
            """,
            given={"requirements.txt": "scikit_learn>=1\n", "mmdet/helpers.py": ""},
        ),
    )

    def run(self, context: Context) -> None:
        own = {part for path in context.paths for part in PurePosixPath(path).parts}
        known = {part.partition(".")[0] for part in own} | PART_OF_THE_STACK
        known |= {*sys.stdlib_module_names, *context.workspace.not_entered}
        declared = declared_packages(context)
        # Library code first: that is where a missing package stops everything.
        package = f"{context.project.package_path}/"
        for path in sorted(context.code_paths(), key=lambda path: not path.startswith(package)):
            if not context.selected(path) or is_support(context, path) or path.startswith("docs"):
                continue
            # A notebook installs what it needs in its own cells.
            file = None if path.endswith(".ipynb.py") else context.python(path)
            for alias, name in file.imported() if file else ():
                top = name.partition(".")[0]
                if top in known or not top or (file and file.enclosing(alias, ast.Try)):
                    continue
                known.add(top)
                distribution = DISTRIBUTIONS.get(top, top).lower().replace("_", "-")
                if not any(distribution in one for one in declared):
                    message = f"{top} is imported, and no requirement declares it"
                    fix = "if you run this code, require the package that provides it"
                    context.report(Safety.REVIEW, path, alias, message, fix)
