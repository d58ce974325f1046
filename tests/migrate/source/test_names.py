import ast

import pytest

from migrate.api import PythonFile, UnreadableFile

HEAD = "import numpy as np\n\n"


@pytest.mark.parametrize(
    ("code", "meaning"),
    [
        ("def f():\n    return np.int\n", "numpy.int"),
        ("def g(np): pass\ndef f():\n    return np.int\n", "numpy.int"),
        ("class A:\n    np = 1\n    def f(self):\n        return np.int\n", "numpy.int"),
        ("def f():\n    import cupy as np\n    return np.int\n", "cupy.int"),
        ("def f(): import cupy as np; np.int\n", "cupy.int"),
        ("class A:\n    np = 1\n    kind = np.int\n", None),
        ("f = lambda *np: np.int\n", None),
        ("def f():\n    def np(): pass\n    return np.int\n", None),
        ("def f():\n    class np: pass\n    return lambda: np.int\n", None),
        ("def f():\n    for np in x:\n        np.int\n", None),
    ],
)
def test_a_name_means_what_its_nearest_scope_binds(code, meaning):
    file = PythonFile("a.py", HEAD + code, "a")
    (use,) = file.nodes(ast.Attribute)
    assert file.qualified(use) == meaning
    assert file.references("numpy.int", "cupy.int") == [use] * bool(meaning)


@pytest.mark.parametrize(
    "text", ["old\n", "def f():\n    old\n", "class A:\n    def g(): pass\n    def f(): old\n"]
)
def test_an_edit_that_parses_and_does_not_compile_is_refused(text):
    file = PythonFile("a.py", f"def kept():\n    pass\n{text}", "a")
    file.replace(file.nodes(ast.Name)[0], "break")
    with pytest.raises(UnreadableFile, match="does not compile"):
        file.finish()
