"""The end of the report: how to install the stack, and whether it serves this machine's GPUs."""

import shlex
import subprocess

from codemods.mmdet.stacks import PORTABLE, Kernels, Stack
from codemods.requirements.packages import OPERATORS, own_packages, project_folder, stack_packages
from migrate.api import Context


def advise_install(context: Context, stack: Stack) -> None:
    context.advise(f"The {stack.name} stack runs on NVIDIA GPUs of {stack.gpus}.")
    for warning in gpu_warnings(stack):
        context.advise(warning)
    text = (
        "`migrate env PATH DIR` creates its environment. Or, in the project's folder and a new "
        f"Python {stack.python} environment:"
    )
    context.advise(text, *map(shlex.join, install_commands(context, stack)))


def install_commands(context: Context, stack: Stack) -> list[list[str]]:
    """Everything in one `pip install`, since a later one would undo the limits of an earlier."""
    packages, commands, options = stack_packages(context, stack), [], []
    if stack.kernels is Kernels.WHEELS:
        # Without a wheel pip would compile mmcv, and silently leave out its kernels.
        options = ["--only-binary", stack.pins["mmcv"].name, "-f", stack.mmcv_wheels()]
    elif stack.kernels is Kernels.PORTABLE:
        options = [str(OPERATORS)]
    else:
        torch, _, mmcv = (packages.pop(name) for name in ("torch", "torchvision", "mmcv"))
        commands = [
            ["conda", "install", "--yes", "-c", "conda-forge", f"py{torch}", "torchvision", mmcv],
            # mmcv brings the official mmengine, whose files the onedl one would share.
            ["pip", "uninstall", "--yes", "mmengine", "mmengine-lite"],
        ]
    wanted = dict.fromkeys([*packages.values(), *own_packages(context, stack)[0], "wheel"])
    commands.append(["pip", "install", *wanted, *options])
    folder = project_folder(context)
    if context.exists(f"{folder}setup.py"):
        commands.append(
            ["pip", "install", "--no-deps", "--no-build-isolation", "-e", f"./{folder}"]
        )
    return commands


def gpu_warnings(stack: Stack) -> list[str]:
    warnings = []
    for name, capability in _gpus_found().items():
        if not stack.gpus.oldest <= capability <= stack.gpus.newest:
            text = f"It cannot use this machine's {name} (compute capability {capability})."
            if stack is not PORTABLE and capability > stack.gpus.newest:
                text += " Migrate with `--stack portable`, which runs on the newest torch."
            elif stack is PORTABLE:
                text += " Choose a torch that can, with `migrate env --torch VERSION`."
            warnings.append(text)
    return warnings


def _gpus_found() -> dict[str, float]:
    query = ["nvidia-smi", "--query-gpu=name,compute_cap", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True)
        rows = (line.rpartition(",") for line in listed.stdout.splitlines())
        return {name.strip(): float(capability) for name, _, capability in rows}
    except (OSError, ValueError, subprocess.SubprocessError):
        return {}
