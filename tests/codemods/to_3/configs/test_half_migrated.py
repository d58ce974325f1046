"""Configs that their owners began to migrate by hand, and bases that lie in odd places."""

import shutil

import pytest

from migrate.config.loader import Loader
from tests.helpers.projects import copy_sample, read_tree, upgrade, write_tree

BASE = "_base_ = './retina_pets.py'\n"
ADAM = "optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type='AdamW', lr=0.0003))\n"
#: What a child says in the new form; the key that must stay; whether the old settings disagree.
HANDWRITTEN = {
    "adam": (ADAM, "optim_wrapper.optimizer", True),
    "saving": (
        "default_hooks = dict(checkpoint=dict(interval=7))\n",
        "default_hooks.checkpoint.interval",
        True,
    ),
    "rates": ("param_scheduler = [dict(type='PolyLR', end=9)]\n", "param_scheduler", True),
    "length": ("train_cfg = dict(by_epoch=True, max_epochs=70)\n", "train_cfg.max_epochs", True),
    "batch": ("train_dataloader = dict(batch_size=9)\n", "train_dataloader.batch_size", True),
    "mean": (
        "model = dict(data_preprocessor=dict(mean=[1, 2, 3]))\n",
        "model.data_preprocessor.mean",
        True,
    ),
    "agreed": (
        "env_cfg = dict(dist_cfg=dict(backend='nccl'))\n",
        "env_cfg.dist_cfg.backend",
        False,
    ),
}


def setting(root, name, key):
    value = Loader(lambda path: (root / path).read_text()).load(f"configs/{name}.py").file.resolved
    for part in key.split("."):
        value = value[part]
    return value


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    root = copy_sample("plain-configs", tmp_path_factory.mktemp("half"))
    files = {f"configs/{name}.py": BASE + text for name, (text, *_) in HANDWRITTEN.items()}
    files["configs/faster.py"] = "_base_ = './adam.py'\noptimizer = dict(lr=0.5)\n"
    write_tree(root, files)
    wanted = {name: setting(root, name, key) for name, (_, key, _) in HANDWRITTEN.items()}
    return root, wanted, upgrade(root)["findings"]


@pytest.mark.parametrize("name", HANDWRITTEN)
def test_a_handwritten_setting_wins_and_a_conflict_is_named(migrated, name):
    root, wanted, findings = migrated
    _, key, conflicts = HANDWRITTEN[name]
    assert setting(root, name, key) == wanted[name]
    messages = [one["message"] for one in findings if one["path"] == f"configs/{name}.py"]
    assert any(f"`{key}` is kept as written" in one for one in messages) == conflicts
    assert setting(root, name, "train_dataloader.dataset.type") == "CocoDataset"


def test_what_the_handwritten_settings_leave_open_is_still_converted(migrated):
    root = migrated[0]
    assert setting(root, "saving", "default_hooks.checkpoint.type") == "CheckpointHook"
    assert setting(root, "adam", "train_cfg") == setting(root, "retina_pets", "train_cfg")
    assert "type" not in setting(root, "length", "train_cfg")  # refused beside `by_epoch`
    assert setting(root, "batch", "train_dataloader.sampler.type") == "DefaultSampler"


def test_an_old_child_overrides_a_handwritten_base(migrated):
    assert setting(migrated[0], "faster", "optim_wrapper.optimizer") == dict(type="AdamW", lr=0.5)


@pytest.mark.parametrize("sample", ["v1-configs", "twin-heads"])
def test_a_handwritten_wrapper_leaves_the_models_train_cfg_to_the_model(tmp_path, sample):
    root = copy_sample(sample, tmp_path)
    path = next(p for p in sorted(root.glob("configs/*.py")) if "\ntrain_cfg" in p.read_text())
    path.write_text(path.read_text() + ADAM)
    upgrade(root)
    assert setting(root, path.stem, "optim_wrapper.optimizer") == dict(type="AdamW", lr=0.0003)
    assert setting(root, path.stem, "train_cfg").keys() <= {"type", "max_epochs", "val_interval"}
    assert setting(root, path.stem, "model.train_cfg")


def test_a_base_behind_a_link_is_migrated_under_its_own_name(tmp_path):
    plain, root = (copy_sample("plain-configs", tmp_path / name) for name in ("plain", "linked"))
    (root / "configs/_base_").rename(root / "common")
    (root / "configs/_base_").symlink_to("../common")
    upgrade(plain)
    assert upgrade(root)["findings"] == []
    assert read_tree(root / "common") == read_tree(plain / "configs/_base_")
    assert (root / "configs/_base_").is_symlink()
    assert read_tree(root / "configs").items() <= read_tree(plain / "configs").items()


@pytest.mark.parametrize("place", ["submodule", "link out", "link with other bases"])
def test_a_config_whose_base_cannot_be_edited_is_left_wholly_alone(tmp_path, place):
    root = copy_sample("plain-configs", tmp_path)
    shutil.copytree(root / "configs/_base_", root / "configs/own")
    child = "_base_ = ['own/pets.py', 'far/retina.py', 'own/schedule.py']\n"
    sibling = child.replace("far/", "own/")
    write_tree(root, {"configs/child.py": child, "configs/sibling.py": sibling})
    model = (root / "configs/own/retina.py").read_text()
    if place == "submodule":
        write_tree(root, {"configs/far/retina.py": model, "configs/far/.git": "gitdir: ../x\n"})
    elif place == "link out":
        (root / "configs/far").symlink_to(write_tree(tmp_path / "out", {"retina.py": model}))
    else:
        write_tree(root, {"deep/far/retina.py": "_base_ = '../own/retina.py'\n"})
        (root / "configs/far").symlink_to("../deep/far")

    report = upgrade(root)
    changed = {one["path"] for one in report["files"]}
    assert "configs/_base_/pets.py" in changed
    assert not [path for path in changed if "own/" in path or "far/" in path or "child" in path]
    named = {one["path"] for one in report["findings"] if "far/retina.py" in one["message"]}
    assert {"configs/child.py", "configs/sibling.py"} <= named
