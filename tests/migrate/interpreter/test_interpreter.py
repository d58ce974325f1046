import shutil
import sys
from pathlib import Path

import pytest

from migrate.errors import UsageError
from migrate.interpreter import CallFailed, Interpreter
from tests.helpers.projects import read_tree, write_tree


def call(folder, body, request=None, limit=60, **options):
    write_tree(folder, {"scripts/job.py": f"def main(request):\n    {body}\n"})
    script = folder / "scripts/job.py"
    return Interpreter.find(sys.executable).call(script, request, limit=limit, **options)


def test_a_script_imports_its_neighbours_and_the_project_and_leaves_no_files(tmp_path):
    write_tree(tmp_path, {"scripts/json.py": "TWO = 2", "project/own.py": "THREE = 3"})
    body = "from .json import TWO; import own; print('noise'); return [request * TWO, own.THREE]"
    assert call(tmp_path, body, 21, import_paths=[tmp_path / "project"]) == [42, 3]
    assert len(read_tree(tmp_path, skip=())) == 3


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("raise type('Refusal', (Exception,), {})('too short')", "^too short$"),
        ("import absent_package", "has no module named 'absent_package'"),
        ("return 1 / 0", r"ZeroDivisionError: division by zero \(.*job.py:2\)"),
        ("import os; print('last words'); os.kill(os.getpid(), 9)", r"crashed .*\n  last words"),
        ("import sys; sys.audit('socket.getaddrinfo', 'host.invalid', 80)", "switched off"),
    ],
)
def test_failures_are_sentences(tmp_path, body, message):
    with pytest.raises(CallFailed, match=message):
        call(tmp_path, body)


def test_a_hang_is_stopped(tmp_path):
    with pytest.raises(CallFailed, match=r"stopped after 0\.5 seconds"):
        call(tmp_path, "import time; time.sleep(600)", limit=0.5)


def test_an_environment_folder_names_its_interpreter(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").symlink_to(sys.executable)
    assert Interpreter.find(str(tmp_path)).path == tmp_path / "bin/python"


def test_what_is_no_interpreter_is_named(tmp_path):
    with pytest.raises(UsageError, match="--old-python: there is no Python interpreter"):
        Interpreter.find(str(tmp_path / "absent"), "--old-python")
    with pytest.raises(CallFailed, match="is it Python"):
        Interpreter(Path(shutil.which("true"))).call(tmp_path / "job.py", None, limit=60)
