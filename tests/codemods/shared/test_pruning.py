from textwrap import dedent, indent

import pytest

from codemods.shared.pruning import prune
from migrate.api import PythonFile

CASES = {
    "empty blocks": ("for x in cfg.items():\n    if x:\n        drop(x)\nkeep()", "keep()"),
    "an else": ("if cfg:\n    keep()\nelse:\n    drop()\n    drop()", "if cfg:\n    keep()"),
    "an elif": ("if cfg:\n    keep()\nelif cfg.b:\n    drop()", "if cfg:\n    keep()"),
    "a test with an effect": ("if cfg.pop('a'):\n    drop()", "if cfg.pop('a'):\n    pass"),
    "variables": ("a = cfg.get('a')\nif a is None:\n    a = 1\nb = a\ndrop(b)\nkeep()", "keep()"),
    "a variable read elsewhere": ("a = cfg.a\ndrop(a)\nkeep(a)", "a = cfg.a\nkeep(a)"),
    "a value with an effect": ("a = start()\ndrop(a)", "a = start()"),
}


def pruned(text: str, top_level: bool = False) -> str:
    file = PythonFile("a.py", text, "a")
    prune(file, [file.statement(call) for call in file.calls_named("drop")], top_level)
    return file.finish()[0].text


@pytest.mark.parametrize("case", CASES)
def test_what_only_served_a_statement_goes_with_it(case: str) -> None:
    before, after = (f"def f(cfg):\n{indent(body, '    ')}\n" for body in CASES[case])
    assert pruned(before) == after


def test_definitions_of_the_module_go_only_on_request() -> None:
    text = dedent("""\
        SIZE = 1
        def helper():
            return SIZE
        drop(helper())
        keep()
        """)
    assert pruned(text) == text.replace("drop(helper())\n", "")
    assert pruned(text, top_level=True) == "keep()\n"
