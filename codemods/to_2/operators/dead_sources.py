"""The sources of kernels that were replaced."""

import ast
import posixpath

from codemods.to_2.operators.cpp import HEADERS
from codemods.to_2.operators.extensions import (
    SOURCES,
    extensions,
    is_generated,
    source_text,
    with_headers,
)
from codemods.to_2.operators.kernel_imports import needed_kernels
from codemods.to_2.operators.recognition import STOCK, definitions_in, is_stock, known_prints
from codemods.to_2.operators.well_known import OPERATORS
from migrate.api import Codemod, Context, Example, Safety, Shape

_SOURCE = """
#include <torch/extension.h>

std::vector<at::Tensor> forward(at::Tensor x) { return {std::get<0>(x.cummax(2))}; }
"""
_REPLACED = {"mmdet/compat/corner_pools.py": ""}
_OTHER_BUILDS = ("*Makefile", "*CMakeLists.txt", "*.cmake", "*.sh")


class DeadSources(Codemod):
    """Remove the C++ and CUDA sources that nothing builds any more.

    A file goes only if all its code is that of a known kernel which has been replaced. Whatever
    the authors wrote or changed stays, built or not.
    """

    id = "dead-sources"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    examples = (
        Example(
            "import torch\n",
            given={**_REPLACED, "src/pool.cpp": _SOURCE},
            then={"src/pool.cpp": None},
            findings=(Safety.SAFE,),
        ),
        Example(_SOURCE.replace("(2)", "(1)"), path="src/pool.cpp", given=_REPLACED),
        Example("load('pool', ['src/pool.cpp'])\n", given={**_REPLACED, "src/pool.cpp": _SOURCE}),
    )

    def run(self, context: Context) -> None:
        paths = context.matching(*(f"*{ending}" for ending in (*SOURCES, *HEADERS, ".i")))
        dead = sorted(filter(context.selected, _dead(context, paths))) if paths else []
        for path in dead:
            with context.guarding(path):
                context.delete(path)
                context.report(Safety.SAFE, path, 1, "removed, since nothing builds it any more")


def _dead(context: Context, paths: list[str]) -> set[str]:
    replaced = [one.id for one in OPERATORS if one.place(context)]
    known = {h for key in (STOCK, *replaced) for one in known_prints()[key].versions for h in one}
    wanted = _wanted(context, paths)
    written = [one for one in paths if not is_generated(context, one) and not one.endswith(".i")]
    unwanted = set(written) - wanted
    copies = {path for path in unwanted if is_stock(context, path)}
    code = {
        path: {one.hash for _, one in definitions_in(context, [path])} for path in unwanted - copies
    }
    copies |= {path for path, hashes in code.items() if hashes and hashes <= known}
    # Headers that only declare, and what is generated, belong to the source of their name.
    stems = {_stem(path) for path in copies}
    bare = {path for path in paths if not code.get(path) and path not in wanted}
    dead = copies | (bare & with_headers(context, copies)) | {p for p in bare if _stem(p) in stems}
    dead -= with_headers(context, set(paths) - dead)
    return {path for path in dead if source_text(context, path)}


def _stem(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("_wrap")


def _wanted(context: Context, paths: list[str]) -> set[str]:
    """What a setup script builds, what any other build names, and what a kernel in use may need."""
    built = extensions(context)
    scripts, names = {one.script for one in built}, {one.name for one in built}
    files = (one for one in context.python_files(*SOURCES) if one.path not in scripts)
    words = [str(node.value) for file in files for node in file.nodes(ast.Constant)]
    words += [w for p in context.matching(*_OTHER_BUILDS) for w in source_text(context, p).split()]
    named = {posixpath.basename(word.strip("\"')")) for word in words}
    folders = tuple(
        posixpath.join(posixpath.dirname(path), "")
        for module, (path, _) in needed_kernels(context).items()
        if module.rpartition(".")[2] not in names
    )
    others = (p for p in paths if posixpath.basename(p) in named or p.startswith(folders))
    return {*others, *(path for one in built for path in one.files)}
