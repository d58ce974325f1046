"""`import mmengine` does not load `mmengine.hooks`; it is there only if other code loaded it."""

import re

import pytest

from tests.helpers.projects import REPOSITORY

MODULES = sorted((REPOSITORY / "codemods/support").glob("*.py"))


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.name)
def test_each_module_imports_the_submodules_that_it_reaches_into(path):
    text = path.read_text()
    used = set(re.findall(r"(?m)^(?!\s*(?:from|import) ).*?\b(mmengine\.[a-z_]+)\.\w", text))
    assert used <= set(re.findall(r"(?m)^\s*(?:from|import) (mmengine\.\w+)", text))
