"""Build one of the project's extensions as its setup script describes it, and load the result."""

from __future__ import annotations

import importlib.machinery
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import setuptools
import torch
from torch.utils import cpp_extension

from . import guards
from .compiling import NotCompiled, compile_extension, load


def main(request: dict[str, Any]) -> dict[str, Any]:
    guards.protect(request["project"])
    name, place = request["name"], Path(request["place"])
    if _is_built(name, place):
        return {"already": True}
    lacking = _why_no_cuda() if request["cuda"] else "CUDA is not wanted"
    script = Path(request["script"]).absolute()
    os.chdir(script.parent)
    try:
        options = _described(script, with_cuda=not lacking)
    except (Exception, SystemExit) as error:
        why = f"{request['script']} stops with {type(error).__name__}: {error}"
        if lacking and request["has_cuda"]:
            return {"skipped": lacking}
        return {"skipped" if isinstance(error, ModuleNotFoundError) else "error": why}
    listed = options.get("ext_modules") or ()
    extension = next((one for one in listed if one.name.rpartition(".")[2] == name), None)
    if extension is None:
        return {"skipped": f"{request['script']} does not build it on this machine"}
    sources = list(map(str, extension.sources))
    uses_cuda = any(one.endswith(".cu") for one in sources)
    if lacking and uses_cuda:
        return {"skipped": lacking}
    try:
        built = compile_extension(extension, "-O0", options.get("cmdclass"))
        load(name, built)
    except NotCompiled as error:
        return error.answer
    (place / built.name).unlink(missing_ok=True)  # a link to the project's own build
    shutil.copy(built, place)
    return {"sources": len(sources), "cuda": uses_cuda, "left_out": lacking}


def _is_built(name: str, place: Path) -> bool:
    spec = importlib.machinery.PathFinder.find_spec(name, [str(place), *sys.path])
    if not spec or not isinstance(spec.loader, importlib.machinery.ExtensionFileLoader):
        return False
    try:
        return bool(load(name, Path(spec.loader.path)))
    except NotCompiled:  # for another torch
        return False


def _why_no_cuda() -> str | None:
    if not torch.version.cuda:
        return "this torch has no CUDA"
    home = cpp_extension.CUDA_HOME
    if not home or not Path(home, "bin/nvcc").exists():
        return "nvcc is not installed (see CUDA_HOME)"
    release = subprocess.check_output([f"{home}/bin/nvcc", "--version"], text=True)
    if f"release {torch.version.cuda.partition('.')[0]}." not in release:
        return f"nvcc is not that of this torch's CUDA {torch.version.cuda}"
    return None


def _described(script: Path, with_cuda: bool) -> dict[str, Any]:
    """What the script passes to `setup`. Scripts ask for a GPU, which compiling does not need."""
    os.environ.update(BUILD_KERNELS="1", FORCE_CUDA=str(int(with_cuda)))
    sys.argv = [str(script), "build_ext"]
    options: dict[str, Any] = {}
    setuptools.setup = importlib.import_module("distutils.core").setup = options.update  # type: ignore[attr-defined]
    setuptools.Distribution.fetch_build_eggs = lambda *_: []  # it would download
    if not with_cuda:
        cpp_extension.CUDAExtension = cpp_extension.CppExtension
    with mock.patch("torch.cuda.is_available", return_value=with_cuda):
        runpy.run_path(str(script), run_name="__main__")
    return options
