"""Random hierarchies under random codemods: mmengine must read what the codemod intended."""

import random
import re

import pytest
from mmengine.config import Config as RealConfig

from migrate.api import rename
from tests.helpers.configs import edit

KEYS = ("a", "b", "c", "d")


class Author:
    def __init__(self, seed):
        self.random, self.notes, self.variables = random.Random(seed), 0, []

    def note(self):
        self.notes += 1
        return f"# note {self.notes}."

    def scalar(self):
        plain = ["1", "2.5", "None", "True", "'é'", '"q"', "(1, 2)", "[3,\n 4]", "(2 *\n 3)", "[]"]
        return self.random.choice([*plain, *self.variables])

    def section(self, depth, may_delete=False):
        rng, braces = self.random, self.random.random() < 0.25
        # `a` and `b` always hold dicts, since a dict may not override anything else.
        keys = rng.sample(KEYS if depth else KEYS[2:], rng.randint(1, 2 + bool(depth)))
        values = {k: self.section(depth - 1) if k in "ab" else self.scalar() for k in keys}
        if may_delete and rng.random() < 0.3:
            values["_delete_"] = "True"
        text = "{" if braces else "dict("
        for position, (key, value) in enumerate(values.items(), 1):
            text += rng.choice(["", " ", "\n    ", f"\n  {self.note()}\n  "])
            text += f"'{key}': {value}" if braces else f"{key}={value}"
            text += "," if position < len(values) else rng.choice(["", ",", ",\n"])
            text += rng.choice(["", "", f"  {self.note()}\n"])
        return text + ("}" if braces else ")")

    def file(self, name, bases, tops):
        self.variables = [f"{name}_size"]
        lines = [f"_base_ = {bases!r}"] if bases else []
        lines.append(f"{name}_size = {self.random.choice(['7', '(8, 9)', '8, 9'])}")
        for top in tops:
            lines += self.random.choice([[], [""], [self.note()]])
            lines.append(f"{top} = {self.section(2, bool(bases))}")
            lines += self.random.choice([[], [], [], [f"{top}['d'] = 11"]])
        return "\n".join(lines) + self.random.choice(["", "\n"])


def random_rewrite(seed):
    rng = random.Random(seed)
    old, new, moved, target = (rng.choice(KEYS[2:]) for _ in range(4))
    branch, top = rng.choice("ab"), rng.choice(["model", "loader"])

    def rewrite(config):
        data = config.pop("data", None)
        if data is not None:
            rename(data, old, f"new_{new}")
            if moved in data.get(branch, {}):
                config.setdefault(top, {})[f"from_{target}"] = data[branch].pop(moved)
            config["train_dataloader"] = data
        model = config.get("model", {})
        if model.get("c") in (1, None) and "a" in model:
            model["a"].pop("d", None)
            model["flag"] = [dict(type="X", on=model.get("d"))]

    return rewrite


def settings(path):
    def plain(value):
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items() if key != "_delete_"}
        return value

    loaded = RealConfig.fromfile(path).to_dict()
    return {k: plain(v) for k, v in loaded.items() if not k.endswith("_size") and v is not None}


@pytest.mark.parametrize("seed", range(60))
def test_edited_chains_resolve_as_intended_and_keep_every_comment(tmp_path, seed):
    author, rewrite = Author(seed), random_rewrite(seed)
    files = {
        "net.py": author.file("net", [], ["model"]),
        "set.py": author.file("set", [], ["data"]),
        "one.py": author.file("one", ["net.py", "set.py"], ["data"]),
        "two.py": author.file("two", ["net.py", "set.py"], ["model", "data"]),
        "three.py": author.file("three", ["one.py"], ["model"]),
    }
    context = edit(tmp_path, files, rewrite)
    assert context.located_findings() == []
    intended = {name: settings(tmp_path / "configs" / name) for name in list(files)[2:]}
    for name, before in files.items():
        after = context.read(f"configs/{name}")
        assert set(re.findall(r"# note \d+\.", before)) <= set(re.findall(r"# note \d+\.", after))
        (tmp_path / "configs" / name).write_text(after)
    for name, expected in intended.items():
        rewrite(expected)
        assert settings(tmp_path / "configs" / name) == expected
