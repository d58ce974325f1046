"""Lineage across the layouts that research code has."""

import pytest

from migrate.api import ClassIndex, PythonFile
from migrate.scan.modules import Modules
from migrate.workspace import Workspace
from migrate.workspace.files import list_files
from tests.helpers.projects import write_tree

BASE = "from lib import Stock\nclass Base(Stock): pass\n"
DECOY = "class Base(dict): pass\n"
CHILD = "from {} import Base\nclass Child(Base): pass\n"
LAYOUTS = {
    "under a condition": {
        "base.py": "from lib import Stock\ntry:\n  if Stock:\n    class Base(Stock): pass\n"
        "except ImportError: pass\n",
        "child.py": CHILD.format("base"),
    },
    "no __init__.py": {"src/nets/base.py": BASE, "child.py": CHILD.format("nets.base")},
    "a namesake elsewhere": {
        "a/base.py": DECOY,
        "b/base.py": BASE,
        "b/child.py": CHILD.format(".base"),
        "c/base.py": DECOY,
    },
    "re-exported by a star": {
        "nets/__init__.py": "from .base import *\n",
        "nets/base.py": BASE,
        "child.py": CHILD.format("nets"),
    },
    "named like its parent": {
        "child.py": "from lib import Stock\nclass Stock(Stock): pass\nclass Child(Stock): pass\n"
    },
    "files to lay over the library": {
        "lib/nets/__init__.py": "from .stock import Stock\n",
        "child.py": BASE.replace("lib", "lib.nets") + "class Child(Base): pass\n",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_ancestors_are_found(tmp_path, layout):
    modules = Modules(Workspace(write_tree(tmp_path, LAYOUTS[layout]), list_files(tmp_path)))
    index = ClassIndex(map(modules.get, LAYOUTS[layout]))
    (child,) = index.named("Child")
    assert len(index.lineage(child)) == 2
    assert index.outside_bases(child) in (["lib.Stock"], ["lib.nets.Stock"])


def test_modules_that_import_a_name_from_each_other_end_the_search():
    pairs = (("a", "b"), ("b", "a"))
    index = ClassIndex(PythonFile(f"{a}.py", f"from {b} import X\n", a) for a, b in pairs)
    assert index.get("a.X") is None
