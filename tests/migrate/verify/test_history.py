import json
import subprocess

import pytest

from codemods.verify.tree import Tree
from migrate.errors import MigrateError, UsageError
from migrate.verify.copies import copy_project
from migrate.verify.history import find_past
from tests.helpers.projects import copy_sample, read_tree, upgrade, write_tree


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "-m", "step")


def old_files(project, scratch, revision=None):
    past = find_past(project, Tree(project).state, revision)
    return read_tree(copy_project(project, scratch, past.changes))


def forget_undo_data(project):
    for manifest in project.glob(".migrate/undo/*/manifest.json"):
        manifest.unlink()


@pytest.fixture
def project(tmp_path):
    return copy_sample("glimpse", tmp_path / "repository" / "nested")


def test_undo_data_gives_the_old_tree_and_leaves_the_project(project, tmp_path):
    original = read_tree(project)
    upgrade(project)
    migrated = read_tree(project, skip=())
    assert old_files(project, tmp_path / "scratch") == original
    assert read_tree(project, skip=()) == migrated


def test_a_1x_project_that_lived_on_2_is_compared_with_that_form(tmp_path):
    project = copy_sample("twin-heads", tmp_path / "a" / "b")
    upgrade(project, "--to", "2")
    write_tree(project, {"mmdet/later.py": "WRITTEN_ON = 2\n"})
    on_two = read_tree(project)
    upgrade(project)
    assert old_files(project, tmp_path / "scratch") == on_two


@pytest.mark.parametrize("committed", [False, True])
def test_git_gives_the_old_tree_of_a_folder_in_a_repository(project, tmp_path, committed):
    write_tree(project, {"configs/naïve name.py": "optimizer = dict(type='SGD', lr=0.1)\n"})
    git(tmp_path / "repository", "init")
    commit(project)
    original = read_tree(project)
    upgrade(project)
    forget_undo_data(project)
    if committed:
        commit(project)
        write_tree(project, {"tools/later.py": "print()\n"})
        commit(project)
    before = read_tree(tmp_path / "repository", skip=())
    assert old_files(project, tmp_path / "scratch") == original
    assert read_tree(tmp_path / "repository", skip=()) == before


def test_a_missing_past_and_a_wrong_revision_are_named(project, tmp_path):
    with pytest.raises(UsageError, match="neither undo data nor a commit"):
        old_files(project, tmp_path / "scratch")
    git(project, "init")
    commit(project)
    for revision in ("absent", "--output=file"):
        with pytest.raises(UsageError, match="cannot read the old project from git"):
            old_files(project, tmp_path / "scratch", revision)


def test_damaged_undo_data_is_not_taken_for_the_old_project(project, tmp_path):
    upgrade(project)
    files = json.loads((project / ".migrate/undo/0001/manifest.json").read_text())["files"]
    index = next(index for index, entry in enumerate(files) if entry["old_hash"])
    (project / f".migrate/undo/0001/old/{index}").write_text("other")
    with pytest.raises(MigrateError, match=r"is damaged.*--old-rev"):
        old_files(project, tmp_path / "scratch")


def test_a_copy_reaches_data_and_neighbours_and_its_own_links(tmp_path):
    files = {"p/configs/a.py": "new", "p/data/x.json": "data", "mmdetection/base.py": "base"}
    root = write_tree(tmp_path / "home", files) / "p"
    (root / "alias").symlink_to(root / "configs")
    copy = copy_project(root, tmp_path / "scratch", {"configs/a.py": b"old"})
    reached = ("alias/a.py", "data/x.json", "../mmdetection/base.py")
    assert [(copy / path).read_text() for path in reached] == ["old", "data", "base"]
    assert (root / "configs/a.py").read_text() == "new"
