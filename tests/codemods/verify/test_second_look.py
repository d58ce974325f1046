"""What a second run, with other weights, makes of losses that differed in one batch."""

from unittest import mock

import pytest

from codemods.verify import second_look
from codemods.verify.measure import Job
from migrate.verify.checks import Check, Status, Verdict, different, not_checked

DOUBT = not_checked("one batch differs in loss_bbox, which equal scores can cause")
OTHER_DOUBT = not_checked("one batch differs in loss_cls, which equal scores can cause")


def settled(again):
    bench = mock.MagicMock()
    with mock.patch.object(second_look, "check_config", return_value=[Check("a", "losses", again)]):
        first = [Check("a", "losses", DOUBT)]
        [check] = second_look.settle_ties(bench, None, mock.Mock(), None, "a", first)
    assert bench.measure.call_args_list[0].args[1] == [Job("a", new_only=(), seed=1)]
    return check.verdict


@pytest.mark.parametrize("again", [Verdict(Status.SAME), different("in both batches", 1, 2)])
def test_a_clear_second_result_counts(again):
    assert settled(again) == again


def test_the_same_difference_twice_is_no_longer_put_down_to_a_tie():
    verdict = settled(DOUBT)
    assert verdict.status is Status.NOT_CHECKED
    assert "with other weights" in verdict.detail


def test_another_doubt_leaves_the_first():
    assert settled(OTHER_DOUBT) == DOUBT
