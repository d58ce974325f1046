import ast
from types import SimpleNamespace

import pytest

from migrate.source.python import PythonFile


@pytest.mark.parametrize(
    "code",
    [
        "f'{a.old}'",
        'f"{a.old}"',
        "f'''it's \"{a.old}\"'''",
        'f"""first\n{a.old} é\n{a.old!r:>20}"""',
        """f"{d['a'].old}" """,
        """f'{", ".join(a.old)} {a.old}'""",
        """f"{[f'{a.old}' for _ in range(2)]}" """,
        """("plain 'a' " f'{a.old} '\n f"{a.old}")""",
        "f'{1:>{len(a.old)}}'",
        "rf'\\d{a.old}'",
    ],
)
@pytest.mark.parametrize("new", ["{}.new['key']", '{}.new["key"]', "{}.new.get(\n    'key')"])
def test_an_edit_fits_whatever_quotes_are_around_it(code, new):
    file = PythonFile("a.py", f"x = {code}\n", "a")
    for use in file.nodes(ast.Attribute):
        if use.attr == "old":
            file.replace(use, new.format(file.code(use.value)))
    results = []
    for text, value in (
        (file.text, {"old": "xy"}),
        (file.finish()[0].text, {"new": {"key": "xy"}}),
    ):
        names = {"a": SimpleNamespace(**value), "d": {"a": SimpleNamespace(**value)}}
        exec(text, names)
        results.append(names["x"])
    assert results[0] == results[1]
