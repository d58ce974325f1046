from textwrap import dedent

import pytest

from migrate.api import Safety, Section, derived, rename
from tests.helpers.configs import edit


@pytest.fixture
def check(tmp_path):
    def run(before, rewrite, after):
        before, after = ({"a.py": one} if isinstance(one, str) else one for one in (before, after))
        context = edit(tmp_path, before, rewrite)
        assert context.located_findings() == []
        for name, text in {**before, **after}.items():
            assert context.read(f"configs/{name}") == dedent(text).lstrip("\n")

    return run


def test_comments_quotes_and_indentation_stay(check):
    check(
        """
        # the loader
        data = dict(
          # per device
          size=2 * 4,  # fits
          name="größe", gone=1,
        )
        """,
        lambda c: (rename(c["data"], "size", "batch"), c.take("data.gone"), c.put("data.k", "v")),
        """
        # the loader
        data = dict(
          # per device
          batch=2 * 4,  # fits
          name="größe",
          k="v",
        )
        """,
    )


def test_a_moved_statement_takes_its_comments_along(check):
    check(
        """
        model = dict(type='A')
        # how to train
        train_cfg = dict(n=1)  # tuned
        seed = 1
        """,
        lambda c: c.move("train_cfg", "model.train_cfg"),
        """
        model = dict(
            type='A',
            # how to train
            # tuned
            train_cfg=dict(n=1))
        seed = 1
        """,
    )


def test_a_heading_follows_a_part_unless_it_is_the_title_of_more(check):
    def rewrite(config):
        for old in ("half", "steps"):
            config["train"][old] = config.take(old)["n"]

    check(
        "# half settings\nhalf = dict(n=1)\n# runtime\nsteps = dict(n=2)\ntrain = dict(a=0)\n",
        rewrite,
        "# runtime\ntrain = dict(\n    a=0,\n    # half settings\n    half=1,\n    steps=2)\n",
    )


def test_a_remark_follows_a_part_even_where_the_heading_stays(check):
    check(
        "# runtime\nsteps = dict(n=2)  # times 3\ntrain = dict(a=0)\n",
        lambda c: c["train"].update(steps=c.take("steps")["n"]),
        "# runtime\ntrain = dict(\n    a=0,\n    # times 3\n    steps=2)\n",
    )


def test_the_comments_of_a_removed_entry_are_not_lost(check):
    check(
        "model = dict(\n    a=1,  # why\n    b=2)\n",
        lambda c: c.take("model.a"),
        "# why\nmodel = dict(b=2)\n",
    )


def test_a_variable_follows_its_uses_and_goes_with_the_last(check):
    def rewrite(config):
        for head in config["model"]["heads"]:
            head["n"] -= 1
        config.take("model.norm")

    check(
        "n = 81\nnorm = dict(a=1)\nmodel = dict(heads=[dict(n=n), dict(n=n)], norm=norm)\n",
        rewrite,
        "n = 80\nmodel = dict(heads=[dict(n=n), dict(n=n)])\n",
    )


def test_a_variable_stays_for_the_uses_that_did_not_change(check):
    check(
        "n = 81\nmodel = dict(a=n, b=n)\n",
        lambda c: c["model"].update(a=80),
        "n = 81\nmodel = dict(a=80, b=n)\n",
    )


def test_a_derived_value_keeps_its_variable(check):
    def rewrite(config):
        for key, value in config["model"].items():
            config["model"][key] = derived(value + 1, value, "{} + 1")

    check(
        "n = 5\nmodel = dict(a=n, b=7, c=n * 2)\n",
        rewrite,
        "n = 5\nmodel = dict(a=n + 1, b=8, c=(n * 2) + 1)\n",
    )


def test_comprehensions_spreads_and_sums_survive(check):
    def rewrite(config):
        for step in [*config["model"]["heads"], *config["model"]["steps"], *config["load"]]:
            rename(step, "old", "new")

    check(
        """
        extra = dict(k=1)
        load = [dict(old=0)]
        model = dict(
            heads=[dict(old=1, **extra) for _ in range(2)],
            steps=load + [dict(old=2)])
        """,
        rewrite,
        """
        extra = dict(k=1)
        load = [dict(new=0)]
        model = dict(
            heads=[dict(new=1, **extra) for _ in range(2)],
            steps=load + [dict(new=2)])
        """,
    )


def test_later_changes_to_a_removed_name_are_folded_in(check):
    check(
        "data = dict(a=1)\ndata['b'] = 2\nseed = dict(x=1)\nseed.update(y=2)\n",
        lambda c: c.move("data", "loader"),
        "loader = dict(a=1, b=2)\nseed = dict(x=1)\nseed.update(y=2)\n",
    )


def test_statements_on_one_line(check):
    check(
        "a = 1; seed = 2; model = dict(b=3)", lambda c: c.take("seed"), "a = 1; model = dict(b=3)"
    )


def test_a_moved_key_moves_along_the_whole_chain(check):
    check(
        {
            "base.py": "data = dict(size=2, workers=1)\n",
            "child.py": "_base_ = 'base.py'\ndata = dict(size=8)\n",
            "grandchild.py": "_base_ = 'child.py'\nseed = 0\n",
        },
        lambda c: (c.move("data", "loader"), c.move("loader.size", "loader.batch")),
        {
            "base.py": "loader = dict(batch=2, workers=1)\n",
            "child.py": "_base_ = 'base.py'\nloader = dict(batch=8)\n",
        },
    )


def test_one_base_serves_children_that_need_different_results(check):
    def rewrite(config):
        config["model"]["opt"] = Section(lr=1).implying(clip=None)
        if config["model"]["kind"] != "plain":
            config["model"]["opt"]["clip"] = 5
        if config["model"]["kind"] == "z":
            config["model"]["opt"] = dict(r=3)

    check(
        {
            "base.py": "model = dict(kind='usual')\n",
            "plain.py": "_base_ = 'base.py'\nmodel = dict(kind='plain')\n",
            "odd.py": "_base_ = 'base.py'\nmodel = dict(kind='z')\n",
        },
        rewrite,
        {
            "base.py": "model = dict(kind='usual', opt=dict(lr=1, clip=5))\n",
            "plain.py": "_base_ = 'base.py'\nmodel = dict(kind='plain', opt=dict(clip=None))\n",
            "odd.py": "_base_ = 'base.py'\nmodel = dict(kind='z', opt=dict(_delete_=True, r=3))\n",
        },
    )


def test_sibling_bases_never_end_up_with_the_same_key(check):
    bases = "_base_ = ['net.py', 'set.py']\n"
    check(
        {
            "net.py": "model = dict(type='A')\n",
            "set.py": "data = dict(root='r', mean=1)\n",
            "one.py": bases,
            "two.py": bases,
            "own.py": bases + "data = dict(mean=2)\n",
        },
        lambda c: c.move("data.mean", "model.mean"),
        {
            "net.py": "model = dict(type='A', mean=1)\n",
            "set.py": "data = dict(root='r')\n",
            "own.py": bases + "model = dict(mean=2)\n",
        },
    )


def test_a_reference_to_a_base_follows_the_move(check):
    check(
        {
            "base.py": "data = dict(train=dict(a=1))\n",
            "child.py": "_base_ = 'base.py'\nmodel = dict(on={{_base_.data.train}})\n",
        },
        lambda c: c.move("data", "loader"),
        {
            "base.py": "loader = dict(train=dict(a=1))\n",
            "child.py": "_base_ = 'base.py'\nmodel = dict(on={{_base_.loader.train}})\n",
        },
    )


def test_awkward_keys_and_texts_stay_data(check):
    check(
        "model = dict(a=1)\n",
        lambda c: c.put("model.b", {"class": "it's\n", "x.y": (1,), "z": float("inf")}),
        """model = dict(a=1, b={'class': "it's\\n", 'x.y': (1,), 'z': float('inf')})\n""",
    )


def test_a_finding_points_at_the_line_in_the_base(tmp_path):
    files = {"b.py": "model = dict(\n    a=1,\n    b=True)\n", "c.py": "_base_ = 'b.py'\n"}
    context = edit(tmp_path, files, lambda c: c.report(Safety.REVIEW, "model.b", "odd"))
    assert [(f.codemod, f.path, f.line) for f in context.located_findings()] == [
        ("step0", "configs/b.py", 3)
    ]


def test_a_crash_on_one_config_spares_the_others(tmp_path):
    files = {"a.py": "model = dict(n=0)\n", "b.py": "model = dict(n=2)\n"}
    context = edit(tmp_path, files, lambda c: c.put("model.n", 8 // c.take("model.n")))
    assert context.workspace.changed() == ["configs/b.py"]
    assert [finding.path for finding in context.located_findings()] == ["configs/a.py"]


@pytest.mark.parametrize("name", ["epochs", "length"], ids=["changed", "renamed"])
def test_a_remark_stays_with_its_statement_when_a_new_one_follows(check, name):
    def rewrite(config):
        config.put(name, 5, like="epochs")
        if name != "epochs":
            config.take("epochs")
        config.put("checked", True)

    check("epochs = 4  # times 3\n", rewrite, f"{name} = 5  # times 3\nchecked = True\n")
