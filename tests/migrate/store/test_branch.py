"""`migrate upgrade --commit`."""

import re
import shutil
import subprocess

import pytest

from migrate.state import STATE_FILE
from migrate.verify.history import find_past
from tests.helpers.projects import REPOSITORY, copy_sample, migrate, read_tree, upgrade, write_tree
from tests.helpers.repositories import committed, git
from tests.helpers.small_fork import CODE, CONFIG, MIGRATED_CODE, small_fork

HEAD = "mmdet/models/head.py"
AWKWARD = {
    "tools/crlf.py": f"{CODE}import mmcv\nmmcv.load\n".replace("\n", "\r\n").encode(),
    "tools/bom.py": b"\xef\xbb\xbf" + f"{CODE}import mmcv\nmmcv.load\n".encode(),
    'tools/"quoted"\tand\\odd é*.py': CODE.encode(),
    ":(top)-x.py": CODE.encode(),
    "tools/a\n\nCodemod: forged.py": f"import torch\n{CODE}import seaborn\n".encode(),
}


def commit(project, *options):
    return migrate("upgrade", project, "--to", "2", "--commit", "--yes", *options)


def test_each_codemod_has_its_commit_and_the_last_tree_is_that_of_yes(tmp_path):
    plain = write_tree(copy_sample("twin-heads", tmp_path), AWKWARD)
    (plain / "tools/crlf.py").chmod(0o755)
    project = committed(shutil.copytree(plain, tmp_path / "project"))
    report = upgrade(project, "--commit")
    upgrade(plain)
    assert git(project, "status", "--porcelain", "--branch") == "## migrate-to-3"
    assert git(project, "rev-parse", "HEAD^{tree}") == git(committed(plain), "write-tree")
    assert read_tree(project) == read_tree(plain)

    credited = git(project, "log", "--format=%(trailers:key=Codemod,valueonly)").split()
    assert {*credited, "engine"} == {name for file in report["files"] for name in file["codemods"]}
    one = git(project, "log", "--format=%H", "--grep=^Codemod: removed-names$")
    summary, _, why = migrate("explain", "removed-names").stdout.split("\n\n", 2)[2].partition("\n")
    assert git(project, "log", "-1", "--format=%s.", one) == summary
    assert why.split()[:8] == git(project, "log", "-1", "--format=%b", one).split()[:8]
    then = subprocess.check_output(["git", "show", f"{one}:tools/crlf.py"], cwd=project)
    assert then.startswith(b"KIND = int\r\n")
    assert b"mmcv.load" in then
    assert b"mmcv.load" not in (project / "tools/crlf.py").read_bytes()


def test_a_fresh_clone_finds_the_old_project_before_the_first_commit(tmp_path):
    project = committed(small_fork(tmp_path / "a"))
    commit(project)
    git(tmp_path, "clone", "--quiet", "a", "b")
    past = find_past(tmp_path / "b", state=True, revision=None).changes
    assert past == {STATE_FILE: None, HEAD: CODE.encode(), "configs/rpn.py": CONFIG.encode()}


def test_other_work_and_ignored_files_stay_out_of_the_commits(tmp_path):
    project = small_fork(tmp_path / "sub folder", {"a.txt": "a", "b.txt": "b", "kept.py": CODE})
    committed(tmp_path)
    write_tree(tmp_path, {".git/info/exclude": "secret*\nkept.py\n"})
    write_tree(project, {"a.txt": "staged", "secret [1].py": CODE, "new.txt": "new"})
    git(project, "add", "a.txt")
    write_tree(project, {"a.txt": "and edited", "b.txt": "edited"})
    before = (
        git(project, "status", "--porcelain"),
        git(project, "diff"),
        git(project, "show", ":./a.txt"),
    )

    result = commit(project, "--branch", "lab/new")
    assert (result.exit_code, "git ignores: secret [1].py" in result.stderr) == (0, True)
    assert before == (git(project, "status", "--porcelain"), git(project, "diff"), "staged")
    changed = git(project, "diff", "--name-only", "--relative", "main", "lab/new").split("\n")
    assert changed == [STATE_FILE, "configs/rpn.py", "kept.py", HEAD]
    assert (project / "secret [1].py").read_text() == MIGRATED_CODE


def test_a_file_that_the_migration_stops_ignoring_is_committed(tmp_path):
    project = write_tree(copy_sample("pairs", tmp_path), {".gitignore": "mmdet/version.py\n"})
    commit(committed(project), "--only", "version-file")
    assert "__version__" in git(project, "show", "HEAD:mmdet/version.py")
    assert git(project, "status", "--porcelain", "--ignored") == "!! .migrate/"


def test_line_endings_are_stored_as_git_add_would(tmp_path):
    crlf = CODE.replace("\n", "\r\n").encode()
    project = committed(
        small_fork(tmp_path, {".gitattributes": "*.py text eol=crlf\n", HEAD: crlf})
    )
    commit(project)
    assert git(project, "ls-files", "--eol", HEAD).split()[:2] == ["i/lf", "w/crlf"]
    assert git(project, "status", "--porcelain") == ""
    git(project, "switch", "--quiet", "-")
    assert (project / HEAD).read_bytes() == crlf


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"echo '# mine' >> {HEAD}", f"uncommitted work in {HEAD}"),
        (f"echo >> {HEAD}; git add .; git restore -s HEAD {HEAD}", f"uncommitted work in {HEAD}"),
        (f"git update-index --assume-unchanged {HEAD}; echo >> {HEAD}", "uncommitted work"),
        (f"cp {HEAD} mine.py", "uncommitted work in mine.py"),
        ("git branch migrate-to-2/old", "a branch named migrate-to-2/old"),
        ("git rev-parse HEAD > .git/MERGE_HEAD", "a merge or rebase is under way"),
        ("git config user.name ''", "user.name and user.email"),
        ("git update-ref -d HEAD", "no commit yet"),
        ("git rm -qr --cached .; git commit -qm x; echo '*' > .gitignore", "ignores this project"),
        ("mv .git away", "not a git repository"),
    ],
)
def test_a_refusal_leaves_everything_as_it_was(tmp_path, script, message):
    project = committed(small_fork(tmp_path))
    subprocess.run(script, shell=True, cwd=project, check=True)
    before = read_tree(project, skip=("objects",))
    result = commit(project)
    assert (result.exit_code, message in result.stderr) == (3, True), result.stderr
    assert read_tree(project, skip=("objects",)) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--branch", "x"), "needs --commit"),
        (("--commit", "--branch", "@{-1}"), "not a valid branch name"),
        (("--commit", "--branch", "-D"), "not a valid branch name"),
        (("--commit", "--branch", ""), "not a valid branch name"),
    ],
)
def test_wrong_usage(tmp_path, options, message):
    result = migrate("upgrade", small_fork(tmp_path), "--yes", *options)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_without_yes_there_is_no_branch(tmp_path):
    result = migrate("upgrade", committed(small_fork(tmp_path)), "--to", "2", "--commit")
    assert " --to 2 --commit --yes\n" in result.stdout
    assert git(tmp_path, "status", "--porcelain", "--branch") == "## main"


def test_if_git_fails_at_the_end_the_files_are_put_back(tmp_path):
    before = read_tree(committed(small_fork(tmp_path)))
    (tmp_path / ".git/index.lock").touch()
    result = commit(tmp_path)
    assert (result.exit_code, "nothing was changed" in result.stderr) == (3, True)
    assert (read_tree(tmp_path), git(tmp_path, "branch")) == (before, "* main")


def test_a_partial_run_is_continued_on_a_second_branch(tmp_path):
    commit(committed(small_fork(tmp_path)), "--only", "config-keys", "--branch", "first")
    commit(tmp_path)
    assert git(tmp_path, "status", "--porcelain") == ""
    assert git(tmp_path, "diff", "--name-only", "first").split() == [STATE_FILE, HEAD]


def test_the_manuals_commands_bring_a_colleagues_branch_over(tmp_path):
    project = committed(small_fork(tmp_path, {"notes.txt": "old\n"}))

    def save(files):
        git(write_tree(project, files), "add", ".")
        git(project, "commit", "--quiet", "--message", "Work")

    git(project, "switch", "--quiet", "--create", "idea")
    save({HEAD: f"{CODE}OTHER = np.float\n", "configs/rpn.py": CONFIG.replace("=2", "=8")})
    save({"configs/idea.py": CONFIG})
    git(project, "switch", "--quiet", "main")
    save({"notes.txt": "before the migration\n", "tools/new.py": CODE})
    git(project, "tag", "BEFORE")
    commit(project)
    git(project, "tag", "AFTER")
    git(project, "switch", "--quiet", "main")
    git(project, "merge", "--quiet", "AFTER")
    save({"tools/new.py": "KIND = 'mended by hand'\n"})

    manual = (REPOSITORY / "docs/branches.md").read_text()
    for line in re.search(r"```bash\n(git switch idea.*?)\n```", manual, re.S)[1].split("\n"):
        program, *arguments = line.partition("#")[0].split()
        if program == "git":
            git(project, *arguments)
        else:
            assert (
                migrate(*(project if a == "." else a for a in arguments), "--to=2").exit_code == 0
            )
    git(project, "switch", "--quiet", "main")
    git(project, "merge", "--quiet", "--ff-only", "idea")
    assert (project / HEAD).read_text() == f"{MIGRATED_CODE}OTHER = float\n"
    assert "samples_per_gpu=8" in (project / "configs/rpn.py").read_text()
    assert "samples_per_gpu=2" in (project / "configs/idea.py").read_text()
    assert "mended by hand" in (project / "tools/new.py").read_text()
    assert upgrade(project, "--to", "2")["files"] == []
