import pytest

from codemods.catalog import CODEMODS, SYMPTOMS
from migrate.symptom import recognise


@pytest.mark.parametrize("symptom", SYMPTOMS, ids=lambda symptom: symptom.example[:50])
def test_example_is_recognised_as_this_symptom_and_its_codemods_exist(symptom):
    assert [one.symptom for one in recognise([symptom.example], SYMPTOMS)] == [symptom]
    assert set(symptom.codemods) <= {codemod.id for codemod in CODEMODS}


def test_ordinary_lines_and_other_errors_are_not_recognised():
    lines = [
        "find_unused_parameters = True",
        "from mmcv.parallel import DataContainer",
        "AttributeError: 'NoneType' object has no attribute 'data'",
        "ModuleNotFoundError: No module named 'shapely'",
    ]
    assert recognise(lines, SYMPTOMS) == []
