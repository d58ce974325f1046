from types import SimpleNamespace

import pytest

from codemods.verify.compare.ranks import two_processes
from migrate.verify.checks import Status

NO_KERNEL = "RuntimeError: crop_cuda has not been built"


@pytest.mark.parametrize(
    ("alone", "status"),
    [
        ({"error": NO_KERNEL}, Status.NOT_CHECKED),
        ({"error": "KeyError: 'other'"}, Status.FAILED),
        ({"value": {}}, Status.FAILED),
    ],
)
def test_an_error_that_one_process_has_too_is_not_laid_to_two(alone, status):
    ranks = {"ranks": [{"error": NO_KERNEL}] * 2}
    pair = SimpleNamespace(new={"steps": alone}, new_value=lambda _: ranks)
    assert two_processes(pair).status is status
