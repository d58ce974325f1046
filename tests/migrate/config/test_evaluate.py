import os
import pathlib
import random

import pytest

from codemods.mmdet.config_files import looks_like_config
from migrate.api import PythonFile
from migrate.config.environment import as_code
from migrate.config.loader import Loader, MissingBase
from migrate.config.source import ConfigError
from migrate.config.values import origin_of, same


def load(text, **others):
    files = {"a.py": text, **{f"{name}.py": other for name, other in others.items()}}
    return Loader(files.get).load("a.py").file.resolved


def executed(text):
    names = {}
    exec(text, names)
    return {k: v for k, v in names.items() if k[:2] != "__" and isinstance(v, PLAIN)}


PLAIN = dict | list | tuple | str | int | float | range | None


@pytest.mark.parametrize(
    "text",
    [
        "a = 2\nb = dict(x=a * 3, **dict(y=[a, -a / 4, 2 ** -1]))",
        "root = 'd/'\np = f'{root}{3:03d}_{0.5!r}' + '%s_%02d' % ('x', 7)",
        "p = '{}/{n}'.format(1, n=2) + '-'.join(['a', 'b']).upper()",
        "keys = {f's{i}.{j}': i for i, n in enumerate([2, 3]) for j in range(n) if j}",
        "a = dict(x=1)\nb = a\nb.update(y=2)\nb['z'] = [1]\nb['z'] += [2]\ndel a['x']",
        "n = len(('a', 'b'))\nif n > 1 and 'a' in 'abc':\n    m = n\nelse:\n    m = 0",
        "heads = [dict(n=1) for _ in range(3)]\nfor h in heads:\n    h['n'] += 1",
        "import os.path as osp\nfrom copy import deepcopy\na = deepcopy([osp.join('a', 'b')])",
        "w, h = size = 4, 3\nflipped = size[::-1]\nall_ = [*size, *flipped]\nids = range(0, 2)",
        "x: int = 3\n__hidden = 1\ny = x if x is not None else 0\nprint(x)",
    ],
)
def test_it_agrees_with_python(text):
    assert same(load(text), executed(text))


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(["1", "7", "2.5", "'s'", "n", "True", "None", "items", "[]"])
    left, right = (random_expression(rng, depth - 1) for _ in range(2))
    forms = [
        *(f"({left} {op} {right})" for op in ("+", "*", "//", "%", "==", "<", "or", "and", "in")),
        *(f"[{left}, {right}]", f"dict(a={left}, b={right})", f"({left},)", f"{left}[{right}]"),
        *(
            f"len({left})",
            f"str({left})",
            f"[{left} for n in items]",
            f"({left} if n else {right})",
        ),
    ]
    return rng.choice(forms)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_random_expressions_give_pythons_value_or_fail_as_it_does():
    rng, valid = random.Random(0), 0
    for _ in range(1500):
        text = f"n = 1\nitems = [0, 2]\nx = {random_expression(rng, rng.randint(1, 3))}"
        try:
            expected = executed(text)
        except (TypeError, LookupError, ArithmeticError):
            with pytest.raises(ConfigError):
                load(text)
        else:
            valid += 1
            assert same(load(text), expected), text
    assert valid > 400


def random_block(rng, depth, in_loop=False, in_function=False):
    def value():
        return rng.choice(["n", "n + 1", "len(items)", "table.get('a', 3)", "2", "scale(n, by=2)"])

    def body(**flags):
        flags = {"in_loop": in_loop, "in_function": in_function, **flags}
        return [f"    {line}" for line in random_block(rng, depth - 1, **flags)]

    lines = []
    for _ in range(rng.randint(1, 3)):
        simple = [f"n = {value()} % 7", f"items.append({value()})", f"table['a'] = {value()}"]
        simple += ["items = items[-2:]", f"table.update(b={value()})", "n += 1"]
        simple += ["break", "continue"] * in_loop + [f"return {value()}"] * in_function
        kind = rng.choice(["simple", "simple", "if", "for", "def"] if depth else ["simple"])
        if kind == "simple":
            lines.append(rng.choice(simple))
        elif kind == "if":
            lines += [f"if {value()} > 2:", *body(), "else:", *body()]
        elif kind == "for":
            lines += [f"for i in range({value()} % 3):", *body(in_loop=True), "else:", *body()]
        else:
            lines += ["def step(n, items, *rest, **named):", *body(in_loop=False, in_function=True)]
            lines.append(f"items += [step({value()}, items, 1, k=2)]")
    return lines


def test_random_programs_give_pythons_values():
    rng = random.Random(1)
    start = "n, items, table = 1, [], {}\nscale = lambda x, by=1: x * by\n"
    for _ in range(300):
        text = start + "\n".join(random_block(rng, 3))
        assert same(load(text), executed(text)), text


def random_text(rng, depth):
    if depth == 0:
        return rng.choice(["root", "'a'", "name", "os.getenv('UNSET', 'b')", "environ['ROOT']"])
    left, right = (random_text(rng, depth - 1) for _ in range(2))
    forms = [
        *(f"({left} + {right})", f"osp.join({left}, {right})", f"str(Path({left}) / {right})"),
        *(f"'%s-%s' % ({left}, {right})", f"'{{}}'.format({left})", f"({left}).upper()"),
        *(f"'_'.join([{left}, {right}])", f"({left} or {right})", f"below({left})"),
        *(f"str(len({left}) * 2)", f"[x + {left} for x in ({right}, 'c')][0]", "f'{root!r}{2:03}'"),
        f"dict(k={left})['k'][::-1]",
    ]
    return f"({rng.choice(forms)})"


def test_what_depends_on_the_environment_is_code_that_gives_pythons_value(monkeypatch):
    rng, modules = random.Random(2), {"os": os, "pathlib": pathlib}
    start = (
        "import os\nimport os.path as osp\nfrom os import environ\nfrom pathlib import Path\n"
        "root = os.environ['ROOT']\nname = 'pets'\ndef below(x):\n    return root + '/' + x\n"
    )
    for _ in range(300):
        text = f"{start}x = {random_text(rng, rng.randint(1, 3))}"
        code = as_code(load(text)["x"])
        for value in ("data", "/mnt/it's"):
            monkeypatch.setenv("ROOT", value)
            assert eval(code, dict(modules)) == executed(text)["x"], text


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a = 1\nb = 9 ** 9 ** 9", 2, "number that is too large"),
        ("a = 1 << 10 ** 9", 1, "number that is too large"),
        ("a = [0] * 10 ** 9", 1, "too large"),
        ("a = list(range(10 ** 12))", 1, "too large"),
        ("a = 'x'\nfor i in range(99):\n    a += a", 2, "too large|steps"),
        ("a = [1]\n" + "a = [a, a]\n" * 50, 51, "too large"),
        ("a = []\na.append(a)", 1, "deep"),
        ("a = f'{1:999999999}'", 1, "too large"),
        ("a = '%999999999d' % 1", 1, "too large"),
        ("a = '{0.__class__}'.format(1)", 1, "attribute"),
        ("a = ().__class__", 1, "attribute `__class__`"),
        ("a = [1 for i in range(9999) for j in range(9999)]", 1, "steps"),
        ("a = [1]\nfor x in a:\n    a.append(x)", 2, "steps"),
        ("while True:\n    pass", 1, "steps"),
        ("\nclasses = open('names.txt').read()", 2, "calls `open`"),
        ("with open('names.txt') as f:\n    pass", 1, "calls `open`"),
        ("import os\nfor x in os.listdir('.'):\n    pass", 2, "loops over `os.listdir"),
        ("import json\na = dict(**json.loads('{}'))", 2, "spreads `json.loads"),
        ("import os\nx = 1\nx = os.getenv('X')\nif x:\n    y = 1", 4, "chooses by"),
        ("def f():\n    return f()\nx = f()", 3, "too deeply"),
        ("def f():\n    pass\nx = dict(f=f)", 3, "stores a function"),
        ("x = '⟦1 + 1⟧'", 1, "character"),
        ("import numpy as np", 1, "imports `numpy`"),
        ("import random\na = [1, 2]\nrandom.shuffle(a)", 3, "may change it"),
        ("a = " + "[" * 5000 + "]" * 5000, 1, "syntax|parse"),
        ("print 'old'", 1, "invalid syntax"),
        ("a = 1 / 0", 1, "ZeroDivisionError"),
        ('a = "{{_base_.x}}"', 1, "inside a string"),
        ("import os\n_base_ = os.environ['B'] + '/b.py'", 2, "its base depends on"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_it_names_what_it_will_not_do(text, line, cause):
    with pytest.raises(ConfigError, match=cause) as caught:
        load(text)
    assert caught.value.line == line


def test_children_merge_into_their_bases():
    config = load(
        "_base_ = ['b.py', './c.py']\n"
        "m = dict(x=dict(_delete_=True, q=1), y=dict(q={{_base_.n.v}}))",
        b="m = dict(x=dict(p=1), y=dict(p=2), z=[1])",
        c="n = dict(v=[5])",
    )
    assert config == dict(m=dict(x=dict(q=1), y=dict(p=2, q=[5]), z=[1]), n=dict(v=[5]))


def test_overriding_a_variable_leaves_what_the_base_derived_from_it():
    assert load("_base_ = 'b.py'\nn = 2", b="n = 1\nm = dict(n=n)") == dict(n=2, m=dict(n=1))


def test_values_know_the_file_and_line_that_wrote_them():
    config = load("_base_ = 'b.py'\nm = dict(\n    y=2)", b="\n\n\nm = dict(x=1, y=1)")
    places = [origin_of(config["m"][key]) for key in "xy"]
    assert [(one.source.path, one.node.lineno) for one in places] == [("b.py", 4), ("a.py", 3)]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (dict(b="_base_ = 'a.py'"), "cycle: a.py -> b.py -> a.py"),
        (dict(b="_base_ = ['c.py', 'd.py']", c="x = 1", d="x = 1"), "two of its bases define `x`"),
        (dict(b="_base_ = 'c.py'\nx = dict(a=1)", c="x = None"), "without _delete_"),
        (dict(b="_base_ = 'c.py'\nx = {{_base_.y}}", c="x = 1"), "define no `y`"),
    ],
)
def test_faulty_hierarchies_are_named(files, cause):
    with pytest.raises(ConfigError, match=cause):
        load("_base_ = 'b.py'", **files)


@pytest.mark.parametrize("base", ["../mmdetection/configs/x.py", "/opt/x.py", "absent.py"])
def test_a_base_that_the_project_lacks_is_named(base):
    with pytest.raises(MissingBase, match=base):
        load(f"_base_ = '{base}'")


def test_a_ladder_of_shared_bases_is_loaded_once_each():
    ladder = {f"b{n}": f"_base_ = ['b{n + 1}.py', 'b{n + 1}.py']" for n in range(40)}
    assert load("_base_ = 'b0.py'\nx = 1", **ladder, b40="") == {"x": 1}


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("x.py", "_base_ = 'y.py'", True),
        ("x.py", "model = dict(type='SSD')", True),
        ("configs/paths.py", "data_root = 'data/'", True),
        ("configs/a.py", "import os\nmodel = dict(type='SSD')", True),
        ("tools/paths.py", "data_root = 'data/'", False),
        ("demo.py", "import torch\nmodel = dict(type='SSD')", False),
        ("configs/make.py", "import os\ndef main(): pass\nx = 1", False),
        ("configs/__init__.py", "x = 1", False),
        ("x.py", "'''\nimport torch\nclass A:\n'''\nmodel = dict(type='SSD')", True),
        ("x.py", "'''\n_base_ = 'y.py'\n'''\nprint(1)", False),
    ],
)
def test_configs_are_told_from_code(path, text, expected):
    assert looks_like_config(path, PythonFile(path, text, "a")) is expected
