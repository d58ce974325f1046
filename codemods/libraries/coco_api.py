"""OpenMMLab's forks of the COCO and LVIS APIs."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import add_support
from migrate.api import Context, Example, PythonFile, Shape

SNAKE_CASE_NAMES = ("get_ann_ids", "get_img_ids", "load_imgs", "load_anns", "cat_img_map")
FORK_VERSIONS = ("12.0.2", "10.5.3")


class CocoApi(OwnCodeCodemod):
    """Run on the official pycocotools and lvis instead of mmpycocotools and mmlvis.

    The forks no longer build. Code that uses their snake-case methods gets a small subclass of
    `COCO` that has them, and the checks for the forks' version numbers go.
    """

    id = "coco-api"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    triggers = ("pycocotools", *FORK_VERSIONS)
    examples = (
        Example(
            """
            import pycocotools
            from pycocotools.coco import COCO


            def image_ids(path):
                assert pycocotools.__version__ >= '12.0.2'
                return COCO(path).get_img_ids()
            """,
            """
            from mmdet.compat.coco import COCO


            def image_ids(path):
                return COCO(path).get_img_ids()
            """,
        ),
        Example("from pycocotools.coco import COCO\n\nCOCO(path).getImgIds()\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        defined = {function.name for function in file.nodes(ast.FunctionDef)}
        if file.mentions(*SNAKE_CASE_NAMES) and defined.isdisjoint(SNAKE_CASE_NAMES):
            for alias, name in file.imported():
                if name == "pycocotools.coco.COCO":
                    file.move_import(alias, f"{add_support(context, 'coco')}.COCO")
        for constant in file.nodes(ast.Constant):
            if constant.value in FORK_VERSIONS and (check := _version_check(file, constant)):
                file.remove(check)


def _version_check(file: PythonFile, constant: ast.Constant) -> ast.stmt | None:
    """The whole statement that exists only to refuse the official package."""
    check = file.statement(constant)
    refuses = (
        isinstance(check, ast.If) and isinstance(check.body[0], ast.Raise) and not check.orelse
    )
    is_check = refuses or isinstance(check, ast.Assert)
    if not is_check or not file.mentions("__version__", within=check):
        return None
    for outer in file.ancestors(check):
        if not isinstance(outer, ast.If | ast.Try) or outer.orelse:
            break
        others = [one for one in outer.body if one is not check]
        if check not in outer.body or not all(_is_plain_import(one) for one in others):
            break
        check = outer
    return check


def _is_plain_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import) and statement.names[0].name == "pycocotools"
