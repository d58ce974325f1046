"""1.x configs over stock classes, through the whole hop to 2."""

import pytest
from mmengine import Config

from tests.helpers.projects import copy_sample, migrate, read_tree, upgrade, write_tree

FCOS = """
model = dict(
    type='FCOS',
    bbox_head=dict(type='FCOSHead', num_classes={classes}, in_channels=8))
test_cfg = dict(nms=dict(type='nms', iou_thr=0.5))
data = dict({batch}=2)
"""
TWO_STAGE = """
model = dict(
    type='{kind}',
    {parts}
    bbox_roi_extractor=dict(type='SingleRoIExtractor', roi_layer={layer}),
    bbox_head=dict(type='SharedFCBBoxHead', num_classes=81, num_fcs={fcs}))
test_cfg = dict(rpn=dict(nms_thr=0.7, {caps}))
"""


def two_stage(
    kind="FasterRCNN",
    parts="",
    rpn="rpn_head=dict(type='RPNHead', anchor_strides=[4, 8]),",
    layer="dict(type='RoIAlign', out_size=7)",
    fcs=2,
    caps="nms_pre=9, nms_post=9, max_num=9",
):
    return TWO_STAGE.format(kind=kind, parts=parts + rpn, layer=layer, fcs=fcs, caps=caps)


def migrated(folder, text):
    report = upgrade(write_tree(folder, {"configs/model.py": text}), "--to", "2")
    findings = [one for one in report["findings"] if one["codemod"] != "stock-differences"]
    return Config.fromfile(folder / "configs/model.py"), findings


def test_the_sample_is_migrated_once_and_its_checkpoints_are_mentioned(tmp_path):
    project = copy_sample("v1-configs", tmp_path)
    report = upgrade(project, "--to", "2")
    commands = [command for advice in report["next_steps"] for command in advice["commands"]]
    assert sum("migrate checkpoint" in command for command in commands) == 3
    text = (project / "configs/cascade_mask_rcnn.py").read_text()
    assert text.count("LegacyDeltaXYWHBBoxCoder") == 1
    assert "num_classes=num_classes" in text
    model = Config.fromfile(project / "configs/cascade_mask_rcnn.py").model
    assert model.roi_head.stage_loss_weights == [1, 0.5, 0.25]
    assert {head.num_classes for head in [*model.roi_head.bbox_head, model.roi_head.mask_head]} == {
        3
    }

    before = read_tree(project)
    (project / ".mmdet-migrate.json").unlink()
    upgrade(project, "--to", "2", "--from", "1.0")
    assert read_tree(project / "configs") == {
        name.removeprefix("configs/"): data for name, data in before.items() if "configs/" in name
    }


def test_a_head_without_anchors_is_dated_by_its_batch_size(tmp_path):
    old = FCOS.format(classes=81, batch="imgs_per_gpu")
    new = FCOS.format(classes=80, batch="samples_per_gpu")
    write_tree(tmp_path, {"configs/old.py": old, "configs/new.py": new})
    report = upgrade(tmp_path, "--to", "2")
    old, new = (Config.fromfile(tmp_path / f"configs/{name}.py").model for name in ("old", "new"))
    assert (old.bbox_head.num_classes, old.test_cfg.nms.offset) == (80, 1)
    assert (new.bbox_head.num_classes, "offset" in new.test_cfg.nms) == (80, False)
    doubts = [one["path"] for one in report["findings"] if one["codemod"] == "stock-dense-heads"]
    assert doubts == ["configs/new.py"]


def test_classes_are_recounted_whichever_codemod_runs_first(tmp_path):
    write_tree(tmp_path, {"configs/old.py": FCOS.format(classes=81, batch="imgs_per_gpu")})
    upgrade(tmp_path, "--to", "2", "--only", "stock-dense-heads")
    upgrade(tmp_path, "--to", "2")
    assert Config.fromfile(tmp_path / "configs/old.py").model.bbox_head.num_classes == 80


def test_an_old_config_added_later_is_migrated_too(tmp_path):
    text = FCOS.format(classes=81, batch="imgs_per_gpu")
    upgrade(write_tree(tmp_path, {"configs/first.py": text}), "--to", "2")
    config, _ = migrated(tmp_path, text)
    assert config.model.bbox_head.num_classes == 80
    assert Config.fromfile(tmp_path / "configs/first.py").model.bbox_head.num_classes == 80


def test_proposals_from_a_file_meet_the_legacy_coder_in_the_box_head(tmp_path):
    config, _ = migrated(tmp_path, two_stage("FastRCNN", rpn=""))
    assert config.model.roi_head.bbox_head.bbox_coder.type == "LegacyDeltaXYWHBBoxCoder"


def test_a_box_head_keeps_its_depth(tmp_path):
    head = migrated(tmp_path, two_stage(fcs=3))[0].model.roi_head.bbox_head
    assert (head.type, head.num_shared_fcs) == ("ConvFCBBoxHead", 3)


def test_double_head_becomes_a_roi_head(tmp_path):
    model = migrated(tmp_path, two_stage("DoubleHeadRCNN", "reg_roi_scale_factor=1.3,"))[0].model
    assert (model.type, model.roi_head.type) == ("FasterRCNN", "DoubleHeadRoIHead")
    assert model.roi_head.reg_roi_scale_factor == 1.3


def test_a_single_level_keeps_the_smaller_cap(tmp_path):
    rpn = "rpn_head=dict(type='RPNHead', anchor_strides=[16]),"
    config, findings = migrated(tmp_path, two_stage(rpn=rpn, caps="nms_post=3, max_num=9"))
    assert (config.model.test_cfg.rpn.max_per_img, findings) == (3, [])


@pytest.mark.parametrize(
    ("changes", "safety", "words"),
    [
        (dict(caps="nms_pre=99, nms_post=3, max_num=9"), "review", "each level at 3"),
        (dict(caps="nms_across_levels=True, max_num=9"), "review", "across levels"),
        (dict(layer="dict(type='DeformRoIPoolingPack', out_size=7)"), "review", "other points"),
        (dict(layer="dict(type='DeformRoIPoolingPack', group_size=7)"), "manual", "`group_size`"),
        (dict(kind="OurRCNN"), "manual", "`OurRCNN` is not"),
        (dict(parts="backbone=dict(type='OurNet'),"), "manual", "`OurNet` is not"),
        (dict(parts="backbone=dict(type='ResNet', se=True),"), "manual", "no argument `se`"),
        (
            dict(kind="CascadeRCNN", parts="num_stages=2, shared_head=dict(type='ResLayer'),"),
            "manual",
            "`shared_head`",
        ),
        (
            dict(parts="backbone=dict(type='ResNeXt', groups=32, dcn=dict(modulated=False)),"),
            "manual",
            "`groups`",
        ),
        (
            dict(
                parts="backbone=dict(type='ResNet', depth=50, gen_attention=dict(num_heads=8),"
                " stage_with_gen_attention=[[], [], [0], []]),"
            ),
            "manual",
            "only some blocks",
        ),
    ],
)
def test_what_stock_classes_cannot_keep_is_a_finding(tmp_path, changes, safety, words):
    _, findings = migrated(tmp_path, two_stage(**changes))
    assert [(one["safety"], words in one["message"]) for one in findings] == [(safety, True)]


def test_a_plugin_keeps_its_own_head_and_has_the_stock_parts_migrated(tmp_path):
    code = """
        from mmdet.models.registry import BACKBONES, HEADS

        @BACKBONES.register_module
        class OurNet: ...

        @HEADS.register_module
        class OurMaskHead: ...
    """
    parts = "backbone=dict(type='OurNet'), mask_head=dict(type='OurMaskHead', num_classes=81),"
    write_tree(tmp_path, {"ours/parts.py": code})
    config, findings = migrated(tmp_path, two_stage("MaskRCNN", parts))
    roi_head = config.model.roi_head
    assert (roi_head.bbox_head.num_classes, roi_head.mask_head.num_classes) == (80, 81)
    ours = [one["message"] for one in findings if one["codemod"] == "stock-own-classes"]
    assert len(ours) == 1
    assert "`OurMaskHead` was written for 1.x" in ours[0]


def test_dataset_arguments_become_steps_in_their_old_order(tmp_path):
    text = """
        norm = dict(mean=[1, 2, 3], std=[1, 1, 1], to_rgb=False)
        common = dict(type='CocoDataset', ann_file='a.json', img_norm_cfg=norm, with_crowd=False)
        data = dict(
            train=dict(
                common, img_scale=[(64, 32), (64, 48)], multiscale_mode='range', flip_ratio=1,
                proposal_file='p.pkl', with_semantic_seg=True, seg_scale_factor=0.125,
                extra_aug=dict(random_crop=dict(), photo_metric_distortion=dict(hue_delta=9))),
            test=dict(common, img_scale=[(64, 32), (96, 48)], flip_ratio=0.5, size_divisor=32))
    """
    data = migrated(tmp_path, text)[0].data
    steps = {step.pop("type"): step for step in data.train.pipeline}
    assert " ".join(steps) == (
        "LoadImageFromFile LoadProposals LoadAnnotations PhotoMetricDistortion MinIoURandomCrop "
        "Resize RandomFlip Normalize SegRescale DefaultFormatBundle Collect"
    )
    assert steps["LoadImageFromFile"].to_float32
    assert steps["Resize"].multiscale_mode == "range"
    assert repr(steps["RandomFlip"].flip_ratio) == "1.0"
    assert steps["Collect"]["keys"] == [
        *("img", "proposals", "gt_bboxes", "gt_labels", "gt_masks", "gt_semantic_seg")
    ]
    views = data.test.pipeline[1]
    assert (views.img_scale, views.flip) == ([(64, 32), (96, 48)], True)
    assert dict(type="Pad", size_divisor=32) in views.transforms
    assert set(data.test) == {"type", "ann_file", "pipeline"}


def test_shared_convolutions_enter_the_optimizer_once(tmp_path):
    text = """
        model = dict(type='RetinaNet', bbox_head=dict(type='RetinaSepBNHead', anchor_strides=[8]))
        optimizer = dict(type='SGD', lr=0.1, paramwise_options=dict(norm_decay_mult=0))
    """
    groups = migrated(tmp_path, text)[0].optimizer.paramwise_cfg
    assert groups == dict(norm_decay_mult=0, bypass_duplicate=True)


def test_the_command_in_the_advice_quotes_its_path(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"configs/my model.py": two_stage()}))
    result = migrate("upgrade", ".", "--to", "2", "--dry-run")
    assert "migrate checkpoint OLD.pth NEW.pth --config 'configs/my model.py'" in result.stdout
