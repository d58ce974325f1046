"""What the first release stored still opens. It wrote the fixtures, in a folder called /ROOT."""

import json
import shutil

import pytest

from migrate.state import STATE_FILE, read_state
from migrate.workspace import Workspace
from migrate.workspace.files import list_files
from tests.helpers.projects import FIXTURES, migrate, read_tree, upgrade
from tests.helpers.small_fork import small_fork

STORED = FIXTURES / "format-1"


def original(folder):
    return small_fork(folder, {"mmdet/extra.py": "import sklearn\n"})


def keys(data, prefix=""):
    """The path of every key, with the type of its value unless that is null."""
    if isinstance(data, list):
        return {key for item in data for key in keys(item, f"{prefix}[]")}
    if isinstance(data, dict):
        below = (keys(value, f"{prefix}.{key}") for key, value in data.items())
        return {f"{prefix}.{key}" for key in data}.union(*below)
    return set() if data is None else {f"{prefix}: {type(data).__name__}"}


@pytest.fixture
def half_way(tmp_path):
    project = shutil.copytree(STORED / "project", tmp_path / "project")
    shutil.copytree(STORED / "undo-data", project / ".migrate")
    return project


def test_the_state_file_is_read_whole(half_way):
    state = read_state(Workspace(half_way, list_files(half_way)))
    assert (
        json.loads((half_way / STATE_FILE).read_text()).items() <= json.loads(state.dump()).items()
    )


def test_a_project_goes_on_and_is_undone_to_the_start(half_way, tmp_path):
    report = upgrade(half_way)
    assert (report["project"]["reached"], report["target"]) == (2, 3)
    assert [migrate("undo", half_way).exit_code for _ in range(3)] == [0, 0, 2]
    assert read_tree(half_way, skip=()) == read_tree(original(tmp_path / "original"))


def test_an_interrupted_batch_resumes(tmp_path):
    out = shutil.copytree(STORED / "batch", tmp_path / "out")
    for path in out.rglob("*.json"):
        text = path.read_text().replace("/ROOT", str(tmp_path))
        path.write_text(text.replace('"finished": true', '"finished": false'))
    old = json.loads((out / "summary.json").read_text())
    (out / "projects/c/result.json").unlink()
    # There is no project b, so only its stored result can say "pending".
    result = migrate("batch", tmp_path / "b", original(tmp_path / "c"), "--to", "2", "--out", out)
    assert result.exit_code == 1
    kept, fresh = json.loads((out / "summary.json").read_text())["projects"]
    assert old["projects"][0].items() <= kept.items()
    assert keys(old["projects"][1]) <= keys(fresh)


def test_json_keeps_every_key(tmp_path):
    def stored(name):
        return keys(json.loads((STORED / name).read_text()))

    assert stored("report.json") <= keys(upgrade(original(tmp_path), "--to", "2"))
    manifest = json.loads((tmp_path / ".migrate/undo/0001/manifest.json").read_text())
    assert stored("undo-data/undo/0001/manifest.json") <= keys(manifest)
    assert stored("codemods.json") <= keys(json.loads(migrate("codemods", "--format=json").stdout))
