import json
import subprocess
import sys

from tests.helpers.projects import REPOSITORY, write_tree

PROJECT = """
import ctypes, os
def spin():
    while True: pass
def crash():
    ctypes.string_at(0)
def leave():
    os._exit(3)
def fail():
    raise KeyError('size')
def answer():
    return 42
"""
DRIVER = """
import json, sys
from pathlib import Path
from codemods.verify.probes import isolation, tracing
root = Path(sys.argv[1])
sys.path.append(str(root))
tracing.set_root(root)
import project
results = {}
for name in ('spin', 'crash', 'leave', 'fail', 'answer'):
    probes = isolation.Probes(root, 1 if name == 'spin' else 60, 8)
    results[name] = probes.run(root / f'{name}.json', getattr(project, name))
print(json.dumps(results))
"""


def test_an_endless_loop_or_crash_is_reported_with_its_line_and_the_next_probe_runs(tmp_path):
    write_tree(tmp_path, {"project.py": PROJECT})
    command = [sys.executable, "-c", DRIVER, tmp_path]
    results = json.loads(subprocess.run(command, cwd=REPOSITORY, capture_output=True).stdout)
    assert {name: (one.get("error"), one.get("place")) for name, one in results.items()} == {
        "spin": ("no answer within 1 seconds (see --time-limit)", "project.py:3"),
        "crash": ("crashed (Segmentation fault)", "project.py:5"),
        "leave": ("crashed (the process ended)", None),
        "fail": ("KeyError: 'size'", "project.py:9"),
        "answer": (None, None),
    }
    assert results["answer"]["value"] == 42
