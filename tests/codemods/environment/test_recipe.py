"""What `migrate env` and the report's commands install. Nothing is downloaded here."""

import os
import shlex

import pytest

from codemods.environment.recipe import recipe_for
from migrate.env.recipe import Request
from tests.helpers.projects import migrate, upgrade, write_tree

PLUGIN = {
    "net.py": """
        import mmdet
        import timm
        import unheard_of

        try:
            import seaborn
        except ImportError:
            pass
        """,
    "requirements.txt": """
        -r requirements/tests.txt
        mmcv-full>=1.4  # compiled
        mmdet==2.20.0
        torch==1.9.0
        numpy<1.20
        openmim
        einops==0.3.0
        git+https://example.org/tools.git
        """,
    "requirements/tests.txt": "pytest\n",
}
STACKS = {
    "--to 2": "torch==1.13.1 numpy==1.26.4 mmcv-full==1.7.1 mmdet==2.28.2 yapf<=0.40.1",
    "--stack official": "torch==2.1.2 numpy==1.26.4 mmcv==2.1.0 mmengine==0.10.7 setuptools<80",
    "--stack onedl": "numpy>=2 onedl-mmengine==0.10.12 onedl-mmdetection==3.5.1",
    "--stack portable": "torch>=2.6 numpy>=2 mmcv-lite==2.1.0 mmengine==0.10.7 mmdet==3.3.0",
}


@pytest.fixture
def project(tmp_path):
    return write_tree(tmp_path / "project", PLUGIN)


def show_gpu(line, tmp_path, monkeypatch):
    write_tree(tmp_path, {"bin/nvidia-smi": f"#!/bin/sh\necho {shlex.quote(line)}\n"})
    (tmp_path / "bin/nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("options", STACKS)
def test_env_and_the_printed_command_install_the_same(project, options):
    commands = upgrade(project, *options.split())["next_steps"][-1]["commands"]
    (printed,) = (shlex.split(one) for one in commands if one.startswith("pip install"))
    recipe = recipe_for(Request(project))
    assert {*STACKS[options].split()} <= {*recipe.stack} & {*printed}
    assert recipe.own == ["einops==0.3.0", "timm"]
    assert {*recipe.own} <= {*printed}
    assert "openmim" not in printed
    assert any("git+https://example.org/tools.git" in note for note in recipe.notes)
    assert recipe.superseded == (["mmengine"] if "onedl" in options else [])


def test_the_old_stack_is_that_of_the_projects_release(project):
    upgrade(project, "--stack", "onedl")
    recipe = recipe_for(Request(project, old=True, cpu=True))
    assert recipe.own == ["einops==0.3.0", "timm"]
    assert {"mmdet==2.20.*", "mmcv-full==1.4.8", "torch==1.10.2"} <= {*recipe.stack}
    assert recipe.uv_options[-1].endswith("/cpu/torch1.10.0/index.html")
    assert (recipe.pythons, recipe.import_paths) == (("3.8",), [])


def test_torch_is_chosen_and_torchvision_follows(project):
    upgrade(project, "--stack", "portable")
    assert {"torch==2.10.*", "torchvision"} <= {*recipe_for(Request(project, torch="2.10")).stack}


def test_moving_from_the_official_stack_to_portable_moves_the_pins(project):
    upgrade(project)
    upgrade(project, "--stack", "portable")
    pins = (project / "requirements.txt").read_text().split()
    assert {"mmcv-lite>=2.1.0,<2.2.0", "torch>=2.6", "numpy>=2"} <= {*pins}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--torch", "2.10"), "`--stack portable` takes newer ones"),
        (("--torch", "new"), "is not a version"),
        (("--with", "two words"), "Invalid value for '--with'"),
    ],
)
def test_wrong_options_are_explained(project, tmp_path, options, message):
    upgrade(project)
    result = migrate("env", project, tmp_path / "env", *options)
    assert (result.exit_code, message in result.output) == (2, True)


def test_a_project_that_was_not_migrated_is_refused(project, tmp_path):
    result = migrate("env", project, tmp_path / "env")
    assert (result.exit_code, "has not been migrated" in result.output) == (2, True)


@pytest.mark.parametrize(
    ("gpu", "stack", "advice"),
    [
        ("NVIDIA GeForce RTX 5090, 12.0", "official", "--stack portable"),
        ("NVIDIA H100 80GB HBM3, 9.0", "official", "--stack portable"),
        ("Tesla V100-SXM2-32GB, 7.0", "portable", "--torch VERSION"),
        ("NVIDIA GeForce RTX 5090, 12.0", "portable", None),
        ("NVIDIA GeForce RTX 4090, 8.9", "official", None),
        ("Field compute_cap is not a valid field to query.", "official", None),
    ],
)
def test_a_gpu_that_the_stack_cannot_serve_is_named(
    project, tmp_path, monkeypatch, gpu, stack, advice
):
    show_gpu(gpu, tmp_path, monkeypatch)
    steps = [step["text"] for step in upgrade(project, "--stack", stack)["next_steps"]]
    assert any("runs on NVIDIA GPUs of compute capability" in step for step in steps)
    warnings = [step for step in steps if "cannot use" in step]
    assert len(warnings) == bool(advice)
    assert all(advice in one and gpu.partition(",")[0] in one for one in warnings)
