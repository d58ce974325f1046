"""Random edits of randomly laid out code mean what the same edits of its syntax tree mean."""

import ast
import random

import pytest

from migrate.source.python import PythonFile

VALUES = ["1", "x.y", "'é, )'", "[a,\n b]", "f(g=2)", "(lambda: 0)", "a_rather_long_name" * 2]
SEPARATORS = [", ", ",", ",\n    ", " ,\n\t", ",  # why\n  "]


def edited(text, edit):
    file = PythonFile("package/module.py", text, "package.module")
    edit(file)
    result, deferred = file.finish()
    assert not deferred
    return result


@pytest.mark.parametrize("seed", range(150))
def test_call_edits(seed):
    dice = random.Random(seed)
    positional = [dice.choice(VALUES) for _ in range(dice.randint(1, 3))]
    named = {f"k{index}": dice.choice(VALUES) for index in range(dice.randint(0, 3))}
    items = [*positional, *(f"{key}={value}" for key, value in named.items())]
    body = "".join(item + dice.choice(SEPARATORS) for item in items[:-1]) + items[-1]
    opening, closing = dice.choice(["", "\n    "]), dice.choice(["", ",", ",\n", "\n"])
    text = f"before = 1  # kept\nr = call({opening}{body}{closing})\nafter  =  2\n"

    def edit(file):
        with file.edit_call(file.calls_named("call")[0]) as call:
            for _ in range(dice.randint(1, 4)):
                key, action = f"k{dice.randrange(5)}", dice.randrange(4)
                if action == 0:
                    named[key] = "new"
                    call.set(key, "new")
                elif action == 1:
                    named.pop(key, None)
                    call.remove(key)
                elif action == 2:
                    positional.append("added")
                    call.insert(len(positional) - 1, "added")
                elif positional:
                    names = [
                        f"p{len(named)}_{dice.random():.9f}".replace(".", "") for _ in positional
                    ]
                    call.name_positionals(names)
                    named.update(zip(names, positional, strict=True))
                    positional.clear()

    result = edited(text, edit)
    call = result.calls_named("call")[0]
    meaning = lambda code: ast.dump(ast.parse(code, mode="eval").body)  # noqa: E731
    assert [ast.dump(one) for one in call.args] == list(map(meaning, positional))
    assert {one.arg: ast.dump(one.value) for one in call.keywords} == {
        key: meaning(value) for key, value in named.items()
    }
    assert result.text.startswith("before = 1  # kept\nr = call(")
    assert result.text.endswith(")\nafter  =  2\n")


@pytest.mark.parametrize("seed", range(150))
def test_statement_edits(seed):
    dice = random.Random(seed)
    indent = dice.choice(["    ", "  ", "\t"])
    gaps = ["\n", "\n\n", "  # trailing\n", "\n\n\n", f"\n{indent}# about the next\n"]
    count = dice.randint(1, 6)
    body = "".join(f"{indent}s{index}(){dice.choice(gaps)}" for index in range(count))
    expected = []

    def edit(file):
        for index, statement in enumerate(file.tree.body[0].body):
            if dice.random() < 0.3:
                file.insert_before(statement, f"before{index}()")
                expected.append(f"before{index}()")
            if dice.random() < 0.5:
                file.remove(statement, comments=dice.random() < 0.5)
            else:
                expected.append(f"s{index}()")
            if dice.random() < 0.3:
                file.insert_after(statement, f"after{index}()")
                expected.append(f"after{index}()")

    function, last = edited(f"def f():\n{body}last()\n", edit).tree.body
    assert [ast.unparse(one) for one in function.body if not isinstance(one, ast.Pass)] == expected
    assert ast.unparse(last) == "last()"


@pytest.mark.parametrize("seed", range(100))
def test_import_edits(seed):
    dice = random.Random(seed)
    forms = [
        "import os",
        "import numpy as np",
        "from old import a, b as bee  # noqa",
        "from old.deep import (c,  # why\n    d)",
        "try:\n    from old import e\nexcept ImportError:\n    e = None",
        "from . import sibling",
        "import sys; from old import f",
    ]
    header = dice.choice(["", "#!/usr/bin/env python\n", '"""Doc."""\n'])
    text = header + "".join(f"{form}\n" for form in dice.sample(forms, dice.randint(0, 7)))
    expected = PythonFile("package/module.py", text, "package.module").bindings().copy()

    def edit(file):
        for alias, name in file.imported():
            if name.startswith("old") and dice.random() < 0.6:
                expected[alias.asname or alias.name] = f"new.{alias.name}"
                file.move_import(alias, f"new.{alias.name}")
        for name in dice.sample(["torch", "old.z", "json.os", "mmdet.compat.x.y"], 2):
            expected[file.require(name)] = name

    result = edited(text, edit)
    assert result.bindings() == expected
    assert result.text.startswith(header)
