import ast
import re

from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Safety

_THROUGH_CHECKOUT = re.compile(r"(?i)(?:\w+\.)*mmdetection\w*\.(mmdet\..+)")
_CHECKOUT_FOLDER = re.compile(r"(?i)(?:^|/)(mmdetection[\w.-]*)/?$")


class CheckoutImports(OwnCodeCodemod):
    """Import mmdet as a package, not through a checkout of mmdetection beside the project.

    That checkout is on the old release, or absent. A line that puts it on `sys.path` is named,
    because it would hide the installed mmdet.
    """

    id = "checkout-imports"
    version = "2.x"
    rescans = True
    triggers = ("detection", "Detection")
    examples = (
        Example(
            "from thirdparty.mmdetection.mmdet.apis import init_detector\n",
            "from mmdet.apis import init_detector\n",
            path="demo.py",
        ),
        Example(
            "import sys\n\nsys.path.insert(0, '../mmdetection')\n",
            path="demo.py",
            findings=(Safety.REVIEW,),
        ),
        Example("import sys\n\nsys.path.insert(0, '../detection')\n", path="demo.py"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        own = context.classes.imports(file)
        for alias, name in file.imported():
            match = _THROUGH_CHECKOUT.fullmatch(name)
            if match and alias not in own and isinstance(file.parent(alias), ast.ImportFrom):
                file.move_import(alias, match[1])
        for statement in map(file.statement, file.references("sys.path")):
            for text in file.nodes(ast.Constant, statement):
                match = _CHECKOUT_FOLDER.search(str(text.value))
                if match and match[
                    1
                ] not in f"{context.project.root}/{context.project.package_path}".split("/"):
                    message = (
                        f"this puts {match[1]} on the path, where it hides the installed mmdet"
                    )
                    fix = "delete the line, or move that checkout to the new release"
                    context.report(Safety.REVIEW, file.path, text, message, fix)
