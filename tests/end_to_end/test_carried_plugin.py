"""samples/sharp-head keeps its numbers on carried 2.x code, taken from the v2 runtime."""

import re
import shutil
from types import SimpleNamespace

import pytest

from tests.helpers.plugins import assert_same_numbers, findings, measure
from tests.helpers.projects import copy_sample, upgrade, write_tree

CONFIGS = ("configs/sharp.py", "configs/plain.py")
OWN_RESIZE = """
    from mmdet.datasets import PIPELINES
    from mmdet.datasets.pipelines import Resize


    @PIPELINES.register_module()
    class LoudResize(Resize):
        def _resize_bboxes(self, results):
            super()._resize_bboxes(results)
            print('resized', results['bbox_fields'])
    """


@pytest.fixture(scope="module")
def sharp(tmp_path_factory, v2):
    folder = tmp_path_factory.mktemp("carried")
    project = copy_sample("sharp-head", folder)
    v2.run("make_data.py", cwd=project)
    old = measure(v2, project, *CONFIGS)
    original = shutil.copytree(project, folder / "original")
    report = upgrade(project, "--upstream", v2.site_packages)
    return SimpleNamespace(project=project, original=original, old=old, report=report)


def test_only_what_the_head_reaches_is_carried(sharp):
    carried = sharp.project / "mmdet2"
    heads = {path.stem for path in (carried / "models" / "dense_heads").glob("*_head.py")}
    assert heads == {"anchor_head", "base_dense_head", "retina_head"}
    assert not (carried / "datasets").exists()
    assert (carried / "models/necks/fpn.py").read_text().startswith("# Copyright (c) OpenMMLab")
    assert "Apache License" in (carried / "LICENSE").read_text()
    assert re.match(
        r"Model on 2.x code: [\d,]+ lines of mmdet 2.28.2 .*SharpHead", sharp.report["outcome"]
    )
    assert "DetectorAdapter" not in (sharp.project / "configs/plain.py").read_text()
    assert findings(sharp.report, "manual") == []


def test_a_second_run_changes_nothing_and_needs_no_release(sharp, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert upgrade(sharp.project)["files"] == []


def test_carried_and_native_configs_give_the_old_numbers_side_by_side(sharp, v3):
    new = measure(v3, sharp.project, *CONFIGS)
    assert "loss_size" in new["configs/sharp.py"]["losses"]
    for config in CONFIGS:
        assert_same_numbers(new[config], sharp.old[config])


def test_the_stock_script_trains_and_validates_it(sharp, v3):
    script = v3.site_packages / "mmdet/.mim/tools/train.py"
    options = ("--cfg-options", "load_from=sharp.pth")
    output = v3.run(script, "configs/sharp.py", *options, cwd=sharp.project).stdout
    assert "do not match" not in output
    assert re.search(r"Epoch\(train\).* loss_size: ", output)
    assert "cooled to 0.25" in output
    assert "coco/bbox_mAP" in output


def test_data_code_that_needs_2x_carries_the_whole_project(sharp, v2, v3):
    project = write_tree(sharp.original, {"sharp/resize.py": OWN_RESIZE})
    for name, old, new in (
        ("plain", "type='Resize', img_scale", "type='LoudResize', img_scale"),
        ("sharp", "'sharp.head'", "'sharp.head', 'sharp.resize'"),
    ):
        config = project / "configs" / f"{name}.py"
        config.write_text(config.read_text().replace(old, new))
    report = upgrade(project, "--upstream", v2.site_packages)
    assert re.match(r"Whole project on 2.x code: .*LoudResize extends", report["outcome"])
    assert findings(report, "manual") == []
    assert upgrade(project)["files"] == []

    output = v3.run("train_mmdet2.py", "configs/sharp.py", cwd=project).stdout
    for sign in ("resized ['gt_bboxes_ignore', 'gt_bboxes']", "loss_size", "cooled", "bbox_mAP"):
        assert sign in output
