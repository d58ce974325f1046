import ast
import random

import pytest

from migrate.errors import UnreadableFile
from migrate.source.parsing import parse

STATEMENTS = (
    "a = 1",
    "# a = 2",
    "",
    "b = dict(\n    x=1,\n)",
    "c = dict(\nx = 1,\ny = 'é')",
    'd = """\ne = 1\n"""',
    "f = g = \\\nh = 3",
    "if a:\n    i = 1\nelse:\n    i = 2",
    "j = 1; k = 2",
    "b['x'] = 2",
    "\fm = 1",
)


@pytest.mark.parametrize("seed", range(60))
def test_a_tree_of_shared_pieces_is_the_one_that_python_gives(seed):
    chance, held = random.Random(seed), []
    for name in "abc":
        text = "\n".join(chance.choices(STATEMENTS, k=5)) + chance.choice(["", "\n"])
        held.append(parse(text, f"{name}.py"))
        ours, theirs = (
            ast.dump(one, include_attributes=True) for one in (held[-1], ast.parse(text))
        )
        assert ours == theirs


def test_configs_share_a_setting_only_if_it_is_on_the_same_line():
    texts = ("a = 1\nb = [2]\n", "a = 3\nb = [2]\n", "a = 3\n\nb = [2]\n")
    first, second, third = (parse(text, f"{n}.py") for n, text in enumerate(texts))
    assert first.body[1] is second.body[1]
    assert third.body[1].lineno == 3


def test_an_error_in_a_later_setting_has_its_own_line():
    with pytest.raises(UnreadableFile) as caught:
        parse("a = 1\nb = 2\nc = = 3\n")
    assert caught.value.line == 3
