"""Data and options that 2.x took, and on which stock 3.3 fails or counts otherwise."""

import json
import runpy

import pytest

from tests.helpers.projects import FIXTURES, copy_sample, upgrade, write_tree

LOAD = "dict(type='LoadImageFromFile'), dict(type='LoadAnnotations', with_mask=True)"
PACK = (
    "dict(type='DefaultFormatBundle'), "
    "dict(type='Collect', keys=['img', 'gt_bboxes', 'gt_labels', 'gt_masks'], meta_keys=[])"
)
ALBU = (
    "dict(type='Albu', transforms=[dict(type='RandomCrop')], bbox_params=dict("
    "type='BboxParams', label_fields=['gt_labels'], filter_lost_elements=True))"
)
PETS = (
    "dict(type='CocoDataset', classes=('cat', 'dog'), ann_file='data/pets.json', "
    "img_prefix='data/images', pipeline=[])"
)
BALANCED = "dict(_delete_=True, type='ClassBalancedDataset', oversample_thr=0.9, dataset={})"
VIEWS = (
    "dict(type='MultiScaleFlipAug', img_scale=(96, 64), flip=True, transforms=["
    "dict(type='Resize', keep_ratio=True), dict(type='RandomFlip'), "
    "dict(type='Pad', size=(64, 128), pad_val=7), "
    "dict(type='ImageToTensor', keys=['img']), dict(type='Collect', keys=['img'], meta_keys=[])])"
)
CHILDREN = {
    "crowd": f"data = dict(train=dict(pipeline=[{LOAD}, {PACK}]))",
    "albu": f"data = dict(train=dict(pipeline=[{LOAD}, {ALBU}, {PACK}]))",
    "some": f"data = dict(train={BALANCED.format(PETS)})",
    "several": f"data = dict(train={BALANCED.format(f'[{PETS}, {PETS}]')})",
    "classwise": "evaluation = dict(classwise=True, iou_thrs=[0.5, 0.7], save_best='auto')",
    "flipped": f"data = dict(test=dict(pipeline=[dict(type='LoadImageFromFile'), {VIEWS}]))",
    "loggers": (
        "log_config = dict(hooks=[dict(type='WandbLoggerHook', commit=False), "
        "dict(type='MlflowLoggerHook', exp_name='pets')])"
    ),
}


def project(folder):
    files = {
        f"{name}.py": f"_base_ = 'retina_pets.py'\n{text}\n" for name, text in CHILDREN.items()
    }
    root = copy_sample("plain-configs", folder)
    write_tree(root / "configs", files)
    return root


@pytest.fixture(scope="module")
def records(v2, v3, tmp_path_factory):
    root = project(tmp_path_factory.mktemp("odd"))
    v2.run(FIXTURES / "configs/odd_data.py", "old.json", cwd=root)
    assert [one for one in upgrade(root)["findings"] if one["safety"] == "manual"] == []
    assert upgrade(root)["files"] == []
    v3.run(FIXTURES / "configs/odd_data.py", "new.json", cwd=root)
    return [json.loads((root / name).read_text()) for name in ("old.json", "new.json")]


@pytest.mark.parametrize("aspect", ["crowd", "albu", "repeats", "scores", "views", "wandb"])
def test_it_is_as_on_the_old_runtime(records, aspect):
    old, new = records
    assert new[aspect] == old[aspect]


def test_mlflow_still_reports_to_the_server_that_the_environment_names(tmp_path, monkeypatch):
    root = project(tmp_path)
    upgrade(root)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "file:elsewhere")
    backend = runpy.run_path(str(root / "configs/loggers.py"))["visualizer"]["vis_backends"][2]
    assert backend == dict(type="MLflowVisBackend", exp_name="pets", tracking_uri="file:elsewhere")
