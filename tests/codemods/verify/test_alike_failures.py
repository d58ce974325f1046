import pytest

from codemods.verify.compare.pair import fail_alike

OLD = "KeyError: 'Balanced is not in the sampler registry'"
NEW = "KeyError: '{} is not in the kit::sampler registry. Please check whether it is correct.'"


@pytest.mark.parametrize(
    ("old", "new", "alike"),
    [
        (OLD, NEW.format("Balanced"), True),
        (OLD, NEW.format("Grouped"), False),
        ("", NEW.format("Balanced"), False),
        ("NameError: Net: Head: a slip", "NameError: a slip", True),
        ("NameError: a slip", "NameError: another slip", False),
    ],
)
def test_only_the_same_fault_is_put_down_to_the_project(old, new, alike):
    assert fail_alike(old, new) == alike
