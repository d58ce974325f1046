"""The extensions that a project's setup scripts compile."""

import ast
from functools import partial

from codemods.shared.pruning import prune
from codemods.to_2.operators.extensions import (
    SWITCH,
    Extension,
    extension_name,
    extensions,
    is_main_script,
)
from codemods.to_2.operators.kernel_imports import needed_kernels, setup_script
from codemods.to_2.operators.recognition import closest_operator, stock_departures
from codemods.to_2.operators.stock_operators import STOCK_MODULES
from migrate.api import Codemod, Context, Example, PythonFile, Safety, Shape, keyword


class SetupExtensions(Codemod):
    """Take the replaced operators out of setup.py, so that the project installs with no compiler.

    Custom kernels stay, and are built when `BUILD_KERNELS=1` is set. A script that only built
    replaced operators goes with them.
    """

    id = "setup-extensions"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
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
        Example(
            "import torch\n",
            given={"mmdet/ops/setup.py": "setup(ext_modules=[CUDAExtension('carafe_cuda')])\n"},
            then={"mmdet/ops/setup.py": None},
            findings=(Safety.SAFE,),
        ),
        Example("setup(ext_modules=[CUDAExtension('warp_cuda')])\n", path="mmdet/ops/setup.py"),
        Example("setup(name='mmdet')\n", path="setup.py"),
    )

    def run(self, context: Context) -> None:
        built = extensions(context)
        needed = {module.rpartition(".")[2] for module in needed_kernels(context)}
        scripts = {one.script for one in built}
        if context.project.shape is Shape.FORK:
            scripts.add(setup_script(context))
        for path in sorted(filter(context.selected, scripts)):
            own = [one for one in built if one.script == path]
            live = {one.name for one in own if one.name in needed or not _is_replaced(context, one)}
            unneeded = ({one.name for one in own} | STOCK_MODULES) - live - needed
            is_idle = bool(own) and not live
            if is_idle and not is_main_script(context, path):
                context.delete(path)
                message = "removed, since all the kernels that it built have been replaced"
                fix = "leave it out of your build scripts and instructions"
                context.report(Safety.SAFE, path, 1, message, fix)
            else:
                context.edit(path, partial(_visit, context, unneeded, is_idle))


def _is_replaced(context: Context, extension: Extension) -> bool:
    if not extension.name:
        return False
    if extension.name in STOCK_MODULES:
        return not stock_departures(context, extension.files)
    match = closest_operator(context, extension)
    return bool(match and not match.departures and match.operator.place(context))


def _visit(context: Context, unneeded: set[str], is_idle: bool, file: PythonFile) -> None:
    for call in file.calls_named("setup"):
        if (value := keyword(call, "ext_modules")) is None:
            continue
        # Whoever runs the script of an operator wants it built.
        adds_switch = is_main_script(context, file.path) and not file.mentions(SWITCH, within=value)
        listing = value.body if isinstance(value, ast.IfExp) else value
        listed = listing.elts if isinstance(listing, ast.List) else []
        kept = [one for one in listed if extension_name(one, file) not in unneeded]
        removed: list[ast.AST] = [one for one in listed if one not in kept]
        if is_idle or (isinstance(value, ast.List) and not kept):
            removed = [value]
            with file.edit_call(call) as edit:
                edit.remove("ext_modules")
                commands = keyword(call, "cmdclass")
                if isinstance(commands, ast.Dict) and len(commands.keys) == 1:
                    edit.remove("cmdclass")
                    removed.append(commands)
        elif adds_switch:
            code = _listing(file, value, kept) if isinstance(value, ast.List) else file.code(value)
            if isinstance(value, ast.IfExp):
                code, removed = f"({code})", []
            switch = file.style.adapt(f"{file.require('os')}.getenv('{SWITCH}')")
            with file.edit_call(call) as edit:
                edit.set("ext_modules", f"{code} if {switch} else []")
        elif removed:
            file.replace(listing, _listing(file, listing, kept) if kept else "[]")
        prune(file, removed, top_level=True)


def _listing(file: PythonFile, old: ast.expr, kept: list[ast.expr]) -> str:
    if kept[0].lineno == old.lineno:
        return f"[{', '.join(map(file.code, kept))}]"
    lines = "".join(f"{file.indent(one)}{file.code(one)},\n" for one in kept)
    return f"[\n{lines}{file.indent(old)}]"
