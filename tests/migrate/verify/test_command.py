"""Wrong usage, and the form of the result."""

import io
import sys
from pathlib import Path

import pytest
from rich.console import Console

from migrate.verify.checks import Check, Lead, Status, Verdict, Verification, different, not_checked
from migrate.verify.report import as_data, print_table
from tests.helpers.projects import FIXTURES, migrate

PROJECT = FIXTURES / "verify/new"
HERE = ("--python", sys.executable)


def test_the_help_warns_that_project_code_runs():
    assert "RUNS THE PROJECT'S CODE" in migrate("verify", "--help").output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((PROJECT / "absent", *HERE), "does not exist"),
        ((PROJECT, "--python", "/absent/python"), "no Python interpreter at /absent/python"),
        ((PROJECT, *HERE, "--config", "absent.py"), "absent.py is not a file in"),
        ((PROJECT, *HERE, "--config", __file__), "is not a file in"),
        ((PROJECT, *HERE, "--config", "requirements.txt"), "is not a config file"),
        ((PROJECT, "--python", "~absent/python"), "no Python interpreter at ~absent/python"),
        ((PROJECT / "configs/detector.py", *HERE), "no config with a model and data"),
        ((PROJECT, *HERE, "--old-rev", "HEAD"), "--old-rev needs --old-python"),
        ((PROJECT, *HERE, "--checkpoint", __file__), "--checkpoint needs the one config"),
    ],
)
def test_wrong_usage_is_a_sentence(arguments, message):
    result = migrate("verify", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output


def test_an_interpreter_without_the_stack_fails_and_nothing_passes():
    result = migrate("verify", PROJECT, *HERE)
    assert result.exit_code == 1
    assert "mmcv is not installed" in result.stdout
    assert "2 failed, 1 not checked." in result.stdout


def table(result):
    console = Console(file=io.StringIO())
    print_table(result, console)
    return console.file.getvalue()


def verification(*verdicts, **facts):
    checks = [Check("a.py", "losses", verdict) for verdict in verdicts]
    return Verification(Path("/p"), "new", checks=checks, **facts)


def test_a_difference_shows_both_values_and_the_place_as_plain_text():
    verdict = different("[red]x\x1b[2J\n", 1, 2, Lead("model.k", "a.py:3"))
    result = verification(verdict, old="old", compared=True)
    lines = [" ".join(line.split()) for line in table(result).splitlines()]
    assert lines[4:8] == [
        r"losses different [red]x\x1b[2J\n",
        "old 1",
        "new 2",
        "see a.py:3 model.k",
    ]
    assert as_data(result)["checks"][0]["leads"] == ({"what": "model.k", "place": "a.py:3"},)
    assert result.exit_status == 1


@pytest.mark.parametrize(
    ("facts", "status", "conclusion"),
    [
        (dict(old="old", compared=True), 0, "No difference was found in what could be checked."),
        (dict(old="old"), 3, "Nothing was compared with the old project."),
        ({}, 0, "Nothing was compared with the old project."),
    ],
)
def test_not_checked_is_never_shown_as_a_pass(facts, status, conclusion):
    result = verification(Verdict(Status.OK), not_checked("why"), **facts)
    assert table(result).endswith(f"1 ok, 1 not checked. {conclusion}\n")
    assert result.exit_status == status
