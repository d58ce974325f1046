from migrate.api import Codemod, Context, Example, Safety

_INIT = "from .utils import *\n"


class VendoredMmcv(Codemod):
    """Switch off a copy of mmcv 0.x or 1.x that the project ships.

    The migrated code is written for the installed mmcv, which the copy would hide wherever it is
    on the path. Its `__init__.py` is renamed, so that Python prefers the installed package. The
    rest of the copy is not migrated, and stays as it is.
    """

    id = "vendored-mmcv"
    version = "2.x"
    safety = Safety.MANUAL
    examples = (
        Example(
            "",
            path="mmcv/runner/__init__.py",
            given={"mmcv/__init__.py": _INIT},
            then={"mmcv/__init__.py": None, "mmcv/__init__.py.unused": _INIT},
            findings=(Safety.MANUAL,),
        ),
        Example(_INIT, path="mmdet/core/mmcv/__init__.py", given={"mmdet/core/__init__.py": ""}),
    )

    def run(self, context: Context) -> None:
        for top in filter(
            context.selected, context.matching("mmcv/__init__.py", "*/mmcv/__init__.py")
        ):
            # The scan has left out the rest of such a copy.
            is_left_out = context.workspace.why_not_entered(top)
            is_inner = context.exists(top.replace("mmcv/__init__.py", "__init__.py"))
            is_old = is_left_out or context.exists(top.replace("__init__", "runner/__init__"))
            if is_old and not is_inner and (text := context.read(top)) is not None:
                context.write(f"{top}.unused", text)
                context.delete(top)
                message = "this copy of mmcv is switched off: the installed one takes its place"
                fix = (
                    "compare it with the release that it came from; move any change or added "
                    "operator into the project, and delete the folder"
                )
                context.report(Safety.MANUAL, f"{top}.unused", 1, message, fix)
