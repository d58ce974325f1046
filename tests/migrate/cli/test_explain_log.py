import pytest
from click.testing import CliRunner

from migrate.cli import main
from tests.helpers.projects import migrate

LOG = """\
Epoch [1][50/7330] loss: 1.3
\x1b[31mModuleNotFoundError: No module named 'mmcv.runner'\x1b[0m
ModuleNotFoundError: No module named 'mmcv.parallel'
AssertionError: loss log variables are different across GPUs!
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_names_each_failure_once_with_its_line_cause_and_codemod(tmp_path, encoding, newline):
    (tmp_path / "run.log").write_bytes(LOG.replace("\n", newline).encode(encoding))
    result = migrate("explain", "--log", tmp_path / "run.log")
    first, second = result.output.split("\n\n")
    assert result.exit_code == 0
    assert first.startswith("line 2: ModuleNotFoundError: No module named 'mmcv.runner'\n  Cause:")
    assert first.endswith("Codemods: mmcv-names")
    assert second.startswith("line 4: ")
    assert "env_cfg.dist_cfg.timeout" in second


def test_reads_standard_input_and_keeps_control_characters_off_the_terminal():
    line = b"\xff\x1b]0;title\x07 No module named 'mmcv.runner'\n"
    result = CliRunner().invoke(main, ["explain", "--log", "-"], input=line)
    assert "mmcv-names" in result.output
    assert "\x1b" not in result.output


def test_a_log_without_a_known_failure_says_so(tmp_path):
    (tmp_path / "run.log").write_text("ZeroDivisionError: division by zero\n")
    result = migrate("explain", "--log", tmp_path / "run.log")
    assert (result.exit_code, result.output[:16]) == (1, "No known failure")


@pytest.mark.parametrize("arguments", [[], ["mmcv-names", "--log", "-"], ["--log", "absent.log"]])
def test_wrong_usage(arguments):
    assert migrate("explain", *arguments).exit_code == 2
