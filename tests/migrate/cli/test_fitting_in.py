import json
import os
import re
import shlex
import subprocess
import sys

import pytest
import tomlkit
import yaml

from tests.helpers.projects import REPOSITORY, migrate, upgrade, write_tree
from tests.helpers.small_fork import CODE, small_fork


def test_settings_come_from_pyproject_and_flags_win(tmp_path):
    settings = (
        "[tool.migrate]\ntarget = 2\nskip = ['config-keys']\nexclude = ['vendor/', '*_old.py']\n"
    )
    files = {"pyproject.toml": settings, "vendor/a.py": CODE, "tools/a_old.py": CODE}
    report = upgrade(small_fork(tmp_path, files))
    assert [file["path"] for file in report["files"]] == [
        ".mmdet-migrate.json",
        "mmdet/models/head.py",
    ]
    assert report["target"] == 2
    assert report["not_entered"] == {"tools/a_old.py": "excluded", "vendor": "excluded"}
    assert upgrade(tmp_path, "--only", "config-keys")["files"][-1]["path"] == "configs/rpn.py"
    assert upgrade(tmp_path, "--to", "3")["target"] == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("target = 4", "must be 2 or 3"),
        ("skip = 'loss-keys'", "list of strings"),
        ("skip = ['nothing']", "no codemod 'nothing'"),
        ("exlude = []", "takes only"),
        ("target = ", "not valid TOML"),
    ],
)
def test_wrong_settings_are_named(tmp_path, settings, message):
    result = migrate(
        "upgrade", small_fork(tmp_path, {"pyproject.toml": f"[tool.migrate]\n{settings}"})
    )
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_comment_silences_one_finding(tmp_path):
    code = """
        import torch
        torch.rfft  # migrate: ignore[removed-apis]
        torch.irfft
        # migrate: ignore
        torch.gesv
        torch.gels  # migrate: ignore[loss-keys]
    """
    findings = upgrade(small_fork(tmp_path, {"tools/a.py": code}), "--to", "2")["findings"]
    assert [finding["line"] for finding in findings] == [3, 6]


def test_the_pre_commit_hook_fails_when_an_old_api_comes_back(tmp_path, monkeypatch):
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    _, *arguments = shlex.split(hook["entry"])
    upgrade(small_fork(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert migrate(*arguments).exit_code == 0
    write_tree(tmp_path, {"tools/new.py": CODE})
    assert re.search(hook["files"], "tools/new.py")
    assert migrate(*arguments).exit_code == 1
    assert (tmp_path / "tools/new.py").read_text() == CODE


def test_the_shell_completes_codemod_ids():
    words = {"COMP_WORDS": "migrate upgrade . --skip loss-k", "COMP_CWORD": "4"}
    environment = os.environ | words | {"_MIGRATE_COMPLETE": "bash_complete"}
    command = [sys.executable, "-m", "migrate"]
    assert subprocess.check_output(command, env=environment, text=True) == "plain,loss-keys\n"


def test_help_imports_no_heavy_dependency():
    command = [sys.executable, "-X", "importtime", "-m", "migrate", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert re.search(r"\bclick\b", imports)
    assert not re.search(r"\b(libcst|mmengine|deepdiff|rich|jinja2|numpy)\b", imports)


def test_the_guides_own_codemod_installs_passes_its_test_and_runs(tmp_path):
    guide = (REPOSITORY / "docs/writing-codemods.md").read_text()
    module, test = re.findall(r"(?s)```python\n(.*?)```", guide)[:2]
    (settings,) = re.findall(r"(?s)```toml\n(.*?)```", guide)
    ((group, points),) = tomlkit.loads(settings)["project"]["entry-points"].items()
    listed = "".join(f"{name} = {value}\n" for name, value in points.items())
    installed = {
        "lab_codemods.py": module.encode(),
        "lab-1.dist-info/METADATA": "Name: lab\nVersion: 1\n",
        "lab-1.dist-info/entry_points.txt": f"[{group}]\n{listed}",
    }
    environment = os.environ | {"PYTHONPATH": str(write_tree(tmp_path / "site", installed))}
    subprocess.run([sys.executable, "-c", f"{test}\ntest_examples()"], env=environment, check=True)

    fork = small_fork(tmp_path / "fork", {"run.py": "from labkit import Meter\nMeter(window=5)\n"})
    command = [sys.executable, "-m", "migrate", "upgrade", fork, "--yes", "--format", "json"]
    report = json.loads(subprocess.run(command, env=environment, capture_output=True).stdout)
    assert ["lab-meter"] in [file["codemods"] for file in report["files"]]
    assert "Meter(history=5)" in (fork / "run.py").read_text()
