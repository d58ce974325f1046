"""Compiled modules that a fork's authors wrote or changed."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import is_support, use_support
from codemods.to_2.operators.kernel_imports import (
    LOADERS,
    compiled_names,
    kernel_imports,
    lazy_kernels,
)
from migrate.api import Context, Example, PythonFile, Safety, Shape

_SETUP = {"setup.py": "CUDAExtension('mmdet.ops.warp_cuda')\n", "mmdet/ops/__init__.py": ""}


class CustomKernels(OwnCodeCodemod):
    """Let a custom kernel fail when it is used, and not when it is imported.

    Nothing can stand in for it, and old sources seldom compile against a new torch. Configs that
    do not reach it keep working meanwhile.
    """

    id = "custom-kernels"
    version = "2.x"
    safety = Safety.MANUAL
    shapes = (Shape.FORK,)
    examples = (
        Example(
            path="mmdet/ops/warp.py",
            given=_SETUP,
            before="""
            import torch

            from . import warp_cuda

            def warp(x):
                return warp_cuda.forward(x)
            """,
            after="""
            import torch

            from mmdet.compat.kernels import CompiledModule

            warp_cuda = CompiledModule('mmdet.ops.warp_cuda')

            def warp(x):
                return warp_cuda.forward(x)
            """,
            findings=(Safety.MANUAL,),
        ),
        Example(
            "from . import warp_cuda\n",
            path="mmdet/ops/warp.py",
            given={**_SETUP, "mmdet/ops/warp_cuda.py": "forward = abs\n"},
        ),
    )

    def run(self, context: Context) -> None:
        for path in context.code_paths(*context.scan.fact(compiled_names)):
            if context.selected(path) and not is_support(context, path):
                context.edit(path, lambda file: self.visit(file, context))
        for module, (path, line) in lazy_kernels(context).items():
            message = (
                f"{module} is a custom compiled kernel; code that calls it fails until it is built"
            )
            fix = (
                "port its sources to the new torch (AT_CHECK is TORCH_CHECK; THC is gone), then "
                "`BUILD_KERNELS=1 pip install --no-build-isolation -e .`"
            )
            context.report(Safety.MANUAL, path, line, message, fix)

    def visit(self, file: PythonFile, context: Context) -> None:
        for kernel in kernel_imports(file, context):
            statement = file.statement(kernel.alias)
            if file.enclosing(statement, ast.Try) or file.enclosing(statement, ast.FunctionDef):
                continue  # already optional, or already late
            loader = use_support(context, file, f"kernels.{LOADERS[bool(kernel.function)]}")
            arguments = ", ".join(map(repr, filter(None, (kernel.module, kernel.function))))
            block = file.block(statement)
            rest = block[block.index(statement) :]
            code = next(
                (one for one in rest if not isinstance(one, ast.Import | ast.ImportFrom)), None
            )
            last_import = rest[rest.index(code) - 1] if code else rest[-1]
            # In a package's __init__, the modules imported next may need the name.
            beside = statement if file.path.endswith("__init__.py") else last_import
            assignment = f"{kernel.local} = {loader}({arguments})"
            if beside is statement and len(getattr(statement, "names", ())) == 1:
                file.replace_statement(statement, assignment)
            else:
                file.drop_import(kernel.alias)
                file.insert_after(beside, f"\n{assignment}")
