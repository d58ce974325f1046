"""`migrate upgrade` as it looks on a terminal of 80 by 24."""

import fcntl
import os
import pty
import re
import shlex
import struct
import subprocess
import sys
import termios
from contextlib import suppress

import pytest

from tests.helpers.projects import migrate, read_tree
from tests.helpers.small_fork import CODE, CONFIG, MIGRATED_CODE, small_fork

QUESTION = b"files? [y/N]:"
SKIPPING_HEAD = """
    class Head:
        def loss(self, pred, labels):
            losses = dict(loss_cls=pred.sum())
            if (labels > 0).any():
                losses['loss_bbox'] = pred.mean()
            return losses
"""
BUSY = {
    "mmdet/models/skipping.py": SKIPPING_HEAD,
    "configs/skipping.py": CONFIG.replace("'ResNet'", "'Head'"),
    **{f"tools/t{n}.py": f"import package_{n}\n" for n in range(30)},
}


def on_terminal(project, *options, answers=()):
    """What stood on the terminal at each question, and at the end; and what the pager got."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    paged = project.parent / "paged.txt"
    command = [sys.executable, "-m", "migrate", "upgrade", project, "--to", "2", *options]
    pager = shlex.join(["tee", "-a", str(paged)])
    environment = {"TERM": "xterm", "PATH": os.environ["PATH"], "PAGER": pager}
    screens, answers = [b""], list(answers)
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other side has gone
            while data := os.read(ours, 4096):
                screens[-1] += data
                if QUESTION in screens[-1]:
                    assert (project / "mmdet/models/head.py").read_text() == CODE
                    os.write(ours, answers.pop(0) if answers else b"\x04")
                    screens.append(b"")
    os.close(ours)
    assert not answers
    texts = [re.sub(r"\x1b\[[\d;?]*[a-zA-Z]|\r", "", one.decode()) for one in screens]
    texts[0] = texts[0][texts[0].index("Summary") :]  # the progress bar is wiped
    return texts, paged.read_text() if paged.exists() else ""


def height(text):
    return sum(max(-(-len(line) // 80), 1) for line in text.split("\n"))


def test_one_screen_comes_first_and_the_details_open_in_a_pager(tmp_path):
    project = small_fork(tmp_path / "p", BUSY)
    answers = [b"what\n", b"c\n", b"D\n", b"yes\n"]
    (first, *_, last), paged = on_terminal(project, answers=answers)
    assert height(first) <= 24
    titles = ["fork → 2.x", "find_unused_parameters: True", "Needs a person", "migrate verify"]
    assert sorted(titles, key=first.index) == titles
    assert (
        len(re.findall("review  package_", first)) + int(re.findall(r"(\d+) more", first)[-1]) == 30
    )

    behaviour, spelling = paged.split("Config changes of spelling")
    assert "find_unused_parameters" in behaviour
    assert "find_unused_parameters" not in spelling.partition("File changes")[0]
    assert "+KIND = int" in spelling

    assert (project / "mmdet/models/head.py").read_text() == MIGRATED_CODE
    assert all(f"tools/t{n}.py:1" in last for n in range(30))


@pytest.mark.parametrize("answer", [b"n\n", b"\n", b"\x04"])
def test_only_a_yes_writes(tmp_path, answer):
    before = read_tree(small_fork(tmp_path / "p"))
    screens, _ = on_terminal(tmp_path / "p", answers=[answer])
    assert (len(screens), read_tree(tmp_path / "p")) == (2, before)


def test_a_dry_run_asks_nothing_and_gives_the_command_that_applies_it(tmp_path):
    project = small_fork(tmp_path / "it's $HOME", BUSY)
    (screen,), _ = on_terminal(project, "--dry-run", "--skip", "config-keys")
    assert height(screen) <= 24
    migrate(*shlex.split(re.search(r"\n  migrate (upgrade .*)", screen)[1]))
    assert (project / "mmdet/models/head.py").read_text() == MIGRATED_CODE
    assert (project / "configs/rpn.py").read_text() == CONFIG
