"""A migrated script that edits the migrated config gets what migrating the edited config gives."""

import shutil
from textwrap import dedent

import pytest
from mmengine.config import Config

from tests.helpers.plugins import findings
from tests.helpers.projects import FIXTURES, upgrade, write_tree

CONFIGS = FIXTURES / "cases/tutorial-script/project/configs"
GIVEN = dict(root="data/", size=48, epochs=9, rate=0.3, shape=(30, 40), yes=True, no=False)
EDITS = {
    "splits in a loop": """
        for split in ('train', 'val'):
            cfg.data[split].data_root = root
            cfg.data[split].ann_file = f'{split}.json'
        for part in (cfg.data.train, cfg.data.val):
            part.img_prefix = 'images/'
        """,
    "an alias": "train = cfg.data.train\ntrain.filter_empty_gt = False\ntrain.classes = ('a',)",
    "a new policy": """
        cfg.lr_config.policy = 'CosineAnnealing'
        cfg.lr_config.min_lr_ratio = 1e-2
        cfg.lr_config.pop('step')
        cfg.runner.max_epochs = epochs
        cfg.runner.max_epochs *= 2
        cfg.lr_config.warmup_iters = size * 2
        """,
    "a schedule in a branch": "if yes:\n    cfg.lr_config = dict(policy='step', step=[1, epochs])",
    "no warm-up, then steps": "cfg.lr_config.warmup = None\nx = 1\ncfg.lr_config.step = [epochs]",
    "steps by position": """
        cfg.data.train.pipeline[2]['img_scale'] = (size, size // 2)
        cfg.data.train.pipeline.insert(3, dict(type='RandomCrop', crop_size=(size, 40)))
        cfg.data.train.pipeline[4]['flip_ratio'] = rate
        cfg.data.test.pipeline[1].img_scale = shape
        """,
    "a pipeline in a variable": """
        steps = [
            dict(type='LoadImageFromFile'),
            dict(type='MultiScaleFlipAug', img_scale=(size, 64), transforms=[
                dict(type='Resize', keep_ratio=True),
                dict(type='Normalize', **cfg.img_norm_cfg),
                dict(type='Pad', size_divisor=32),
                dict(type='Collect', keys=['img'])])]
        cfg.data.test.pipeline = steps
        cfg.data.val = cfg.data.test
        """,
    "dotted keys": "cfg.merge_from_dict({'optimizer.lr': rate, 'data.workers_per_gpu': size})",
    "whole sections": """
        cfg.optimizer = dict(type='AdamW', lr=1e-4, paramwise_cfg=dict(bias_lr_mult=2.0))
        cfg.optimizer.lr /= 8
        cfg.optimizer_config = dict(grad_clip=dict(max_norm=1))
        cfg.fp16 = dict(loss_scale=512.)
        cfg.evaluation = dict(interval=epochs, metric=['bbox', 'segm'], save_best='bbox_mAP')
        cfg.log_config.hooks = [dict(type='TextLoggerHook'), dict(type='TensorboardLoggerHook')]
        """,
    "one line": "cfg.runner.max_epochs, cfg.optimizer.lr = 2, rate; cfg.log_config.interval = 1",
    "weights": "cfg.model.pretrained = root + 'r18.pth'",
}


def edited(project, code):
    names = {**GIVEN, "Config": Config, "cfg": Config.fromfile(project / "configs/parts.py")}
    exec(code, names)
    return names["cfg"].to_dict()


def script(code, path="'configs/parts.py'"):
    return (
        f"import mmdet\nfrom mmcv import Config\n\ncfg = Config.fromfile({path})\n{dedent(code)}\n"
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("edits")
    shutil.copytree(CONFIGS, root / "configs")
    for number, code in enumerate(EDITS.values()):
        wanted = "".join(f"{k} = {v!r}\n" for k, v in edited(root, dedent(code)).items())
        write_tree(root, {f"configs/wanted{number}.py": wanted, f"edit{number}.py": script(code)})
    assert findings(upgrade(root), "manual") == []
    return root


@pytest.mark.parametrize("name", EDITS)
def test_both_ways_give_the_same_config(project, monkeypatch, name):
    monkeypatch.chdir(project)
    number = list(EDITS).index(name)
    found = edited(
        project, (project / f"edit{number}.py").read_text().replace("import mmdet\n", "")
    )
    wanted = Config.fromfile(f"configs/wanted{number}.py").to_dict()
    assert wanted != Config.fromfile("configs/parts.py").to_dict()
    for config in (found, wanted):
        config["train_cfg"].setdefault("val_interval", 1)
    variables = ("train_pipeline", "test_pipeline", "img_norm_cfg", "classes")
    for key in (found.keys() | wanted.keys()).difference(variables):
        assert found.get(key) == wanted.get(key), key


def migrated(tmp_path, text, **others):
    shutil.copytree(CONFIGS, tmp_path / "configs")
    report = upgrade(write_tree(tmp_path, {"a.py": text, **others}))
    return (tmp_path / "a.py").read_text(), [one["safety"] for one in report["findings"]]


def test_an_edit_that_repeats_the_config_stays_a_knob(tmp_path):
    text, safeties = migrated(tmp_path, script("cfg.lr_config.step = [3]  # as now"))
    assert (text.splitlines()[-1], safeties) == (
        "cfg.param_scheduler[1].milestones = [3]  # as now",
        [],
    )


def test_a_position_that_depends_on_a_branch_is_named(tmp_path):
    code = "if no:\n    cfg.lr_config.warmup = None\ncfg.lr_config.step = [9]"
    text, safeties = migrated(tmp_path, script(code))
    assert text.endswith("cfg.lr_config.step = [9]\n")
    assert "manual" in safeties


def test_a_position_that_another_function_may_have_shifted_is_named(tmp_path):
    code = """
        def quick(cfg):
            cfg.lr_config.warmup = None

        def long(cfg):
            cfg.lr_config.step = [9]
        """
    text, safeties = migrated(tmp_path, script(code))
    assert "    cfg.lr_config.step = [9]\n" in text
    assert "manual" in safeties


def test_an_edit_that_differs_between_the_possible_configs_is_named(tmp_path):
    cosine = (
        "_base_ = 'parts.py'\nlr_config = dict(_delete_=True, policy='CosineAnnealing', min_lr=0)\n"
    )
    others = {"configs/cosine.py": cosine, "configs/step.py": "_base_ = 'parts.py'\n"}
    text, safeties = migrated(tmp_path, script("cfg.runner.max_epochs = 2", "path"), **others)
    assert (text.splitlines()[-1], safeties) == ("cfg.train_cfg.max_epochs = 2", ["review"])


def test_a_computed_pipeline_is_kept_and_named(tmp_path):
    repeated = """
        _base_ = 'parts.py'
        data = dict(train=dict(_delete_=True, type='RepeatDataset', times=2, dataset=dict()))
        """
    others = {"configs/repeated.py": repeated, "configs/plain.py": "_base_ = 'parts.py'\n"}
    text, safeties = migrated(tmp_path, script("cfg.data.train.pipeline = make()", "x"), **others)
    assert text.endswith("cfg.train_dataloader.dataset.pipeline = make()\n")
    assert "manual" in safeties


def test_a_config_from_outside_the_project_is_named(tmp_path):
    path = "'mmdetection/configs/retinanet/retinanet_r50_fpn_1x_coco.py'"
    text, safeties = migrated(tmp_path, script("cfg.data.train.classes = ('a',)", path))
    assert text.endswith("cfg.train_dataloader.dataset.metainfo = dict(classes=('a',))\n")
    assert safeties == ["manual"]


def test_a_read_by_position_follows_its_value(tmp_path):
    code = "print(cfg.data.test.pipeline[1].img_scale, cfg.lr_config.step)"
    new = ["cfg.test_dataloader.dataset.pipeline[1].scale,", "cfg.param_scheduler[1].milestones)"]
    text, safeties = migrated(tmp_path, script(code))
    assert (text.split()[-3:], safeties) == (["print(", *new], [])
