"""The extensions that a fork's setup.py compiles."""

import ast

from codemods.shared.pruning import prune
from codemods.to_2.operators.kernel_imports import (
    extension_name,
    kernel_imports,
    lazy_kernels,
    setup_script,
)
from codemods.to_2.operators.stock_operators import STOCK_MODULES
from migrate.api import Codemod, Context, Example, PythonFile, Shape, keyword

SWITCH = "BUILD_KERNELS"


class SetupExtensions(Codemod):
    """Take the replaced operators out of setup.py, so that the fork installs with no compiler.

    Custom kernels stay, and are built when `BUILD_KERNELS=1` is set.
    """

    id = "setup-extensions"
    version = "2.x"
    shapes = (Shape.FORK,)
    examples = (
        Example(
            path="setup.py",
            before="""
            from setuptools import setup
            from torch.utils.cpp_extension import BuildExtension, CUDAExtension


            def make_cuda_ext(name):
                return CUDAExtension(name)


            setup(
                name='mmdet',
                ext_modules=[make_cuda_ext(name='nms_cuda')],
                cmdclass={'build_ext': BuildExtension})
            """,
            after="""
            from setuptools import setup


            setup(
                name='mmdet')
            """,
        ),
        Example(
            path="setup.py",
            before="""
            import os

            setup(
                name='mmdet',
                ext_modules=[
                    make_cuda_ext(name='nms_cuda'),
                    make_cuda_ext(name='warp_cuda'),
                ])
            """,
            after="""
            import os

            setup(
                name='mmdet',
                ext_modules=[
                    make_cuda_ext(name='warp_cuda'),
                ] if os.getenv('BUILD_KERNELS') else [])
            """,
        ),
        Example("setup(name='mmdet')\n", path="setup.py"),
    )

    def run(self, context: Context) -> None:
        if context.selected(path := setup_script(context)):
            context.edit(path, lambda file: self._visit(file, context))

    def _visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named("setup"):
            extensions = keyword(call, "ext_modules")
            if extensions is None or file.mentions(SWITCH, within=extensions):
                continue
            is_list = isinstance(extensions, ast.List)
            listed = getattr(extensions, "elts", [])
            unneeded = STOCK_MODULES - _still_imported(context)
            kept = [one for one in listed if extension_name(one) not in unneeded]
            removed: list[ast.AST] = [one for one in listed if one not in kept]
            with file.edit_call(call) as edit:
                if is_list and not kept:
                    edit.remove("ext_modules")
                    commands = keyword(call, "cmdclass")
                    if isinstance(commands, ast.Dict) and len(commands.keys) == 1:
                        edit.remove("cmdclass")
                        removed.append(commands)
                else:
                    code = _listing(file, extensions, kept) if is_list else file.code(extensions)
                    switch = file.style.adapt(f"{file.require('os')}.getenv('{SWITCH}')")
                    edit.set("ext_modules", f"{code} if {switch} else []")
            prune(file, removed, top_level=True)


def _still_imported(context: Context) -> set[str]:
    files = context.python_files(*STOCK_MODULES)
    direct = {kernel.kernel for file in files for kernel in kernel_imports(file, context)}
    return direct | {module.rpartition(".")[2] for module in lazy_kernels(context)}


def _listing(file: PythonFile, old: ast.expr, kept: list[ast.expr]) -> str:
    if kept[0].lineno == old.lineno:
        return f"[{', '.join(map(file.code, kept))}]"
    lines = "".join(f"{file.indent(one)}{file.code(one)},\n" for one in kept)
    return f"[\n{lines}{file.indent(old)}]"
