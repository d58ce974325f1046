"""A line that a codemod makes too long is broken in the file's own style."""

import ast
from textwrap import dedent

import pytest

from migrate.source.python import PythonFile
from migrate.source.wrapping import wrap_new_lines
from tests.helpers.projects import copy_sample, upgrade, write_tree

LONG = "a_name_that_is_a_good_deal_longer_than_the_one_before"
# Before the edit, which puts LONG for X, and after it.
CASES = {
    "a call, as yapf": (
        "result = first_function('some text here', X)\n",
        "result = first_function(\n    'some text here', X)\n",
    ),
    "a call, as black": (
        'result = first_function("some text here", X)\n',
        'result = first_function(\n    "some text here", X\n)\n',
    ),
    "packed arguments": (
        'f(\n    "some text here", (1), *others, key=X, **more\n)\n',
        'f(\n    "some text here",\n    (1),\n    *others,\n    key=X,\n    **more,\n)\n',
    ),
    "parameters, as black": (
        'def load(self, path="some text here", *, device=X, **options):\n    pass\n',
        """
        def load(
            self,
            path="some text here",
            *, device=X,
            **options,
        ):
            pass
        """,
    ),
    "parameters, as yapf": (
        "def load_the_model(self, device=X):\n    pass\n",
        "def load_the_model(\n        self, device=X):\n    pass\n",
    ),
    "a value": (
        'settings["the learning rate"] = X * len(ids) / 8\n',
        'settings["the learning rate"] = (\n    X * len(ids) / 8\n)\n',
    ),
    "not a line with a comment": ("result = first_function('some text here', X)  # why\n", None),
    "not inside a string": ("text = f'some text here and more of it than fits {g(1, X)}'\n", None),
    "not a line that was long": (f"X = 1\nresult = first_function('some text', {LONG})\n", None),
    "not among long lines": (
        f"a = {LONG} + {LONG}\n" * 3 + "first_function(1, X, 'some text')\n",
        None,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_only_the_layout_of_new_long_lines_changes(case):
    before, after = CASES[case]
    file = edited = PythonFile("a.py", before.replace("X", LONG), "a")
    while wrap_new_lines(file, before):
        file = file.finish()[0]
    assert file.text == dedent(after or before).lstrip("\n").replace("X", LONG)
    assert ast.dump(file.tree) == ast.dump(edited.tree)


def test_a_migration_wraps_what_any_codemod_lengthens(tmp_path):
    text = (
        "def load(path, checkpoint=None, strict=False, verbose=False, device='cuda:0'):\n    pass\n"
    )
    project = write_tree(copy_sample("twin-heads", tmp_path), {"tools/load.py": text})
    upgrade(project, "--to", "2")
    result = (project / "tools/load.py").read_text()
    assert "default_device('cuda:0')" in result
    assert max(map(len, result.splitlines())) <= 79
