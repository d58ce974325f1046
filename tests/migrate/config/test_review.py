from migrate.api import ConfigCodemod, Safety, rename, resolved_configs, run_codemods
from tests.helpers.configs import edit


def rows(context):
    return {(c.kind, c.old_key, c.new_key, c.old, c.new, c.codemod) for c in context.changes}


def test_a_key_that_moves_twice_is_one_move_shared_by_its_configs(tmp_path):
    files = dict.fromkeys(("a.py", "b.py"), "data = dict(imgs=2, keep=1)\n")
    context = edit(
        tmp_path,
        files,
        lambda c: rename(c["data"], "imgs", "samples"),
        lambda c: c.move("data.samples", "loader.batch"),
    )
    assert rows(context) == {("moved", "data.imgs", "loader.batch", "2", "2", "step1")}
    assert context.changes[0].configs == ("configs/a.py", "configs/b.py")


def test_steps_are_aligned_by_type_and_each_change_has_its_codemod(tmp_path):
    text = "data = dict(steps=[dict(type='A', size=(1, 2)), dict(type='B', on=1), dict(type='C')])"
    context = edit(
        tmp_path,
        {"a.py": text},
        lambda c: c["data"]["steps"].insert(0, dict(type="New")),
        lambda c: c["data"]["steps"][1].update(size=(2, 1)),
        lambda c: c["data"]["steps"][2].update(on=True),
        lambda c: c["data"]["steps"].pop(),
    )
    size, on = "data.steps[A].size", "data.steps[B].on"
    assert rows(context) == {
        ("added", None, "data.steps[New]", None, "{'type': 'New'}", "step0"),
        ("changed", size, size, "(1, 2)", "(2, 1)", "step1"),
        ("changed", on, on, "1", "True", "step2"),
        ("removed", "data.steps[C]", None, "{'type': 'C'}", None, "step3"),
    }


def test_a_codemod_that_only_adds_a_key_is_credited_with_the_file(tmp_path):
    steps = (lambda c: c.move("old", "new"), lambda c: c.put("flag", True))
    context = edit(tmp_path, {"a.py": "model = dict(a=1)\nold = 1\n"}, *steps)
    assert context.workspace.authors("configs/a.py") == ("step0", "step1")


def test_swapped_steps_show(tmp_path):
    text = "data = dict(steps=[dict(type='A'), dict(type='B')])"
    context = edit(tmp_path, {"a.py": text}, lambda c: c["data"]["steps"].reverse())
    assert [(change.old, change.new) for change in context.changes] == [("[A] [B]", "[B] [A]")]


def test_a_new_key_beside_a_moved_one_is_an_addition(tmp_path):
    def rewrite(config):
        config.put("runner.type", "Epochs", like=config.key("total_epochs"))
        config.move("total_epochs", "runner.max")

    context = edit(tmp_path, {"a.py": "total_epochs = 12\n"}, rewrite)
    assert {(c.kind, c.new_key) for c in context.changes} == {
        ("added", "runner"),
        ("moved", "runner.max"),
    }


def test_changes_that_a_finding_speaks_of_come_first(tmp_path):
    def rewrite(config):
        config.report(Safety.REVIEW, "model.z", "this differs")
        config["model"].update(a=2, z=2)

    context = edit(tmp_path, {"a.py": "model = dict(a=1, z=1)\n"}, rewrite)
    assert [(c.new_key, c.behaviour) for c in context.changes] == [
        ("model.z", True),
        ("model.a", False),
    ]


def test_a_new_setting_that_a_finding_names_is_a_change_of_behaviour(tmp_path):
    def rewrite(config):
        config.update(slow_mode=True, runner=1)
        config.report(Safety.SAFE, "model", "slow_mode is now on, for the runner")

    context = edit(tmp_path, {"a.py": "model = dict(a=1)\n"}, rewrite)
    behaviour = {change.new_key: change.behaviour for change in context.changes}
    assert behaviour == {"slow_mode": True, "runner": False}


def test_so_is_a_new_section_that_takes_in_a_doubtful_value(tmp_path):
    def rewrite(config):
        config.report(Safety.REVIEW, "half", "this rounds differently")
        config.update(wrapper=dict(type="Mixed"), other=1)
        config.move("half.scale", "wrapper.scale")

    context = edit(tmp_path, {"a.py": "half = dict(scale=512.0)\n"}, rewrite)
    behaviour = {change.new_key: change.behaviour for change in context.changes}
    assert (behaviour["wrapper"], behaviour["other"]) == (True, False)


def test_a_config_that_mmengine_refuses_is_not_offered(tmp_path):
    files = {"a.py": "model = dict(n=1)\n", "b.py": "model = dict(n=2)\n"}
    context = edit(tmp_path, files, lambda c: c.put("text" if c.path[-4] == "a" else "seed", 1))
    assert context.workspace.changed() == ["configs/b.py"]
    (finding,) = context.located_findings()
    assert finding.path == "configs/a.py"
    assert "mmengine cannot load it" in finding.message


def test_nothing_of_the_project_is_run_or_imported(tmp_path, monkeypatch):
    marker = tmp_path / "ran"
    (tmp_path / "trap.py").write_text(f"open({str(marker)!r}, 'w')\n")
    monkeypatch.syspath_prepend(tmp_path)
    files = {
        "a.py": "custom_imports = dict(imports=['trap'])\nmodel = dict(n=1)\n",
        "b.py": f"model = dict(n=1)\nopen({str(marker)!r}, 'w')\n",
        "c.py": "_base_ = 'b.py'\nmodel = dict(n=1)\n",
    }
    context = edit(tmp_path, files, lambda c: c.put("model.n", 2))
    assert not marker.exists()
    assert context.workspace.changed() == ["configs/a.py"]
    assert [(f.path, f.line, "calls `open`" in f.message) for f in context.located_findings()] == [
        ("configs/b.py", 2, True),
        ("configs/c.py", 1, True),
    ]


def test_the_environment_stays_an_expression_and_is_named_where_it_decides(tmp_path, monkeypatch):
    monkeypatch.setenv("PETS", "elsewhere")
    text = "import os\ndata = dict(root=os.environ.get('PETS', 'data'),\n  type=os.getenv('K'))\n"
    context = edit(tmp_path, {"a.py": text}, lambda c: c.move("data", "loader"))
    assert "root=os.environ.get('PETS', 'data')," in context.read("configs/a.py")
    assert [(f.safety, f.old_line, f.message[:6]) for f in context.located_findings()] == [
        (Safety.REVIEW, 3, "`type`")
    ]


def test_neither_the_standard_library_nor_a_yaml_tag_is_called(tmp_path):
    marker = tmp_path / "ran"
    files = {
        "a.py": f"import os\nos.makedirs({str(marker)!r})\nmodel = dict(n=1)\n",
        "b.py": "_base_ = 'c.yaml'\nmodel = dict(n=1)\n",
        "c.yaml": f"x: !!python/object/apply:os.makedirs [{marker}]\n",
    }
    context = edit(tmp_path, files, lambda c: c.put("model.n", 2))
    assert not marker.exists()
    assert context.read("configs/a.py") == files["a.py"].replace("n=1", "n=2")
    assert [finding.path for finding in context.located_findings()] == ["configs/b.py"]


def test_mmengine_cannot_take_an_arm_that_the_evaluator_did_not(tmp_path):
    marker = tmp_path / "ran"
    child = "_base_ = 'b.py'\nlevel = {{_base_.model.n}}\nif not level.endswith('000000'):\n"
    files = {"a.py": child + f"    open({str(marker)!r}, 'w')\n", "b.py": "model = dict(n=1)\n"}
    context = edit(tmp_path, files, lambda c: c.put("model.m", 2))
    assert context.workspace.changed() == ["configs/b.py"]
    assert not marker.exists()


def test_mmengine_merges_a_setting_that_configs_share_once(tmp_path, monkeypatch):
    from mmengine.config import Config

    files, bases, loads, load = {}, [], [], Config.merge_from_dict
    for level in range(8):
        files |= {f"{side}{level}.py": f"_base_ = {bases}\n" for side in "ab"}
        bases = [f"a{level}.py", f"b{level}.py"]
    files |= dict.fromkeys(["one.py", "two.py"], f"_base_ = {bases}\nmodel = dict(n=1)\n")
    monkeypatch.setattr(Config, "merge_from_dict", lambda *a, **k: loads.append(a) or load(*a, **k))
    context = edit(tmp_path, files, lambda c: "model" in c and c.put("model.n", 2))
    assert context.workspace.changed() == ["configs/one.py", "configs/two.py"]
    assert len(loads) == 1


def test_a_path_relative_to_a_base_is_named_when_a_child_restates_it(tmp_path):
    files = {
        "b.py": "data = dict(root='{{fileDirname}}/pets', n=1)\n",
        "far/c.py": "_base_ = '../b.py'\ndata = dict(n=2)\n",
    }
    context = edit(tmp_path, files, lambda c: c.put("steps", [c.take("data")]))
    (finding,) = context.located_findings()
    assert (finding.path, "{{fileDirname}}" in finding.message) == ("configs/far/c.py", True)


def test_a_value_that_is_copied_and_also_stays_is_not_shown_as_moved(tmp_path):
    def copy(config):
        config["model"]["depth"] = 2
        config["extra"] = dict(n=config["model"]["head"]["n"])

    context = edit(tmp_path, {"a.py": "model = dict(head=dict(n=7))\n"}, copy)
    assert rows(context) == {
        ("added", None, "model.depth", None, "2", "step0"),
        ("added", None, "extra", None, "{'n': 7}", "step0"),
    }


def test_a_codemod_reads_other_configs_as_they_were_before_its_pass(tmp_path):
    seen = []

    def rewrite(self, config, context):
        seen.append([one["model"]["n"] for one in resolved_configs(context).values()])
        config["model"]["n"] += 1

    context = edit(tmp_path, dict.fromkeys(("a.py", "b.py"), "model = dict(n=1)\n"))
    reader = type("Reader", (ConfigCodemod,), dict(id="reader", version="3.0", rewrite=rewrite))
    run_codemods([reader()], context)
    assert seen == [[1, 1], [1, 1]]
    assert context.read("configs/b.py") == "model = dict(n=2)\n"
