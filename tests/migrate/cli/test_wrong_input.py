import subprocess
import sys

import pytest

from tests.helpers.projects import migrate
from tests.helpers.small_fork import small_fork

WRONG_PATHS = ("missing", "file.txt/below", "loop", "loop/below", "x" * 300, "\udcfe")
COMMANDS = (
    ("upgrade", "{}"),
    ("upgrade", "fork", "--upstream", "{}"),
    ("upgrade", "fork", "--report", "{}/page.html"),
    ("undo", "{}"),
    ("explain", "{}"),
    ("explain", "--log", "{}"),
    ("batch", "--out", "out", "--manifest", "{}"),
)


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_wrong_path_gets_a_message(tmp_path, monkeypatch, command):
    monkeypatch.chdir(small_fork(tmp_path / "fork").parent)
    (tmp_path / "file.txt").touch()
    (tmp_path / "loop").symlink_to("loop")
    for path in WRONG_PATHS:
        result = migrate(*(word.format(path) for word in command))
        assert result.exit_code in (2, 3), path
        assert "Error: " in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status"), [("upgrade . --to 2 <&-", 1), ("explain --log - <&-", 3)]
)
def test_a_closed_input_ends_without_a_traceback(tmp_path, monkeypatch, arguments, status):
    monkeypatch.delenv("MIGRATE_DEBUG", raising=False)
    command = ["sh", "-c", f'"$0" -m migrate {arguments}', sys.executable]
    result = subprocess.run(command, cwd=small_fork(tmp_path), capture_output=True, text=True)
    assert result.returncode == status
    assert "Traceback" not in result.stderr
