"""Which configs, modules and pins are taken from a project."""

import sys
from types import SimpleNamespace

import pytest

from codemods.verify.choose import choose_configs
from codemods.verify.compare.project import check_project
from codemods.verify.stack import Stack, check_versions
from codemods.verify.tree import Tree
from migrate.interpreter import Interpreter
from migrate.verify.checks import Status
from tests.helpers.projects import copy_sample, write_tree


def config(*types):
    parts = ", ".join(f"dict(type={name!r})" for name in types)
    return f"model = dict(type='RetinaNet', parts=[{parts}])\ndata = dict(samples_per_gpu=2)\n"


def plugin(*names):
    classes = (f"@MODELS.register_module()\nclass {name}:\n    pass\n" for name in names)
    return "from mmdet.models import MODELS\n" + "".join(classes)


def test_the_fewest_configs_that_cover_the_own_classes_are_chosen(tmp_path):
    files = {
        "own.py": plugin("A", "B", "C", "Unused"),
        "configs/stock.py": config("ResNet", "FPN", "L1Loss"),
        "configs/a.py": config("A"),
        "configs/a_and_b.py": config("A", "B"),
        "configs/more/c_long.py": config("C"),
        "configs/more/c.py": "_base_ = './c_long.py'\n",
        "configs/part.py": "model = dict(type='A', b=dict(type='B'), c=dict(type='C'))\n",
    }
    tree = Tree(write_tree(tmp_path, files))
    assert choose_configs(tree, "").configs == ["configs/a_and_b.py", "configs/more/c.py"]
    assert choose_configs(tree, "configs/stock.py").configs == ["configs/stock.py"]


def test_classes_beyond_three_configs_are_named(tmp_path):
    files = {f"configs/{name}.py": config(name) for name in "ABCD"} | {"own.py": plugin(*"ABCD")}
    choice = choose_configs(Tree(write_tree(tmp_path, files)), "")
    assert (len(choice.configs), choice.uncovered) == (3, ["D"])


def test_scripts_are_not_imported_as_modules(tmp_path):
    files = {
        "src/own/__init__.py": "",
        "src/own/head.py": plugin("A"),
        "src/own/gradcheck.py": "print(check())\n",
        "tools/train.py": "if __name__ == '__main__':\n    train_detector()\n",
        "plot.py": "show()\n",
    }
    tree = Tree(write_tree(tmp_path, files))
    assert list(tree.library) == ["own", "own.head"]
    assert tree.import_paths == [tmp_path, tmp_path / "src"]
    assert tree.script_for("configs/a.py") == "tools/train.py"


@pytest.mark.parametrize(
    ("files", "status", "detail"),
    [
        ({"requirements.txt": "mmcv>=2.0.0,<2.2.0\nmmengine>=0.10\n"}, Status.OK, "mmengine>=0.10"),
        ({"requirements.txt": "# mmcv==1.0\r\nmmcv == 2.0.1\r\n"}, Status.FAILED, "ments.txt:2"),
        ({"setup.py": "setup(install_requires=['torch<2'])"}, Status.FAILED, "torch 2.1.2+cpu is"),
        ({"requirements/runtime.txt": "mmdet==3.3.0\n"}, Status.FAILED, "it is not installed"),
        ({"requirements.txt": "torch<2; python_version < '3.8'\n"}, Status.NOT_CHECKED, "pins no"),
        ({"requirements/docs.txt": "mmcv==1.0\n"}, Status.NOT_CHECKED, "pins no version"),
    ],
)  # fmt: skip
def test_installed_versions_are_held_against_the_pins(tmp_path, files, status, detail):
    installed = {"mmcv": "2.1.0", "mmengine-lite": "0.10.7", "torch": "2.1.2+cpu"}
    stack = Stack(Interpreter.find(sys.executable), "3.10", installed, None)
    verdict = check_versions(stack, Tree(write_tree(tmp_path, {"configs/a.py": config(), **files})))
    assert verdict.status is status
    assert detail in str(verdict)


def test_comments_and_layout_do_not_decide_what_a_file_is(tmp_path):
    files = {
        "own/__init__.py": "import mmdet",
        "own/head.py": "@MODELS.register_module(\n    name='Short')\n# why\nclass Long: pass\n",
        "own/notes.py": '"""\n@MODELS.register_module()\nclass Quoted:\nprint it\n"""\n',
        "train.py": "# no Runner here\nif __name__ == '__main__':\n    fit()\n",
        "run/train.py": "from a import Runner as R\nif '__main__' == __name__:\n    R()\n",
    }
    tree = Tree(write_tree(tmp_path, files))
    assert tree.registered_classes == {"Short": "own/head.py"}
    assert list(tree.library) == ["own", "own.head", "own.notes"]
    assert tree.script_for("configs/a.py") == "run/train.py"


def test_a_forks_stock_classes_are_not_its_own(tmp_path):
    fork = write_tree(copy_sample("twin-heads", tmp_path), {"mmdet/neck.py": plugin("FPN")})
    tree = Tree(fork)
    assert set(tree.registered_classes) - tree.own_classes == {"FPN"}


def test_work_beside_a_fork_has_its_own_script_and_import_name(tmp_path):
    script = "from mmdet.apis import train_detector\nif __name__ == '__main__': ...\n"
    files = {
        "base/tools/train.py": script,
        "ours/tools/train.py": script,
        "ours/parts/__init__.py": "from ours.parts.neck import Neck\n",
        "ours/parts/neck.py": "@NECKS.register_module()\nclass Neck: ...\n",
        "requirements.txt": "mmdet==2.25.0\n",
    }
    tree = Tree(write_tree(tmp_path, files))
    assert tree.script_for("ours/configs/a.py") == "ours/tools/train.py"
    assert tree.script_for("base/configs/a.py") == "base/tools/train.py"
    assert list(tree.library) == ["ours.parts", "ours.parts.neck"]
    assert tree.import_paths == [tmp_path]


@pytest.mark.parametrize(
    ("torch", "status"), [("2.1.2.post104", "ok"), ("2.1.1", "not checked"), ("2.2.2", "failed")]
)
def test_a_rebuild_of_the_pinned_release_meets_the_pin(tmp_path, torch, status):
    stack = SimpleNamespace(series=3, versions={"torch": torch, "mmdet": "3.3.0"})
    files = {"configs/a.py": config(), "requirements.txt": "torch==2.1.2\nmmdet\n"}
    assert check_versions(stack, Tree(write_tree(tmp_path, files))).status.value == status


@pytest.mark.parametrize(
    ("first", "status"), [("other.head", "not checked"), ("ours.neck", "failed")]
)
def test_a_name_that_an_alternative_plugin_took_is_no_failure(tmp_path, first, status):
    packages = {f"{name}.py": "" for name in ("other/__init__", "ours/__init__")}
    modules = {f"{name}.py": "" for name in ("other/head", "ours/head", "ours/neck")}
    tree = Tree(write_tree(tmp_path, {"configs/a.py": config(), **packages, **modules}))
    error = f"KeyError: 'Head is already registered in model at {first}'"
    results = {"modules": {"value": {"ours.head": dict(error=error, lacks=None, place=None)}}}
    checks = check_project(tree, [], None, SimpleNamespace(project=results))
    assert [one.verdict.status.value for one in checks if "ours.head" in one.verdict.detail] == [
        status
    ]


def test_a_main_script_and_a_function_that_registers_under_a_condition(tmp_path):
    script = "from mmdet.apis import train_detector\n\nif __name__ == '__main__':\n    pass\n"
    net = "if found:\n    @MODELS.register_module()\n    def tiny_net():\n        pass\n"
    tree = Tree(write_tree(tmp_path, {"configs/a.py": config(), "main.py": script, "net.py": net}))
    assert (tree.script_for("configs/a.py"), tree.registering_modules) == ("main.py", ["net"])


@pytest.mark.parametrize(
    ("imports", "name"),
    [
        ("custom_imports = dict(imports=['parts.net'])\n", "parts.net"),
        ("custom_imports = {'imports': 'parts.net'}\n", "parts.net"),
        ("custom_imports = dict(imports=['net'])\n", "net"),
    ],
)
def test_a_module_outside_any_package_has_the_name_that_configs_import(tmp_path, imports, name):
    files = {"configs/a.py": imports + config("Net"), "parts/net.py": plugin("Net")}
    assert Tree(write_tree(tmp_path, files)).registering_modules == [name]
