"""Whole projects of configs: what children become, and old files that are added later."""

import pytest

from migrate.config.loader import Loader
from tests.helpers.projects import copy_sample, read_tree, upgrade, write_tree

BASE = "_base_ = './retina_pets.py'\n"
CHILDREN = {
    "batch": "data = dict(samples_per_gpu=8, workers_per_gpu=4)\noptimizer = dict(lr=0.1)\n",
    "longer": "lr_config = dict(step=[16, 22])\nrunner = dict(max_epochs=24)\n",
    "cosine": "lr_config = dict(_delete_=True, policy='CosineAnnealing', min_lr=0)\n",
    "adam": "optimizer = dict(_delete_=True, type='Adam', lr=0.1)\nfp16 = dict(loss_scale=8.)\n",
    "unclipped": "optimizer_config = dict(grad_clip=None)\nlog_config = dict(interval=7)\n",
    "iterations": (
        "runner = dict(_delete_=True, type='IterBasedRunner', max_iters=90)\n"
        "lr_config = dict(step=[60])\ncheckpoint_config = dict(interval=30)\n"
        "evaluation = dict(interval=30)\n"
    ),
    "own_data": (
        "own = dict(classes=('fox',), ann_file='fox.json', img_prefix='fox/')\n"
        "data = dict(train=own, val=own, test=own)\n"
        "evaluation = dict(interval=3, metric=['bbox'], classwise=True)\n"
    ),
    "weights": "model = dict(pretrained='r18.pth')\nresume_from = 'epoch_1.pth'\n",
}


def resolved(root, name):
    config = Loader(lambda path: (root / path).read_text()).load(f"configs/{name}.py")
    variables = ("own", "validation", "train_pipeline", "test_pipeline")
    return {key: value for key, value in config.file.resolved.items() if key not in variables}


def without_none(value):
    if not isinstance(value, dict):
        return value
    return {key: without_none(item) for key, item in value.items() if item is not None}


def children():
    return {f"configs/{name}.py": BASE + text for name, text in CHILDREN.items()}


@pytest.fixture(scope="module")
def together(tmp_path_factory):
    root = write_tree(copy_sample("plain-configs", tmp_path_factory.mktemp("all")), children())
    upgrade(root)
    return root


@pytest.fixture(scope="module")
def added_later(tmp_path_factory):
    root = copy_sample("plain-configs", tmp_path_factory.mktemp("later"))
    upgrade(root)
    upgrade(write_tree(root, children()))
    return root


@pytest.mark.parametrize("name", CHILDREN)
def test_an_old_child_of_migrated_bases_ends_up_as_if_migrated_with_them(
    together, added_later, name
):
    assert without_none(resolved(added_later, name)) == without_none(resolved(together, name))


def test_short_children_stay_short(together):
    assert (together / "configs/retina_pets.py").read_text().count("\n") == 1
    assert (together / "configs/longer.py").read_text() == BASE + (
        "param_scheduler = [\n"
        "    dict(type='LinearLR', start_factor=0.1, by_epoch=False, end=3),\n"
        "    dict(type='MultiStepLR', by_epoch=True, milestones=[16, 22])\n"
        "]\n"
        "train_cfg = dict(max_epochs=24)\n"
    )


def test_two_hops_give_the_same_files_as_one_run(together, tmp_path):
    root = write_tree(copy_sample("plain-configs", tmp_path), children())
    upgrade(root, "--to", "2")
    upgrade(root)
    assert read_tree(root / "configs") == read_tree(together / "configs")


def test_a_dumped_config_is_migrated_only_when_named(tmp_path):
    root = copy_sample("plain-configs", tmp_path)
    settings = resolved(root, "retina_pets") | {"gpu_ids": range(1), "auto_resume": False}
    dump = "".join(f"{key} = {value!r}\n" for key, value in settings.items())
    write_tree(root, {"work_dirs/run/dump.py": dump})
    upgrade(root)
    assert (root / "work_dirs/run/dump.py").read_text() == dump

    assert upgrade(root / "work_dirs/run/dump.py")["findings"] == []
    migrated = resolved(root, "../work_dirs/run/dump")
    migrated.pop("img_norm_cfg", None)
    expected = resolved(root, "retina_pets")
    expected["train_cfg"] = {"val_interval": 1, **expected["train_cfg"]}
    assert migrated == expected


def test_naming_one_config_migrates_its_bases_and_names_their_other_heirs(tmp_path):
    root = copy_sample("plain-configs", tmp_path)
    report = upgrade(root / "configs/retina_pets_short.py")
    assert "optim_wrapper" in (root / "configs/_base_/schedule.py").read_text()
    assert "img_prefix" in (root / "configs/retina_voc.py").read_text()
    assert ["though its bases are" in one["message"] for one in report["findings"]] == [True]


def test_a_base_in_an_absent_checkout_is_named(tmp_path):
    text = "_base_ = '../../mmdetection/configs/ssd/ssd300.py'\ndata = dict(samples_per_gpu=2)\n"
    root = write_tree(copy_sample("plain-configs", tmp_path), {"configs/outside.py": text})
    (finding,) = upgrade(root, "--skip", "checkout-bases")["findings"]
    assert (finding["path"], finding["line"]) == ("configs/outside.py", 1)
    assert "mmdetection/configs/ssd/ssd300.py" in finding["message"]
    assert (root / "configs/outside.py").read_text() == text


def test_windows_line_endings_and_tabs_are_kept(tmp_path):
    text = BASE + "data = dict(\n\tsamples_per_gpu=8,  # größer\n\ttrain=dict(img_prefix='a/'))\n"
    root = copy_sample("plain-configs", tmp_path)
    upgrade(write_tree(root, {"configs/tabs.py": text.replace("\n", "\r\n").encode()}))
    assert (root / "configs/tabs.py").read_bytes().decode().split("\r\n")[1:] == [
        "train_dataloader = dict(",
        "\tbatch_size=8,  # größer",
        "\tdataset=dict(data_prefix=dict(img='a/')))",
        "",
    ]


def test_a_dataset_base_that_nothing_used_can_be_inherited_later(together, tmp_path):
    root = copy_sample("plain-configs", tmp_path)
    spare = (root / "configs/_base_/pets.py").read_text().replace("120, 100, 80", "1, 2, 3")
    (finding,) = upgrade(write_tree(root, {"configs/_base_/spare.py": spare}))["findings"]
    assert "reads `evaluation`" in finding["message"]

    child = "_base_ = ['_base_/retina.py', '_base_/spare.py', '_base_/schedule.py']\n"
    child += "data = dict(samples_per_gpu=2)\n"
    assert upgrade(write_tree(root, {"configs/late.py": child}))["findings"] == []
    late, usual = resolved(root, "late"), resolved(together, "retina_pets")
    assert late["model"]["data_preprocessor"]["mean"] == [1, 2, 3]
    assert late["default_hooks"] == usual["default_hooks"]
