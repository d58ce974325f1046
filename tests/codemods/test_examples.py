"""Every codemod's examples hold, and a second run changes nothing."""

import pytest

from migrate.api import check_example
from migrate.registry import load_codemods

CODEMODS = load_codemods()
EXAMPLES = [
    pytest.param(codemod, example, id=f"{codemod.id}-{number}")
    for codemod in CODEMODS
    for number, example in enumerate(codemod.examples)
]


@pytest.mark.parametrize(("codemod", "example"), EXAMPLES)
def test_example_holds(codemod, example):
    check_example(codemod, example)


@pytest.mark.parametrize("codemod", CODEMODS, ids=lambda codemod: codemod.id)
def test_examples_show_what_it_does_and_what_it_leaves_alone(codemod):
    acts = [bool(one.after or one.then or one.findings or one.advises) for one in codemod.examples]
    assert any(acts)
    assert not all(acts)
    assert codemod.summary.endswith(".")
