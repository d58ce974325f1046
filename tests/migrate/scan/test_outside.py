"""Code above PATH that the project imports is migrated with it, or named."""

import shutil
import subprocess

import pytest

from codemods.verify.tree import Tree
from migrate.verify.copies import copy_project
from migrate.verify.history import find_past
from tests.helpers.plugins import findings
from tests.helpers.projects import migrate, read_tree, upgrade, write_tree

NET = """
    try:
        from mmcv.runner import BaseModule
        from mmdet.utils import get_root_logger
    except ImportError:
        print('classification only')
    from .blocks import Block
    """
OLD = "from mmcv.runner import BaseModule\n\nBlock = BaseModule\n"
FACTORY = """
    import sys

    sys.path.append('..')
    from mmdet.models.builder import BACKBONES
    from nets.net import Block

    BACKBONES.register_module(module=Block)
    """
FILES = {
    "nets/__init__.py": "",
    "nets/net.py": NET,
    "nets/blocks.py": OLD,
    "nets/unused.py": OLD,
    "det/factory.py": FACTORY,
    "det/configs/a.py": "optimizer = dict(type='SGD', lr=0.1)\n",
}


def git(folder, *arguments, **options):
    identity = ("-c", "user.name=t", "-c", "user.email=t@example.invalid")
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, **options)


@pytest.fixture
def repository(tmp_path):
    folder = write_tree(tmp_path / "repository", FILES)
    for command in ("init -q", "add -A", "commit -qm before"):
        git(folder, *command.split())
    return folder


def test_imported_modules_are_migrated_and_undone(repository):
    before = read_tree(repository)
    report = upgrade(repository / "det")
    after = read_tree(repository)
    assert b"from mmdet_compat.root_logger import get_root_logger" in after["nets/net.py"]
    assert b"from mmengine.model import BaseModule" in after["nets/blocks.py"]
    assert after["nets/unused.py"] == before["nets/unused.py"]
    assert "det/mmdet_compat/root_logger.py" in after
    assert {"../nets/net.py", "../nets/blocks.py"} <= dict(findings(report, "review")).keys()
    assert upgrade(repository / "det")["files"] == []
    migrate("undo", repository / "det")
    assert read_tree(repository) == before


def test_the_patch_applies_where_it_says(repository, tmp_path):
    other = shutil.copytree(repository, tmp_path / "other")
    result = migrate("upgrade", repository / "det", "--dry-run", "--format", "patch")
    assert f"Apply this patch in {repository}." in result.stderr
    git(repository, "apply", input=result.stdout_bytes)
    upgrade(other / "det")
    assert read_tree(repository) == read_tree(other)


@pytest.mark.parametrize("revision", [None, "HEAD"])
def test_the_old_side_of_verify_has_the_old_modules(repository, tmp_path, revision):
    upgrade(root := repository / "det")
    copy = copy_project(root, tmp_path / "copy", find_past(root, None, revision).changes)
    assert (copy / "../nets/blocks.py").read_text() == OLD
    assert (repository / "nets/blocks.py").read_text() != OLD


def test_verify_and_env_find_modules_that_only_pythonpath_made_importable(repository, tmp_path):
    root = write_tree(repository / "det", {"factory.py": "from nets.blocks import Block\n"})
    copy = copy_project(root, tmp_path / "copy", {})
    assert Tree(root).folders_above == [repository]
    assert Tree(copy, Tree(root)).folders_above == [copy.parent]
    assert Tree(write_tree(root, {"factory.py": "import torch\n"})).folders_above == []


def test_a_link_into_the_repository_is_followed(repository, tmp_path):
    root = write_tree(repository / "det", {"factory.py": FACTORY.replace("nets.net", "linked.net")})
    (root / "linked").symlink_to("../nets")
    upgrade(root)
    assert "mmengine" in (repository / "nets/blocks.py").read_text()
    copy = copy_project(root, tmp_path / "copy", find_past(root, None, None).changes)
    assert (copy / "linked/blocks.py").read_text() == OLD


def test_a_folder_that_sys_path_names_is_searched(repository):
    factory = FACTORY.replace("'..'", "'../nets'").replace("nets.net", "unused")
    upgrade(write_tree(repository / "det", {"factory.py": factory}))
    assert "mmengine" in (repository / "nets/unused.py").read_text()


@pytest.mark.parametrize("why", ["no repository", "link", "another repository"])
def test_what_cannot_be_migrated_is_named(repository, tmp_path, why):
    if why == "no repository":
        shutil.rmtree(repository / ".git")
    elif why == "link":
        (repository / "nets").symlink_to((repository / "nets").rename(tmp_path / "elsewhere"))
    else:
        git(repository / "nets", "init", "-q")
    report = upgrade(repository / "det")
    assert "../nets/__init__.py is imported here" in dict(findings(report, "manual"))["factory.py"]
    assert (repository / "nets/blocks.py").read_text() == OLD


def test_a_copy_of_mmcv_is_switched_off_and_otherwise_left_alone(tmp_path):
    copy = {"__init__.py": "from .runner import *\n", "runner/__init__.py": OLD, "tools.py": OLD}
    files = {f"mmcv-1.4.0/mmcv/{path}": text for path, text in copy.items()}
    files |= {"mmcv-1.4.0/requirements.txt": "mmdet==2.5.0\n", "factory.py": NET}
    report = upgrade(write_tree(tmp_path, files))
    changed = {one["path"] for one in report["files"] if one["path"].startswith("mmcv")}
    assert changed == {"mmcv-1.4.0/mmcv/__init__.py", "mmcv-1.4.0/mmcv/__init__.py.unused"}
    assert [path for path, _ in findings(report, "manual") if "mmcv-" in path] == [max(changed)]
    assert (tmp_path / "mmdet_compat").is_dir()
    assert upgrade(tmp_path)["files"] == []
