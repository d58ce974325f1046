import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from migrate.errors import MigrateError
from migrate.plan import FileEdit
from migrate.planner import Options, make_plan
from migrate.store.apply import apply_plan
from migrate.store.journal import locked
from tests.helpers.projects import copy_sample, migrate, read_tree, upgrade
from tests.helpers.small_fork import CODE, MIGRATED_CODE, small_fork

# Runs the real command line, and sends it a signal just before its nth rename.
SIGNALLED_AT_RENAME = """
import os, sys, signal
from migrate.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
left, signal = int(sys.argv.pop(1)), int(sys.argv.pop(1))
def count(event, arguments):
    global left
    if event == "os.rename" and ".migrate" in str(arguments[0]) and (left := left - 1) == 0:
        os.kill(os.getpid(), signal)
sys.addaudithook(count)
main()
"""


def signalled(renames, number, *arguments):
    command = [sys.executable, "-c", SIGNALLED_AT_RENAME, str(renames), str(number), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    "path", ["mmdet/models/head.py", "mmdet/__init__.py", ".mmdet-migrate.json"]
)
def test_apply_refuses_if_anything_it_read_or_would_create_has_changed(tmp_path, path):
    plan = make_plan(small_fork(tmp_path), Options(target=2))
    (tmp_path / path).write_text("edited = True\n")
    before = read_tree(tmp_path, skip=())
    with pytest.raises(MigrateError, match="changed since the plan"):
        apply_plan(plan)
    assert read_tree(tmp_path, skip=()) == before


def test_undo_will_not_overwrite_a_later_edit(tmp_path):
    upgrade(small_fork(tmp_path), "--to", "2")
    (tmp_path / "mmdet/models/head.py").write_text("edited = True\n")
    before = read_tree(tmp_path, skip=())
    result = migrate("undo", tmp_path)
    assert result.exit_code == 3
    assert "mmdet/models/head.py changed after the migration" in result.stderr
    assert read_tree(tmp_path, skip=()) == before


def test_undo_goes_back_one_run_at_a_time(tmp_path):
    trees = [read_tree(small_fork(tmp_path))]
    for target in "23":
        upgrade(tmp_path, "--to", target)
        trees.append(read_tree(tmp_path))
    for earlier in reversed(trees[:-1]):
        assert migrate("undo", tmp_path).exit_code == 0
        assert read_tree(tmp_path) == earlier
    assert migrate("undo", tmp_path).exit_code == 2


@pytest.mark.parametrize(("theirs", "status"), [(".migrate/notes.txt", 0), (".migrate", 3)])
def test_what_others_keep_under_that_name_is_not_lost(tmp_path, theirs, status):
    before = read_tree(small_fork(tmp_path, {theirs: "mine"}), skip=())
    assert migrate("upgrade", tmp_path, "--to", "2", "--yes").exit_code == status
    migrate("undo", tmp_path)
    assert read_tree(tmp_path, skip=()) == before


def test_undo_data_is_ignored_by_git(tmp_path):
    subprocess.run(["git", "init", "--quiet"], cwd=small_fork(tmp_path), check=True)
    upgrade(tmp_path, "--to", "2")
    status = subprocess.check_output(["git", "status", "--short"], cwd=tmp_path, text=True)
    assert ".mmdet-migrate.json" in status
    assert ".migrate/" not in status


@pytest.mark.parametrize("renames", [2, 4, 5])
def test_a_killed_run_is_named_by_the_next_and_nothing_is_lost(tmp_path, renames):
    before = read_tree(small_fork(tmp_path), skip=())
    killed = signalled(renames, signal.SIGKILL, "upgrade", tmp_path, "--to", "2", "--yes")
    assert killed.returncode == -signal.SIGKILL
    next_run = migrate("upgrade", tmp_path, "--to", "2")
    assert next_run.exit_code == 3
    assert "interrupted" in next_run.stderr
    if renames == 4:
        assert "it has been undone" in migrate("upgrade", tmp_path, "--to", "2", "--yes").stderr
        assert (tmp_path / "mmdet/models/head.py").read_text() == MIGRATED_CODE
    assert migrate("undo", tmp_path).exit_code == 0
    assert read_tree(tmp_path, skip=()) == before


def test_a_killed_undo_can_be_repeated(tmp_path):
    before = read_tree(small_fork(tmp_path), skip=())
    upgrade(tmp_path, "--to", "2")
    assert signalled(3, signal.SIGKILL, "undo", tmp_path).returncode == -signal.SIGKILL
    assert migrate("undo", tmp_path).exit_code == 0
    assert read_tree(tmp_path, skip=()) == before


def test_ctrl_c_while_writing_rolls_back(tmp_path):
    before = read_tree(small_fork(tmp_path), skip=())
    result = signalled(4, signal.SIGINT, "upgrade", tmp_path, "--to", "2", "--yes")
    assert (result.returncode, result.stderr) == (3, "Interrupted.\n")
    assert read_tree(tmp_path, skip=()) == before


def test_running_out_of_space_changes_nothing(tmp_path):
    project = copy_sample("twin-heads", tmp_path)
    before = read_tree(project, skip=())
    # The kernel refuses to let any file grow past this, as it does on a full disk.
    result = subprocess.run(
        [sys.executable, "-B", "-m", "migrate", "upgrade", project, "--to", "2", "--yes"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 3
    assert "nothing was changed" in result.stderr
    assert read_tree(project, skip=()) == before


AS_A_PLAIN_USER = """
import os, sys
from pathlib import Path
from migrate.planner import Options, make_plan
from migrate.store.apply import apply_plan
plan = make_plan(Path.cwd(), Options(target=2))
if os.geteuid() == 0:
    os.setuid(65534)
apply_plan(plan)
"""


@pytest.mark.parametrize(
    ("protected", "message"),
    [("mmdet/models/head.py", "no permission to write"), ("mmdet/models", "Permission denied")],
)
def test_a_read_only_file_or_folder_changes_nothing(protected, message):
    # Not under pytest's own folder, which a plain user may not enter.
    with tempfile.TemporaryDirectory() as folder:
        root = small_fork(Path(folder))
        for path in (root, *root.rglob("*")):
            path.chmod(0o555 if path == root / protected else 0o777)
        before = read_tree(root, skip=())
        command = [sys.executable, "-c", AS_A_PLAIN_USER]
        result = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert "MigrateError: nothing was changed" in result.stderr
        assert message in result.stderr
        assert read_tree(root, skip=()) == before


def owners(root):
    return {(path.stat().st_uid, path.stat().st_gid) for path in root.rglob("*")}


def as_owner():
    """Only root can hand a file to another user; others can to another of their groups."""
    if os.geteuid() == 0:
        return 1234, 5678
    return os.geteuid(), next((one for one in os.getgroups() if one != os.getegid()), os.getegid())


def test_writing_and_undoing_keep_the_owner(tmp_path):
    root = small_fork(tmp_path / "fork")
    plan = make_plan(root, Options(target=2))
    more = (FileEdit("mmdet/__init__.py", b"", None, ()), FileEdit("new/a.py", None, b"", ()))
    for path in (root, *root.rglob("*")):
        os.chown(path, *as_owner())
        path.chmod(0o2775 if path.is_dir() else 0o664)
    apply_plan(replace(plan, edits=(*plan.edits, *more)))
    assert owners(root) == {as_owner()}
    assert migrate("undo", root).exit_code == 0
    assert owners(root) == {as_owner()}


def test_a_colleagues_file_stays_theirs():
    with tempfile.TemporaryDirectory() as folder:
        root = small_fork(Path(folder))
        for path in (root, *root.rglob("*")):
            path.chmod(0o777)
        head = root / "mmdet/models/head.py"
        command = [sys.executable, "-c", AS_A_PLAIN_USER]
        subprocess.run(command, cwd=root, check=True)
        assert (head.read_text(), head.stat().st_uid) == (MIGRATED_CODE, os.geteuid())
        assert migrate("undo", root).exit_code == 0
        assert (head.read_text(), head.stat().st_uid) == (CODE, os.geteuid())


def test_a_run_is_refused_while_another_writes(tmp_path):
    with locked(small_fork(tmp_path)):
        result = migrate("upgrade", tmp_path, "--to", "2", "--yes")
    assert result.exit_code == 3
    assert "another migrate run" in result.stderr
    assert (tmp_path / "mmdet/models/head.py").read_text() == CODE


def test_two_runs_at_once_give_the_result_of_one(tmp_path):
    alone, shared = small_fork(tmp_path / "alone"), small_fork(tmp_path / "shared")
    upgrade(alone, "--to", "2")
    command = [sys.executable, "-m", "migrate", "upgrade", shared, "--to", "2", "--yes"]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert sorted(run.wait() for run in runs) in ([0, 0], [0, 3])
    assert read_tree(shared, skip=()) == read_tree(alone, skip=())


@pytest.mark.parametrize("stored", [".mmdet-migrate.json", ".migrate/undo/0001/manifest.json"])
@pytest.mark.parametrize(("change", "message"), [({"format": 99}, "newer"), (None, "damaged")])
def test_stored_data_that_cannot_be_used_is_named(tmp_path, stored, change, message):
    upgrade(small_fork(tmp_path), "--to", "2")
    path = tmp_path / stored
    path.write_text(json.dumps(json.loads(path.read_text()) | change) if change else "{")
    result = migrate("upgrade", tmp_path)
    assert result.exit_code == 3
    assert stored in result.stderr
    assert message in result.stderr


def test_undo_data_cannot_point_outside_the_project(tmp_path):
    upgrade(small_fork(tmp_path / "fork"), "--to", "2")
    (tmp_path / "other.py").write_text(MIGRATED_CODE)
    manifest = tmp_path / "fork/.migrate/undo/0001/manifest.json"
    manifest.write_text(manifest.read_text().replace("mmdet/models/head.py", "../other.py"))
    assert migrate("undo", tmp_path / "fork").exit_code == 3
    assert (tmp_path / "other.py").read_text() == MIGRATED_CODE
