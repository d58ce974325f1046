"""Compiled modules that a project's authors wrote or changed."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import is_support, use_support
from codemods.support.kernels import BUILD
from codemods.to_2.operators.extensions import Extension, build_command, extensions
from codemods.to_2.operators.kernel_imports import (
    LOADERS,
    bind_instead,
    compiled_names,
    kernel_imports,
    lazy_kernels,
    swig_wrapper,
)
from migrate.api import Context, Example, PythonFile, Safety, Shape

_SETUP = {
    "setup.py": "setup(ext_modules=[CUDAExtension('mmdet.ops.warp_cuda', ['warp.cu'])])\n",
    "mmdet/ops/__init__.py": "",
}


class CustomKernels(OwnCodeCodemod):
    """Let a custom kernel fail when it is used, and not when it is imported.

    Nothing can stand in for it, so it has to be built. Configs that do not reach it work without,
    and the others get an error with the command.
    """

    id = "custom-kernels"
    version = "2.x"
    safety = Safety.MANUAL
    shapes = (Shape.FORK, Shape.PLUGIN)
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
            path="layers.py",
            shape=Shape.PLUGIN,
            given={
                "ops/setup.py": "setup(ext_modules=[CppExtension('warp', glob('src/*.cpp'))])\n",
                "ops/src/warp.cpp": "",
            },
            before="import warp\n",
            after="""
            from mmdet_compat.kernels import CompiledModule

            warp = CompiledModule('warp', build='pip install --no-build-isolation ./ops')
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(
            "from . import warp_cuda\n",
            path="mmdet/ops/warp.py",
            given={**_SETUP, "mmdet/ops/warp_cuda.py": "forward = abs\n"},
        ),
    )

    def run(self, context: Context) -> None:
        names = context.scan.fact(compiled_names)
        for path in context.code_paths(*names) if names else ():
            if context.selected(path) and not is_support(context, path):
                context.edit(path, lambda file: self.visit(file, context))
        for module, (path, line) in lazy_kernels(context, *LOADERS).items():
            extension = _extension(context, module)
            message = (
                f"{module} is a custom compiled kernel; code that calls it fails until it is built"
            )
            if extension and extension.is_whole:
                fix = f"build it with `{build_command(context, extension, module)}`"
                context.report(Safety.REVIEW, path, line, message, fix)
            else:
                fix = "no setup script of the project builds it from sources that are here"
                context.report(Safety.MANUAL, path, line, message, f"{fix}; restore them")

    def visit(self, file: PythonFile, context: Context) -> None:
        for kernel in kernel_imports(file, context):
            statement = file.statement(kernel.alias)
            if file.enclosing(statement, ast.Try) or file.enclosing(statement, ast.FunctionDef):
                continue  # already optional, or already late
            extension = _extension(context, kernel.module)
            if extension and swig_wrapper(context, extension) == file.path:
                continue  # generated, and it calls the kernel as it is imported
            loader = use_support(context, file, f"kernels.{LOADERS[bool(kernel.function)]}")
            arguments = [repr(one) for one in (kernel.module, kernel.function) if one]
            if (command := build_command(context, extension, kernel.module)) != BUILD:
                arguments.append(f"build={command!r}")
            bind_instead(file, kernel, loader, arguments)


def _extension(context: Context, module: str) -> Extension | None:
    name = module.rpartition(".")[2]
    return next((one for one in context.once(extensions) if one.name == name), None)
