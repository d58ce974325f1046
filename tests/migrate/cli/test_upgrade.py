import json

import pytest

from tests.helpers.projects import copy_sample, migrate, read_tree, upgrade, write_tree
from tests.helpers.small_fork import CODE, CONFIG, MIGRATED_CODE, small_fork


def plan(path, *options):
    return json.loads(migrate("upgrade", path, "--to", "2", "--format", "json", *options).stdout)


def test_without_yes_it_reports_and_writes_nothing(tmp_path):
    before = read_tree(small_fork(tmp_path), skip=())
    result = migrate("upgrade", tmp_path, "--to", "2")
    assert result.exit_code == 1
    assert read_tree(tmp_path, skip=()) == before
    sections = [
        "Summary",
        "Commands",
        "Config changes",
        "File changes",
        "Next steps",
        "mmcv-full==1.7.1",
    ]
    positions = [result.stdout.index(section) for section in sections]
    assert positions == sorted(positions)


def test_it_exits_0_when_nothing_is_left(tmp_path):
    assert migrate("upgrade", small_fork(tmp_path), "--to", "2", "--yes").exit_code == 0
    assert (tmp_path / "mmdet/models/head.py").read_text() == MIGRATED_CODE
    assert migrate("upgrade", tmp_path, "--to", "2").exit_code == 0


@pytest.mark.parametrize("sample", ["twin-heads", "pairs"])
@pytest.mark.parametrize("target", ["2", "3"])
def test_a_second_run_changes_nothing_and_undo_restores_every_byte(tmp_path, sample, target):
    project = copy_sample(sample, tmp_path)
    before = read_tree(project, skip=())
    assert upgrade(project, "--to", target)["files"]
    assert upgrade(project, "--to", target)["files"] == []
    assert migrate("undo", project).exit_code == 0
    assert read_tree(project, skip=()) == before
    assert not (project / "mmdet/compat").exists()


def test_a_file_added_after_the_migration_is_still_migrated(tmp_path):
    upgrade(small_fork(tmp_path), "--to", "2")
    write_tree(tmp_path, {"mmdet/late.py": CODE, "configs/late.py": CONFIG})
    changed = [file["path"] for file in upgrade(tmp_path, "--to", "2")["files"]]
    assert changed == ["configs/late.py", "mmdet/late.py"]


@pytest.mark.parametrize(
    ("options", "changed"),
    [
        (("--only", "removed-names"), "mmdet/models/head.py"),
        (("--skip", "removed-names"), "configs/rpn.py"),
    ],
)
def test_only_and_skip_leave_the_rest_for_a_later_run(tmp_path, options, changed):
    first = upgrade(small_fork(tmp_path), "--to", "2", *options)
    assert [file["path"] for file in first["files"]] == [".mmdet-migrate.json", changed]
    assert plan(tmp_path)["project"]["reached"] == 1
    upgrade(tmp_path, "--to", "2")
    assert plan(tmp_path)["project"]["reached"] == 2


def test_one_config_is_migrated_with_its_bases_and_nothing_else(tmp_path):
    small_fork(tmp_path, {"configs/a/child.py": "_base_ = '../rpn.py'\n", "configs/b.py": CONFIG})
    changed = [file["path"] for file in plan(tmp_path / "configs/a/child.py")["files"]]
    assert changed == [".mmdet-migrate.json", "configs/rpn.py"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("missing",), "does not exist"),
        (("empty",), "no mmdet project in"),
        (("fork", "--only", "removed-name"), "Did you mean 'removed-names'?"),
        (("fork", "--from", "old"), "'old' is not a version"),
        (("fork", "--from", "7.1"), "there is no mmdet 7.1"),
        (("fork", "--yes", "--dry-run"), "exclude each other"),
        (("fork", "--to", "2", "--stack", "onedl"), "needs --to 3"),
    ],
)
def test_wrong_usage_exits_2_with_a_message(tmp_path, arguments, message):
    small_fork(tmp_path / "fork")
    write_tree(tmp_path / "empty", {"notes.py": "print('hello')\n"})
    result = migrate("upgrade", tmp_path / arguments[0], *arguments[1:])
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("tools/old.py", b"import numpy as np\nprint np.int\n", "not valid Python 3"),
        ("tools/deep.py", b"x = " + b"(" * 5000 + b"np.int" + b")" * 5000, "nested"),
        ("tools/chain.py", b"x = " + b"1 + " * 50000 + b"1", "nested"),
        ("tools/wide.py", "import numpy".encode("utf-16"), "UTF-16"),
        ("tools/bytes.py", b"name = '\xe9'\n", "not valid utf-8"),
        ("tools/huge.py", b"# padding\n" * 250_000, "larger than the limit"),
        ("configs/power.py", CONFIG.encode() + b"x = 9 ** 9 ** 9\n", "large"),
        ("configs/cycle.py", b"_base_ = './cycle.py'\n" + CONFIG.encode(), "cycle"),
        ("configs/opens.py", CONFIG.encode() + b"open('made.txt', 'w')\n", "open"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause_and_the_rest_migrates(
    tmp_path, monkeypatch, path, content, cause
):
    monkeypatch.chdir(small_fork(tmp_path, {path: content}))
    (finding,) = upgrade(tmp_path, "--to", "2")["findings"]
    assert (finding["path"], finding["safety"]) == (path, "manual")
    assert cause in finding["message"]
    assert (tmp_path / path).read_bytes() == content
    assert (tmp_path / "mmdet/models/head.py").read_text() == MIGRATED_CODE
    assert "samples_per_gpu" in (tmp_path / "configs/rpn.py").read_text()
    assert not (tmp_path / "made.txt").exists()


def test_planning_runs_none_of_the_projects_code(tmp_path, monkeypatch):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    imports = "custom_imports = dict(imports=['plugin'])\n"
    files = {"setup.py": trap, "plugin.py": trap, "configs/own.py": CONFIG + imports}
    monkeypatch.syspath_prepend(small_fork(tmp_path, files))
    assert "configs/own.py" in [file["path"] for file in plan(tmp_path)["files"]]
    assert not (tmp_path / "ran").exists()


def test_a_findings_line_counts_in_the_migrated_file(tmp_path):
    small_fork(tmp_path, {"mmdet/fft.py": "import numpy as np\nimport torch\nnp.int\ntorch.rfft\n"})
    (finding,) = upgrade(tmp_path, "--to", "2")["findings"]
    assert (finding["old_line"], finding["line"]) == (4, 3)
    assert (tmp_path / "mmdet/fft.py").read_text().split("\n")[2] == "torch.rfft"


def test_codemods_lists_what_explain_explains():
    listed = json.loads(migrate("codemods", "--format", "json").stdout)
    assert "loss-keys" in [codemod["id"] for codemod in listed]
    assert "+    log_vars = same_keys_on_all_ranks" in migrate("explain", "loss-keys").stdout
    assert migrate("explain", "nothing").exit_code == 2
