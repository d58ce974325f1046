import json

import pytest

from tests.helpers.projects import FIXTURES, REPOSITORY


@pytest.mark.parametrize("runtime", ["v2", "v3"])
@pytest.mark.runtime
def test_the_replacements_have_the_old_kernels_arithmetic(runtime, request):
    script = FIXTURES / "operators" / "compare.py"
    result = request.getfixturevalue(runtime).run("-B", script, cwd=REPOSITORY / "codemods")
    errors = json.loads(result.stdout.splitlines()[-1])
    assert len(errors) == 27
    assert {name: error for name, error in errors.items() if not error < 1e-4} == {}


def test_the_replacements_of_well_known_kernels_meet_their_definitions(v3):
    result = v3.run("-B", FIXTURES / "operators" / "well_known.py", cwd=REPOSITORY / "codemods")
    errors = json.loads(result.stdout.splitlines()[-1])
    assert len(errors) == 29
    assert {name: error for name, error in errors.items() if not error < 1e-4} == {}
