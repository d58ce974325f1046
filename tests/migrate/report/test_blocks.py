"""What the review page knows about each change in a file."""

import pytest

from migrate.planner import Options, make_plan
from migrate.report.page import page_data
from migrate.report.page.blame import Blame, Version
from migrate.report.page.blocks import blocks
from tests.helpers.projects import SAMPLES


def changes(*texts, authors="abc"):
    versions = [Version((), texts[0].split("\n"))]
    versions += [
        Version(tuple(by), text.split("\n")) for by, text in zip(authors, texts[1:], strict=False)
    ]
    found = blocks(versions[0].lines, versions[-1].lines, Blame(versions))
    return [block for block in found if "same" not in block]


def test_a_change_is_credited_to_the_steps_that_made_it():
    found = changes("1\n-\n2\n=\n3", "one\n-\n2\n=\n3", "one\n-\n=\nIII", "one\n-\n=\nthree")
    assert [block["codemods"] for block in found] == [["a"], ["b"], ["b", "c"]]
    assert all(block["known"] for block in found)


def test_codemods_that_edited_together_are_not_told_apart_by_guessing():
    (block,) = changes("1", "2", authors=["ab"])
    assert (block["codemods"], block["known"]) == (["a", "b"], False)


def test_words_are_marked_and_new_wrapping_is_not():
    (block,) = changes("call(first, 😀 old, last)", "call(\n    first, 😀 new word,\n    last)")
    assert block["old"] == [["call(first, 😀 ", "old", ", last)"]]
    assert block["new"] == [["call("], ["    first, 😀 ", "new word", ","], ["    last)"]]


def test_lines_that_moved_point_at_each_other():
    kept = "a\nb\nc\nd"
    new, old = changes(
        f"{kept}\ntest_cfg = dict(\n  score=0.05, most=100)",
        f"  test_cfg=dict(\n    score=0.05, most=100))\n{kept}",
    )
    assert (old["went"], new["came"]) == ({5: 1, 6: 2}, {1: 5, 2: 6})


@pytest.mark.parametrize("sample", ["pairs", "plain-configs"])
def test_the_blocks_are_the_files_and_settings_have_their_own_codemod(sample):
    plan = make_plan(SAMPLES / sample, Options())
    files = {file["path"]: file for file in page_data(plan)["files"]}
    schedules = []
    for edit in plan.edits:
        parts = files[edit.path]["blocks"]
        for side, data in (("old", edit.old), ("new", edit.new)):
            lines = ["".join(line) for part in parts for line in part.get("same") or part[side]]
            assert lines == (data or b"").decode().splitlines()
        assert all(part["codemods"] for part in parts if "same" not in part)
        if edit.is_config:
            schedules += [part for part in parts if "param_scheduler" in str(part.get("new"))]
    assert schedules
    assert all("param-scheduler" in part["codemods"] and part["known"] for part in schedules)
    assert any({"dataloaders", "optim-wrapper"}.isdisjoint(part["codemods"]) for part in schedules)
