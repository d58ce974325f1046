"""The compiler flags of a setup script that builds with torch."""

import ast
import re

from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety, Shape

_STANDARD = re.compile(r"(--?std=|/std:)(c|gnu)\+\+(0x|11|14|17|1y|1z)")
_OPTION = r"--?(gencode|generate-code|arch|gpu-architecture|code|gpu-code)"
_TARGET = r"(arch=)?(sm|compute)_\d+.*"
_ARCHITECTURE = re.compile(rf"{_OPTION}([= ]{_TARGET})?|{_TARGET}")


class KernelFlags(PythonCodemod):
    """Leave the C++ standard and the GPU architectures to torch.

    Its headers need a newer standard than old scripts name, and nvcc has dropped old GPUs. Torch
    builds for the cards that it sees, or for those in `TORCH_CUDA_ARCH_LIST`.
    """

    id = "kernel-flags"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    triggers = ("cpp_extension",)
    examples = (
        Example(
            path="setup.py",
            before="""
            from torch.utils.cpp_extension import CUDAExtension

            flags = ['-O3', '-std=c++11', '-gencode', 'arch=compute_35,code=sm_35']
            flags.append('-arch=sm_52')
            CUDAExtension('warp', ['warp.cu'], extra_compile_args={'nvcc': flags})
            """,
            after="""
            from torch.utils.cpp_extension import CUDAExtension

            flags = ['-O3']
            CUDAExtension('warp', ['warp.cu'], extra_compile_args={'nvcc': flags})
            """,
            findings=(Safety.SAFE,),
        ),
        Example("from torch.utils.cpp_extension import load\n\nFLAGS = ['-std=c++20', '-arch']\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if not any("torch.utils.cpp_extension" in name for _, name in file.imported()):
            return
        old = []
        for listing in file.nodes(ast.List):
            if flags := _old_flags(listing.elts):
                _remove(file, listing, flags)
                old += flags
        for call in file.calls_named("append"):
            if isinstance(file.parent(call), ast.Expr) and (flags := _old_flags(call.args)):
                file.remove(file.statement(call))
                old += flags
        if targets := [one for one in old if _ARCHITECTURE.fullmatch(str(one.value))]:
            message = (
                "the fixed GPU architectures are gone; torch builds for the cards that it sees"
            )
            fix = "to build for others, set TORCH_CUDA_ARCH_LIST"
            context.report(Safety.SAFE, file.path, targets[0], message, fix)


def _old_flags(items: list[ast.expr]) -> list[ast.Constant]:
    """An option and its value may be two items, and go only together."""
    texts = [str(one.value) if isinstance(one, ast.Constant) else "" for one in items]
    found = []
    for index, text in enumerate(texts):
        if re.fullmatch(_OPTION, text) and re.fullmatch(_TARGET, "".join(texts[index + 1 :][:1])):
            found += items[index : index + 2]
        elif _STANDARD.fullmatch(text) or re.fullmatch(rf"{_OPTION}[= ]{_TARGET}", text):
            found.append(items[index])
    return [one for one in found if isinstance(one, ast.Constant)]


def _remove(file: PythonFile, listing: ast.List, flags: list[ast.Constant]) -> None:
    spans = [file.span(one) for one in listing.elts]
    kept = [index for index, one in enumerate(listing.elts) if one not in flags]
    if not kept:
        file.replace(listing, "[]")
        return
    for index in set(range(kept[-1])) - set(kept):
        file.splice(spans[index][0], spans[index + 1][0], "")
    file.splice(spans[kept[-1]][1], spans[-1][1], "")
