"""Settings that the runtime tests do not reach: the value each must get, and its findings."""

import pytest

from migrate.config.loader import Loader
from migrate.config.resolved import Config
from tests.helpers.projects import copy_sample, upgrade, write_tree

END = "dict(type='DefaultFormatBundle'), dict(type='Collect', keys=['img'])"
STEPS = "train_dataloader.dataset.pipeline"
PACK = dict(type="PackDetInputs")


def pipeline(steps, dataset=""):
    return f"data = dict(train=dict({dataset} pipeline=[{steps}, {END}]))"


#: A child of the sample; a key of the result and its value; a word of each finding.
CASES = {
    "labels": (
        pipeline("dict(type='LoadAnnotations', with_label=False)"),
        STEPS,
        [dict(type="LoadAnnotations"), PACK],
        [],
    ),
    "storage": (
        pipeline("dict(type='LoadImageFromFile', file_client_args=dict(backend='petrel'))"),
        STEPS,
        [dict(type="LoadImageFromFile", backend_args=dict(backend="petrel")), PACK],
        [],
    ),
    "albumentations": (
        pipeline("dict(type='Albu', transforms=[dict(type='Resize', height=2, width=3)])"),
        STEPS,
        [dict(type="Albu", transforms=[dict(type="Resize", height=2, width=3)]), PACK],
        ["needs albumentations"],
    ),
    "proposals": (
        pipeline(
            "dict(type='LoadProposals'), dict(type='RandomFlip', flip_ratio=0.5)",
            "proposal_file='p.pkl',",
        ),
        STEPS,
        [
            dict(type="LoadProposals"),
            dict(type="ProposalBroadcaster", transforms=[dict(type="RandomFlip", prob=0.5)]),
            PACK,
        ],
        ["proposals as a dict"],
    ),
    "unknown_step": (
        pipeline("dict(type='Glare', size=(1, 2))"),
        STEPS,
        [dict(type="Glare", size=(1, 2)), PACK],
        ["defines `Glare`"],
    ),
    "best_of_cityscapes": (
        "data = dict(val=dict(type='CityscapesDataset'))\n"
        "evaluation = dict(metric=['bbox', 'cityscapes'], save_best='bbox_mAP')",
        "default_hooks.checkpoint.save_best",
        "coco/bbox_mAP",
        [],
    ),
    "best_of_its_own_metric": (
        "data = dict(val=dict(type='CityscapesDataset'))\n"
        "evaluation = dict(metric=['bbox', 'cityscapes'], save_best='mAP')",
        "default_hooks.checkpoint.save_best",
        "cityscapes/mAP",
        [],
    ),
    "timeout": ("", "env_cfg.dist_cfg", dict(backend="nccl", timeout=21600), []),
    "balanced": (
        "data = dict(train_dataloader=dict(class_aware_sampler=dict(num_sample_class=2)))",
        "train_dataloader.sampler",
        dict(type="ClassAwareSampler", num_sample_class=2),
        [],
    ),
    "ignored_sampler": (
        "model = dict(train_cfg=dict(sampler=dict(type='RandomSampler', num=8)))",
        "model.train_cfg.sampler",
        dict(type="PseudoSampler"),
        [],
    ),
    "dilations": (
        "model = dict(neck=dict(_delete_=True, type='DilatedEncoder'))",
        "model.neck.block_dilations",
        [2, 4, 6, 8],
        [],
    ),
    "panoptic": (
        "data = dict(val=dict(type='CocoPanopticDataset', seg_prefix='s', ins_ann_file='i.json'))\n"
        "evaluation = dict(metric=['PQ', 'segm'], save_best='PQ')",
        "val_evaluator",
        [
            dict(type="CocoPanopticMetric", ann_file="data/pets.json", seg_prefix="s"),
            dict(type="CocoMetric", ann_file="i.json", metric=["segm"]),
        ],
        [],
    ),
    "best_recall": (
        "evaluation = dict(metric='proposal_fast', save_best='AR@100')",
        "default_hooks.checkpoint",
        dict(type="CheckpointHook", interval=1, save_best="coco/AR@100", rule="greater"),
        [],
    ),
    "unannotated": (
        "data = dict(test=dict(ann_file='image_info_test-dev2017.json'))",
        "test_evaluator.format_only",
        True,
        [],
    ),
    "resume": ("resume_from = 'e3.pth'", "load_from", "e3.pth", []),
    "resume_hook": (
        "resume_from = 'e3.pth'",
        "default_hooks.old_checkpoints.type",
        "mmdet_compat.old_checkpoints.OldCheckpointHook",
        [],
    ),
    "auto_resume": ("auto_resume = True", "resume", True, []),
    "auto_resume_from": ("auto_resume = True\nload_from = 'a'", "resume", False, ["auto_resume"]),
    "wandb": (
        "log_config = dict(hooks=[dict(type='WandbLoggerHook', init_kwargs=dict(name='a'))])",
        "visualizer.vis_backends",
        [dict(type="LocalVisBackend"), dict(type="WandbVisBackend", init_kwargs=dict(name="a"))],
        [],
    ),
    "late_validation": (
        "evaluation = dict(start=3, interval=2)",
        "train_cfg.val_begin",
        3,
        ["multiples of 2"],
    ),
    "own_optimizer_hook": (
        "optimizer_config = dict(type='SamHook')",
        "optimizer_config.type",
        "SamHook",
        ["`SamHook` is never called"],
    ),
    "floor": (
        "lr_config = dict(warmup=None, min_lr=0.005)",
        "param_scheduler",
        [dict(type="MultiStepLR", by_epoch=True, milestones=[1])],
        ["no lower bound"],
    ),
}


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    root = copy_sample("plain-configs", tmp_path_factory.mktemp("values"))
    children = {f"configs/{n}.py": f"_base_ = 'retina_pets.py'\n{c[0]}\n" for n, c in CASES.items()}
    return root, upgrade(write_tree(root, children))["findings"]


@pytest.mark.parametrize("name", CASES)
def test_value_and_findings(migrated, name):
    (root, findings), (_, key, value, words) = migrated, CASES[name]
    path = f"configs/{name}.py"
    config = Config(path, Loader(lambda one: (root / one).read_text()).load(path).file.resolved)
    assert config.find(key) == value
    messages = [finding["message"] for finding in findings if finding["path"] == path]
    assert len(messages) == len(words), messages
    assert all(word in message for word, message in zip(words, messages, strict=True))
