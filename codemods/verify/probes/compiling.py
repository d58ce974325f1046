"""Compiling an extension against this interpreter's torch, in a temporary folder."""

from __future__ import annotations

import importlib.util
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import setuptools
import torch
from torch.utils.cpp_extension import BuildExtension

# gcc and clang write `file:line:column: error: ...`, and nvcc `file(line): error: ...`.
_ERROR = re.compile(r"^(?:(\S+?)[:(](\d+)(?::\d+|\))?: )?.*?\b(?:error|fatal) *: (.*)", re.M)


class NotCompiled(Exception):
    def __init__(self, **answer: Any) -> None:
        self.answer = answer


def compile_extension(extension: Any, level: str, commands: dict[str, Any] | None = None) -> Path:
    if not shutil.which(os.environ.get("CXX", "c++").split()[0]):
        raise NotCompiled(skipped="no C++ compiler is installed")
    folder = Path(tempfile.mkdtemp())
    os.environ.setdefault("MAX_JOBS", "1")
    os.environ.setdefault("TORCH_CUDA_ARCH_LIST", "8.0")
    # Torch's wheels bring the headers of cuBLAS and the like, which a bare nvcc lacks.
    wheels = map(str, Path(torch.__file__).parents[1].glob("nvidia/*/include"))
    paths = filter(None, [os.environ.get("CPLUS_INCLUDE_PATH"), *wheels])
    os.environ["CPLUS_INCLUDE_PATH"] = os.pathsep.join(paths)
    _optimise(extension, level)
    commands = {"build_ext": BuildExtension} if commands is None else commands
    distribution = setuptools.Distribution({"ext_modules": [extension], "cmdclass": commands})
    command: Any = distribution.get_command_obj("build_ext")
    command.build_lib, command.build_temp = str(folder / "built"), str(folder / "objects")
    with (folder / "log").open("w") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    try:
        distribution.run_command("build_ext")
    except Exception as error:
        found = _ERROR.search(f"{(folder / 'log').read_text(errors='replace')}\n{error}")
        file, line, what = found.groups() if found else (None, None, str(error)[-300:])
        raise NotCompiled(error=what, file=file and str(Path(file).absolute()), line=line) from None
    return Path(command.get_ext_fullpath(extension.name))


def load(name: str, file: Path) -> Any:
    """Only loading shows a symbol that nothing defines."""
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    try:
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    except ImportError as error:
        raise NotCompiled(error=f"it does not load: {error}") from None
    return module


def _optimise(extension: Any, level: str) -> None:
    flags = extension.extra_compile_args
    for compiler, listed in flags.items() if isinstance(flags, dict) else [("cxx", flags)]:
        listed[:] = [*(one for one in listed if not re.fullmatch(r"-O\d", one)), level]
        listed += ["-g0"] if compiler == "cxx" and isinstance(flags, dict) else []
