import shutil
import subprocess

import pytest

from tests.helpers.projects import SAMPLES, copy_sample, migrate, read_tree, upgrade, write_tree
from tests.helpers.small_fork import CODE, CONFIG, small_fork

AWKWARD = {
    "tools/crlf.py": CODE.replace("\n", "\r\n").encode(),
    "tools/bom.py": b"\xef\xbb\xbf" + CODE.encode(),
    "tools/latin.py": b"# coding: latin-1\n" + CODE.encode() + b"name = '\xe9'\n",
    "tools/no newline é.py": CODE.rstrip().encode(),
    'tools/"quoted"\tand\\odd.py': CODE.encode(),
}


@pytest.mark.parametrize("inside_repository", [False, True])
def test_the_patch_gives_exactly_what_yes_writes(tmp_path, inside_repository):
    applied = write_tree(copy_sample("twin-heads", tmp_path), AWKWARD)
    patched = shutil.copytree(applied, tmp_path / "repository" / "patched")
    if inside_repository:
        subprocess.run(["git", "init", "--quiet"], cwd=patched.parent, check=True)
    patch = migrate("upgrade", patched, "--to", "2", "--format", "patch").stdout_bytes
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=patched, check=True)
    upgrade(applied, "--to", "2")
    assert read_tree(patched) == read_tree(applied)
    assert all(b"np.int" not in (patched / path).read_bytes() for path in AWKWARD)


def test_a_change_that_many_configs_share_is_shown_once(tmp_path):
    sizes = {f"configs/c{i}.py": CONFIG.replace("=2", f"={2 + i % 2}") for i in range(19)}
    report = migrate("upgrade", small_fork(tmp_path, sizes), "--to", "2").stdout
    (line,) = (line for line in report.split("\n") if "data.imgs_per_gpu" in line)
    assert "data.imgs_per_gpu → data.samples_per_gpu: 2 | 3  (20 configs)" in line


def test_the_summary_folds_a_section_and_lists_an_advised_command_in_its_place():
    report = migrate("upgrade", SAMPLES / "v1-configs").stdout
    summary = report.partition("\nNeeds a person")[0]
    assert "data.train → train_dataloader.dataset, with" in summary
    assert ("data.train.img_prefix" in summary, "data.train.img_prefix" in report) == (False, True)
    commands = report.partition("\nCommands")[2].partition("\n\n")[0].split("\n")[1:]
    verbs = dict.fromkeys(line.split()[1] for line in commands)
    assert list(verbs) == ["upgrade", "env", "checkpoint", "verify"]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_users_text_stays_text(tmp_path, form):
    hostile = {"tools/[red]<b>\x1b[2J|x.py": f"{CODE}s = '```\x1b]0;title\x07'\n"}
    report = migrate("upgrade", small_fork(tmp_path, hostile), "--to", "2", "--format", form).stdout
    assert "\x1b" not in report
    if form == "text":
        assert "tools/[red]<b>\\x1b[2J|x.py" in report
    else:
        assert "### tools/\\[red\\]\\<b\\>" in report
        assert "````diff" in report
