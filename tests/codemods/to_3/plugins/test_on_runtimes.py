"""The table of mmdet names, and support code that the samples do not reach, on mmdet 3.3."""

from codemods.mmdet.mmdet_names import TABLE
from tests.helpers.projects import FIXTURES, REPOSITORY


def test_the_table_and_the_support_modules_hold(v3):
    v3.run(FIXTURES / "plugins" / "check_support.py", TABLE, cwd=REPOSITORY)
