"""What `migrate checkpoint` refuses before it needs torch."""

import json
import sys

import pytest

from tests.helpers.projects import migrate, read_tree, write_tree


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"old.pth": b"old", "other.pth": b"other", "configs/model.py": "model = dict()\n"}
    write_tree(tmp_path, files)
    (tmp_path / "link.pth").symlink_to("old.pth")
    return tmp_path


def convert(*arguments, python=sys.executable):
    return migrate("checkpoint", *arguments, "--config", "configs/model.py", "--python", python)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["old.pth", "old.pth", "--overwrite"], "never overwritten"),
        (["old.pth", "configs/../old.pth", "--overwrite"], "never overwritten"),
        (["old.pth", "link.pth", "--overwrite"], "never overwritten"),
        (["old.pth", "configs/model.py", "--overwrite"], "never overwritten"),
        (["old.pth", "other.pth"], "add --overwrite"),
        (["old.pth", "absent/new.pth"], "folder absent does not exist"),
        (["old.pth", "", "--overwrite"], "not a plain file"),
        (["absent.pth", "new.pth"], "does not exist"),
        (["old.pth", "new.pth", "--from", "old"], "is not a version"),
        (["old.pth", "new.pth", "--from", "2.x"], "needs a release"),
    ],
)
def test_wrong_usage_is_named_and_changes_nothing(project, arguments, message):
    before = read_tree(project)
    result = convert(*arguments)
    assert (result.exit_code, read_tree(project)) == (2, before)
    assert message in result.output


def test_a_failure_keeps_the_file_that_was_to_be_replaced(project):
    before = sorted(project.iterdir()), read_tree(project)
    result = convert("old.pth", "other.pth", "--overwrite")
    assert result.exit_code == 3
    assert "has no module named 'torch'" in result.output
    assert (sorted(project.iterdir()), read_tree(project)) == before


def test_a_fork_is_told_that_it_keeps_its_checkpoints(project):
    state = dict(format=1, origin="1.1", shape="fork", package="mmdet", reached=3)
    (project / ".mmdet-migrate.json").write_text(
        json.dumps(state | dict(stack="official", done={}))
    )
    result = convert("old.pth", "new.pth")
    assert result.exit_code == 2
    assert "loads its old checkpoints as they are" in result.output
