import ast
import itertools
import random

import pytest

from migrate.config.trail import Trail
from migrate.config.values import Origin, tracked


def sections(value, address=()):
    if isinstance(value, dict):
        yield address, value
        for key, item in value.items():
            yield from sections(item, (*address, key))


def leaves(config):
    found = ((at, key, v) for at, section in sections(config) for key, v in section.items())
    return {value: (*at, key) for at, key, value in found if not isinstance(value, dict)}


@pytest.mark.parametrize("seed", range(100))
def test_each_value_is_traced_to_where_it_began_through_any_moves(seed):
    chance, numbers = random.Random(seed), itertools.count()

    def tree(depth):
        if depth:
            return {f"k{next(numbers)}": tree(chance.randrange(depth)) for _ in range(3)}
        return tracked(f"v{next(numbers)}", Origin(None, ast.Constant(0)))

    config, trail = tree(4), Trail()
    first = leaves(config)
    trail.begin(config)
    for step in range(6):
        assert not trail.advance(config, "idle")
        _, source = chance.choice([one for one in sections(config) if one[1]])
        value = source.pop(chance.choice(list(source)))
        _, target = chance.choice(list(sections(config)))
        wrapped = chance.choice([value, {"inner": value, "new": tree(0)}])
        target[f"k{next(numbers)}"] = wrapped
        assert trail.advance(config, f"step{step}")
    for value, address in leaves(config).items():
        assert trail.mark(address).first == first.get(value)


@pytest.mark.parametrize(
    "change",
    [
        lambda c: c["a"].update(on=True),
        lambda c: c["a"]["sizes"].append(c["a"]["more"].pop(0)),
        lambda c: c["a"]["pair"][0].update(n=2),
        lambda c: c["a"]["sizes"].reverse(),
    ],
)
def test_a_change_is_seen_also_in_a_container_that_replaced_its_equal(change):
    config, trail = {"a": dict(on=1, sizes=[1, 2], more=[3], pair=(dict(n=1),))}, Trail()
    trail.begin(config)
    config["a"] = dict(config["a"], sizes=[1, 2])
    assert not trail.advance(config, "copies")
    change(config)
    assert trail.advance(config, "changes")
