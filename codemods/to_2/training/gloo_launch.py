"""Starting the process group."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import add_support, use_support
from codemods.shared.tracing import reaches
from migrate.api import Context, Example, PythonFile, Shape, dotted

MMCV_INIT_DIST = ("mmcv.runner.init_dist", "mmcv.runner.dist_utils.init_dist")


class GlooLaunch(OwnCodeCodemod):
    """Start distributed runs on gloo when the machine has no CUDA.

    mmcv's `init_dist`, and the copy that older forks have, select a GPU before anything else.
    """

    id = "gloo-launch"
    version = "2.x"
    shapes = (Shape.FORK,)
    triggers = ("init_dist", "pytorch")
    examples = (
        Example(
            "from mmcv.runner import get_dist_info, init_dist\n",
            """
            from mmcv.runner import get_dist_info

            from mmdet.compat.launch import init_dist
            """,
        ),
        Example(
            """
            import torch

            def init_dist(launcher, backend='nccl', **kwargs):
                assert launcher == 'pytorch'
                torch.cuda.set_device(rank)
                torch.distributed.init_process_group(backend, **kwargs)
            """,
            """
            import torch

            from mmdet.compat.launch import init_cpu_dist

            def init_dist(launcher, backend='nccl', **kwargs):
                if not torch.cuda.is_available():
                    return init_cpu_dist(launcher, **kwargs)
                assert launcher == 'pytorch'
                torch.cuda.set_device(rank)
                torch.distributed.init_process_group(backend, **kwargs)
            """,
        ),
        Example("from mmdet.apis import init_dist\n\ninit_dist('pytorch')\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for alias, name in file.imported():
            if name in MMCV_INIT_DIST:
                file.move_import(alias, f"{add_support(context, 'launch')}.init_dist")
        for node in file.references(*MMCV_INIT_DIST):
            if isinstance(node, ast.Attribute):
                file.replace(node, use_support(context, file, "launch.init_dist"))
        for function in file.nodes(ast.FunctionDef):
            if launcher := _launcher_of_copy(file, function, context):
                rest = f", **{function.args.kwarg.arg}" if function.args.kwarg else ""
                start = use_support(context, file, "launch.init_cpu_dist")
                file.insert_before(
                    function.body[ast.get_docstring(function) is not None],
                    f"if not {file.require('torch')}.cuda.is_available():\n"
                    f"    return {start}({launcher}{rest})",
                )


def _launcher_of_copy(file: PythonFile, function: ast.FunctionDef, context: Context) -> str | None:
    """For a function that, like `init_dist`, takes a launcher and ends by joining the group."""
    first = next((one.arg for one in function.args.args), None)
    tests = (one for one in file.nodes(ast.Compare, function) if dotted(one.left) == first)
    is_copy = (
        any(file.mentions("pytorch", within=test) for test in tests)
        and reaches(context, file, function.body[-1], "init_process_group")
        and reaches(context, file, function, "cuda")
    )
    return first if is_copy and not file.mentions("is_available", within=function) else None
