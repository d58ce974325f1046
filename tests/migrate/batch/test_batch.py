import json
import os
import subprocess
import sys
import time

import pytest

from migrate.batch.sources import gather_sources
from tests.helpers.projects import copy_sample, migrate, read_tree, upgrade, write_tree
from tests.helpers.repositories import committed, git
from tests.helpers.small_fork import CODE, MIGRATED_CODE, small_fork

# Installed like a user's own package of codemods. It acts on projects that hold a marker file.
TROUBLE = {
    "trouble-1.dist-info/METADATA": "Name: trouble\nVersion: 1\n",
    "trouble-1.dist-info/entry_points.txt": "[mmdet_migrate.codemods]\ntrouble = trouble:ALL\n",
    "trouble.py": """
        import os, time
        from migrate.api import Codemod

        class Trouble(Codemod):
            id, version = "trouble", "2.x"

            def run(self, context):
                if context.exists("crash"):
                    os.abort()
                while (context.project.root / "hang").exists():
                    (context.project.root.parent / "hanging").touch()
                    time.sleep(0.05)

        ALL = [Trouble]
    """,
}


@pytest.fixture(autouse=True)
def _git_identity(monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")


@pytest.fixture
def _trouble(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(write_tree(tmp_path / "site", TROUBLE)))


def summary(out):
    return {row["name"]: row for row in json.loads((out / "summary.json").read_text())["projects"]}


def test_each_result_is_that_of_a_lone_run_and_failures_stop_nothing(tmp_path):
    fork, out = copy_sample("twin-heads", tmp_path), tmp_path / "out"
    url = committed(small_fork(tmp_path / "remote.git")).as_uri()
    alone = copy_sample("twin-heads", tmp_path / "alone")
    before = read_tree(fork, skip=())
    sources = (fork, tmp_path / "missing", url, f"{url}-gone", "--to", "2", "--out", out)

    assert migrate("batch", *sources).exit_code == 3
    assert read_tree(fork, skip=()) == before
    statuses = [row["status"] for row in summary(out).values()]
    assert statuses == ["pending", "failed", "pending", "failed"]
    assert "does not exist" in summary(out)["missing"]["error"]
    patch = migrate("upgrade", alone, "--to", "2", "--format", "patch").stdout_bytes
    assert (out / summary(out)["twin-heads"]["patch"]).read_bytes() == patch

    migrate("batch", *sources, "--yes")
    upgrade(alone, "--to", "2")
    assert read_tree(fork) == read_tree(alone)
    assert (out / "clones/remote/mmdet/models/head.py").read_text() == MIGRATED_CODE
    assert (tmp_path / "remote.git/mmdet/models/head.py").read_text() == CODE


def test_branch_commits_refuses_a_dirty_tree_and_never_pushes(tmp_path):
    clean, dirty, remote = (committed(small_fork(tmp_path / name)) for name in ("a", "b", "c"))
    (dirty / "notes.txt").write_text("unsaved")
    options = ("--to", "2", "--yes", "--branch", "lab/mmdet", "--out", tmp_path / "out")
    plain = small_fork(tmp_path / "d")
    assert migrate("batch", clean, dirty, remote.as_uri(), plain, *options).exit_code == 3

    for folder in (clean, tmp_path / "out/clones/c"):
        assert git(folder, "status", "--porcelain") == ""
        assert git(folder, "show", "lab/mmdet:mmdet/models/head.py") == MIGRATED_CODE.strip()
        assert git(folder, "show", "main:mmdet/models/head.py") == CODE.strip()
    assert "uncommitted changes" in summary(tmp_path / "out")["b"]["error"]
    assert "not a git repository" in summary(tmp_path / "out")["d"]["error"]
    for folder in (dirty, plain):
        assert (folder / "mmdet/models/head.py").read_text() == CODE
    assert git(remote, "branch", "--list") == "* main"


def test_branch_leaves_out_and_names_what_git_ignores(tmp_path):
    project = committed(small_fork(tmp_path / "a", {" tracked.py": CODE}))
    write_tree(project, {".git/info/exclude": "secret*\n*tracked.py\n", "secret [1].py": CODE})
    options = ("--to", "2", "--yes", "--branch", "new", "--out", tmp_path / "out")
    assert "git ignores them: secret [1].py" in migrate("batch", project, *options).stdout
    assert summary(tmp_path / "out")["a"]["ignored"] == ["secret [1].py"]
    assert "secret" not in git(project, "ls-tree", "-r", "--name-only", "new")
    assert (project / "secret [1].py").read_text() == MIGRATED_CODE
    assert git(project, "show", "new: tracked.py") == MIGRATED_CODE.strip()


@pytest.mark.parametrize(("options", "commits"), [((), "1"), (("--commit",), "3")])
def test_a_commit_that_failed_is_finished_by_the_next_run(tmp_path, options, commits):
    project = committed(small_fork(tmp_path / "a"))
    blocker = project / ".git/refs/heads/new.lock"
    blocker.touch()
    command = ("batch", project, "--to", "2", "--yes", "--branch", "new", "--out", tmp_path / "out")
    assert migrate(*command, *options).exit_code == 3
    blocker.unlink()
    assert migrate(*command, *options).exit_code == 0
    assert git(project, "rev-list", "--count", "main..new") == commits
    assert summary(tmp_path / "out")["a"]["changes"] == 3
    assert git(project, "show", "new:mmdet/models/head.py") == MIGRATED_CODE.strip()


@pytest.mark.usefixtures("_trouble")
def test_a_crash_and_a_time_limit_are_recorded(tmp_path):
    crashing, good = small_fork(tmp_path / "a", {"crash": ""}), small_fork(tmp_path / "b")
    out = tmp_path / "out"
    assert migrate("batch", crashing, good, "--to", "2", "--yes", "--out", out).exit_code == 3
    assert "crashed" in summary(out)["a"]["error"]
    assert summary(out)["b"]["status"] == "applied"

    hanging = small_fork(tmp_path / "c", {"hang": ""})
    assert migrate("batch", hanging, "--yes", "--timeout", "2", "--out", out).exit_code == 3
    assert summary(out)["c"]["error"] == "took over 2 seconds"
    assert (hanging / "mmdet/models/head.py").read_text() == CODE


@pytest.mark.usefixtures("_trouble")
def test_a_killed_batch_resumes_where_it_stopped(tmp_path):
    projects = [small_fork(tmp_path / name) for name in "abc"]
    (projects[1] / "hang").touch()
    out = tmp_path / "out"
    arguments = ["batch", *projects, "--to", "2", "--yes", "--jobs", "1", "--out", out]
    with subprocess.Popen([sys.executable, "-m", "migrate", *arguments]) as batch:
        while not (tmp_path / "hanging").exists() and batch.poll() is None:
            time.sleep(0.05)
        batch.kill()
    assert [row["status"] for row in summary(out).values()] == ["applied", "waiting", "waiting"]
    # The orphaned worker stops by itself, and so stops touching its marker.
    for _ in range(100):
        (tmp_path / "hanging").unlink()
        time.sleep(0.5)
        if not (tmp_path / "hanging").exists():
            break
    assert not (tmp_path / "hanging").exists()

    (projects[1] / "hang").unlink()
    assert migrate(*arguments).exit_code == 0
    assert {(row["status"], row["changes"]) for row in summary(out).values()} == {("applied", 3)}
    assert read_tree(projects[0]) == read_tree(projects[1]) == read_tree(projects[2])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_manifest_as_people_save_it(tmp_path, encoding, ending):
    lines = ["one/det", "# the lab", "", ' \t"two/det" # old', "é#1", "one/det/"]
    lines.append("https://me:token@example.invalid/lab/Net.git")
    (tmp_path / "list.txt").write_bytes(ending.join(lines).encode(encoding))
    one, two, odd, url = gather_sources([], tmp_path / "list.txt")
    locations = [os.path.relpath(source.location, tmp_path) for source in (one, two, odd)]
    assert locations == ["one/det", "two/det", "é#1"]
    assert one.name != two.name
    assert (url.name, url.shown) == ("Net", "https://example.invalid/lab/Net.git")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "no projects were given"),
        (("a", "--branch", "x"), "needs --yes"),
        (("a", "--yes", "--branch", "a..b"), "not a valid branch name"),
        (("a", "--yes", "--commit"), "needs --branch"),
        (("a", "--skip", "nothing"), "no codemod 'nothing'"),
        (("a", "--timeout", "nan"), "a number of seconds"),
        (("a", "--from", "9" * 5000), "is not a version"),
        (("a", "--from", ""), "is not a version"),
        (("--manifest", "wide.txt"), "save it as UTF-8"),
    ],
)
def test_wrong_usage(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(write_tree(tmp_path, {"wide.txt": "a\n".encode("utf-16")}))
    result = migrate("batch", *arguments, "--out", "out")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("text", ["[]", '{"format": "x"}', "[" * 100_000], ids=len)
def test_someone_elses_summary_is_not_overwritten(tmp_path, text):
    write_tree(tmp_path, {"summary.json": text})
    result = migrate("batch", "a", "--out", tmp_path)
    assert (result.exit_code, (tmp_path / "summary.json").read_text()) == (3, text)
    assert "choose another --out" in result.stderr
