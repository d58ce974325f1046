"""From a migrated project to the recipe of its environment."""

import re
import sys
from pathlib import Path

from packaging.specifiers import SpecifierSet

from codemods.mmdet.stacks import MMCV_FULL, Kernels, Stack, stack_for, stack_of_release
from codemods.requirements.install_advice import gpu_warnings
from codemods.requirements.packages import OPERATORS, own_packages, stack_packages
from codemods.verify.choose import choose_configs
from codemods.verify.tree import Tree
from migrate.api import Context
from migrate.env.recipe import Recipe, Request
from migrate.errors import UsageError
from migrate.scan.root import locate


def recipe_for(request: Request) -> Recipe:
    root, scope = locate(request.path)
    tree, notes = Tree(root), []
    project, state = tree.project, tree.state
    if request.old:
        stack = stack_of_release(project.origin) or MMCV_FULL
        if stack is MMCV_FULL:
            notes.append(
                f"mmdet {project.origin} cannot be had without compiling. On this stack "
                "`migrate verify` runs the project's `--to 2` form."
            )
    elif state and state.reached > 1:
        stack = stack_for(state.reached, state.stack)
    else:
        raise UsageError(f"{root} has not been migrated; run `migrate upgrade` first, or add --old")

    context = Context(project, tree.workspace, project.reached, stack.name)
    packages = stack_packages(context, stack, request.old)
    if request.torch:
        packages |= {"torch": _torch(request.torch, stack), "torchvision": "torchvision"}
    options = ["--torch-backend", "cpu"] if request.cpu else []
    wheels = request.wheels
    if stack.kernels is Kernels.WHEELS:
        wheels = wheels or stack.mmcv_wheels(cpu=request.cpu or sys.platform == "darwin")
        options += ["--only-binary", stack.pins["mmcv"].name]
    else:
        packages["mmcv"] = re.sub("^mmcv(-lite)?", "mmcv-lite", packages["mmcv"])
        packages["operators"] = f"mmdet-migrate-operators @ {OPERATORS.as_uri()}"
    if stack.kernels is Kernels.CONDA:
        notes.append("No wheel of mmcv fits this torch, so the portable operators stand in for it.")
    if not request.cpu:
        notes.append("Torch with CUDA is about 3 GB of that; `--device cpu` leaves CUDA out.")
    if not request.cpu and not request.torch:
        notes += [f"This stack runs on NVIDIA GPUs of {stack.gpus}.", *gpu_warnings(stack)]
    own, unread = own_packages(context, stack)
    notes += [f"Not installed, because it is no plain requirement: {line}" for line in unread]

    # The files on disk are the migrated ones, which an old stack cannot import.
    in_use = not request.old
    return Recipe(
        title=f"the {stack.name} stack",
        pythons=(stack.python, *stack.other_pythons),
        stack=list(packages.values()),
        own=own,
        uv_options=options + (["--find-links", wheels] if wheels else []),
        superseded=["mmengine"] if stack.kernels is Kernels.CONDA else [],
        import_paths=[*tree.import_paths, *tree.folders_above] if in_use else [],
        probe=Path(__file__).with_name("probe.py"),
        probe_request={
            "root": str(root),
            "stock": "mmdet" in packages,
            "package": (project.package or "mmdet") if in_use else None,
            "modules": tree.registering_modules if in_use else [],
            "configs": choose_configs(tree, scope).configs[:1] if in_use else [],
        },
        notes=notes,
    )


def _torch(version: str, stack: Stack) -> str:
    if not re.fullmatch(r"\d+\.\d+(\.\d+)?", version):
        raise UsageError(f"--torch: '{version}' is not a version; write it like 2.10 or 2.10.0")
    allowed = stack.pins["torch"].allowed
    if version not in SpecifierSet(allowed):
        other = "" if stack.kernels is Kernels.PORTABLE else "; `--stack portable` takes newer ones"
        raise UsageError(f"--torch: the {stack.name} stack needs torch{allowed}{other}")
    return f"torch=={version}" + (".*" if version.count(".") == 1 else "")
