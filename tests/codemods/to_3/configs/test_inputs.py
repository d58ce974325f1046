"""The network gets the same pixels and boxes, and detections the same score, on both runtimes."""

import json

import pytest

from tests.helpers.projects import FIXTURES, copy_sample, read_tree, upgrade, write_tree

NORMALIZE = "dict(type='Normalize', mean=[120, 100, 80], std=[60, 50, 40])"
RESIZE = "dict(type='Resize', img_scale=(120, 70))"
PAD = "dict(type='Pad', size_divisor=32)"
FLIP = "dict(type='RandomFlip', flip_ratio=0.0)"


def child(*steps, masks=False, test=None, mixes=False):
    load = f"dict(type='LoadImageFromFile'), dict(type='LoadAnnotations', with_mask={masks})"
    keys = ["img", "gt_bboxes", "gt_labels", *["gt_masks"] * masks]
    rest = f"{', '.join(steps)}, dict(type='DefaultFormatBundle'), "
    rest += f"dict(type='Collect', keys={keys}, meta_keys=['img_shape'])"
    train = f"dict(pipeline=[{load}, {rest}])"
    if mixes:
        inner = f"dict(type='CocoDataset', classes=('cat', 'dog'), pipeline=[{load}], "
        inner += "ann_file='pets.json', img_prefix='images', data_root='data')"
        train = f"dict(_delete_=True, type='MultiImageMixDataset', dataset={inner}, "
        train += f"pipeline=[{rest}])"
    text = f"_base_ = 'retina_pets.py'\ndata = dict(train={train}"
    if test:
        ending = "dict(type='ImageToTensor', keys=['img']), dict(type='Collect', keys=['img'])"
        wrapper = "dict(type='MultiScaleFlipAug', img_scale=[(100, 60), (200, 120)], flip=True, "
        wrapper += f"transforms=[{test}, {ending}])"
        text += f", test=dict(pipeline=[dict(type='LoadImageFromFile'), {wrapper}])"
    return f"{text})\n"


def crop(kind, size):
    return (
        f"dict(type='RandomCrop', crop_type='{kind}', crop_size={size}, allow_negative_crop=True)"
    )


CHILDREN = {
    "stretched": child(
        "dict(type='Resize', img_scale=[(60, 100), (80, 140)], keep_ratio=False)", NORMALIZE, PAD
    ),
    "chosen": child(
        "dict(type='Resize', img_scale=[(90, 50), (70, 140)], multiscale_mode='value')",
        NORMALIZE,
        PAD,
        masks=True,
    ),
    "relative_crop": child(RESIZE, crop("relative", (0.9, 0.6)), NORMALIZE, PAD),
    "range_crops": child(
        RESIZE, crop("relative_range", (0.9, 0.6)), crop("absolute_range", (40, 60)), NORMALIZE, PAD
    ),
    "padded_first": child(
        RESIZE, "dict(type='Pad', size=(128, 160), pad_val=114)", NORMALIZE, masks=True
    ),
    "other_divisor": child(RESIZE, NORMALIZE, "dict(type='Pad', size_divisor=48)"),
    "other_statistics": child(RESIZE, "dict(type='Normalize', mean=[9, 9, 9], std=[2, 2, 2])", PAD),
    "cut_after_normalising": child(
        RESIZE, NORMALIZE, "dict(type='CutOut', n_holes=2, cutout_shape=(30, 10))", PAD
    ),
    "centre_crop": child(
        "dict(type='RandomCenterCropPad', crop_size=(64, 96), mean=[0, 0, 0], std=[1, 1, 1], "
        "to_rgb=True, test_pad_mode=None)",
        NORMALIZE,
        PAD,
    ).replace("'LoadImageFromFile'", "'LoadImageFromFile', to_float32=True"),
    "geometry": child(
        "dict(type='Rotate', level=5, prob=1.0, random_negative_prob=1.0)",
        "dict(type='Shear', level=10, prob=1.0, random_negative_prob=0.0, max_shear_magnitude=1.0)",
        "dict(type='BrightnessTransform', level=10, prob=1.0)",
        NORMALIZE,
        PAD,
    ),
    "mosaic": child(
        "dict(type='Mosaic', img_scale=(64, 96), center_ratio_range=(1, 1))",
        "dict(type='RandomAffine', border=(-32, -16), max_rotate_degree=0, max_shear_degree=0, "
        "scaling_ratio_range=(1, 1), max_translate_ratio=0)",
        NORMALIZE,
        PAD,
        mixes=True,
    ),
    "test_time": child(
        RESIZE,
        FLIP,
        NORMALIZE,
        PAD,
        test=f"dict(type='Resize', keep_ratio=False), dict(type='RandomFlip'), {NORMALIZE}, {PAD}",
    ),
}
EXTRAS = """
_base_ = 'test_time.py'
data = dict(val=dict(ann_file=['data/pets.json'] * 2))
evaluation = dict(save_best='1_bbox_mAP')
optimizer_config = dict(type='GradientCumulativeOptimizerHook', cumulative_iters=2)
custom_hooks = [dict(type='NumClassCheckHook'), dict(type='ExpMomentumEMAHook', total_iter=9)]
"""
SAMPLES = ("retina_pets", "retina_pets_crops", "retina_voc")
#: The runtimes draw the other images of a mosaic from different generators.
SIZES_ONLY = ("mosaic",)


@pytest.fixture(scope="module")
def project(v2, v3, tmp_path_factory):
    root = copy_sample("plain-configs", tmp_path_factory.mktemp("inputs"))
    write_tree(root, {f"configs/{name}.py": text for name, text in CHILDREN.items()})
    write_tree(root, {"configs/retina_extras.py": EXTRAS})
    paths = [f"configs/{name}.py" for name in (*SAMPLES, *CHILDREN)]
    v2.run(FIXTURES / "configs/inputs.py", "old.json", *paths, cwd=root)
    findings = upgrade(root)["findings"]
    assert [finding["path"] for finding in findings] == ["configs/test_time.py"]
    v3.run(FIXTURES / "configs/inputs.py", "new.json", *paths, cwd=root)
    return root


@pytest.mark.parametrize("name", [*SAMPLES, *CHILDREN])
def test_inputs_and_scores_are_kept(project, name):
    old, new = (
        json.loads((project / f).read_text())[f"{name}.py"] for f in ("old.json", "new.json")
    )
    assert isinstance(old, dict), old
    assert isinstance(new, dict), new
    for split in old:
        assert new[split]["length"] == old[split]["length"]
        assert new[split]["score"] == pytest.approx(old[split]["score"], abs=1e-3)
        for before, after in zip(old[split]["samples"], new[split]["samples"], strict=True):
            for aspect in ("size", "img_shape") if name in SIZES_ONLY else before:
                assert after[aspect] == pytest.approx(before[aspect], abs=1e-3), (split, aspect)


def test_the_sample_trains_validates_and_keeps_its_best_checkpoint(project, v3):
    paths = [f"configs/retina_{name}.py" for name in ("pets", "pets_short", "voc", "extras")]
    v3.run(FIXTURES / "configs/train.py", *paths, cwd=project)
    saved = {path.relative_to(project / "runs").as_posix() for path in project.glob("runs/*/*.pth")}
    assert {"retina_pets/epoch_2.pth", "retina_pets_short/iter_3.pth"} <= saved
    assert any(name.startswith("retina_pets/best_coco_bbox_mAP") for name in saved)
    assert any(name.startswith("retina_extras/best_1_coco_bbox_mAP") for name in saved)
    assert any(name.startswith("retina_voc/best_pascal_voc_mAP") for name in saved)


def test_a_second_run_changes_nothing(project):
    before = read_tree(project / "configs")
    upgrade(project)
    assert read_tree(project / "configs") == before
