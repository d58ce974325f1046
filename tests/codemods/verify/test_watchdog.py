import sys

import pytest

from codemods.verify.watchdog import Watchdog
from migrate.interpreter import CallFailed, Interpreter
from tests.helpers.projects import write_tree

SPIN = "while time.process_time() < 2: pass"


def call(folder, *lines):
    body = "".join(f"    {line}\n" for line in lines)
    write_tree(folder, {"job.py": f"import os, time\ndef main(_):\n{body}    return 'done'\n"})
    watchdog = Watchdog(memory=150e6, patience=1.5)
    interpreter = Interpreter.find(sys.executable)
    return interpreter.call(folder / "job.py", None, limit=300, watch=watchdog.look)


def test_a_process_that_only_polls_is_hung(tmp_path):
    with pytest.raises(CallFailed, match="signal 1"):
        call(tmp_path, "while True: time.sleep(0.2)")


def test_a_process_that_gets_little_of_a_busy_machine_is_not(tmp_path):
    """The child shares one core with its parent at the lowest priority."""
    one_core = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    starved = "if not os.fork(): os.nice(19); exec('while True: pass')"
    assert (
        call(tmp_path, one_core, starved, SPIN, "assert not os.waitpid(-1, os.WNOHANG)[0]")
        == "done"
    )


def test_a_process_that_grows_too_large_is_stopped(tmp_path):
    with pytest.raises(CallFailed, match="signal 2"):
        call(tmp_path, "held = b'x' * 200_000_000", "while True: pass")


def test_memory_that_forks_share_counts_once(tmp_path):
    fork = "if not os.fork(): time.sleep(0.8); os._exit(0)"
    assert call(tmp_path, "held = b'x' * 90_000_000", fork, "assert not os.wait()[1]") == "done"


def test_a_busy_process_whose_workers_wait_is_not_hung(tmp_path):
    worker = "if not (pid := os.fork()): time.sleep(60); os._exit(0)"
    is_alive = "assert not os.waitpid(pid, os.WNOHANG)[0]; os.kill(pid, 9)"
    assert call(tmp_path, worker, SPIN.replace("< 2", "< 4"), is_alive) == "done"
