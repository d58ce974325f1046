"""Old configs and weights on stock mmdet, against what the old stacks detected.

`pytest -s` prints the figures that docs/checkpoints.md states.
"""

import json
import shutil
from statistics import median

import pytest

from migrate.checkpoint.convert import installed_rules
from tests.helpers.projects import (
    FIXTURES,
    REPOSITORY,
    SAMPLES,
    copy_sample,
    migrate,
    upgrade,
    write_tree,
)
from tests.helpers.runtime import OFFLINE

STOCK = FIXTURES / "stock"
RECORDS = STOCK / "detections-1x.json"
ONE_STAGE = ("retinanet", "fcos", "nas_fpn_softmax", "ssd")
TWO_STAGE = ("faster_rcnn", "cascade_mask_rcnn", "mask_scoring", "htc", "backbone_blocks")
REBUILT_BASES = (
    "_base_/default_runtime.py",
    "_base_/datasets/coco_detection.py",
    "_base_/datasets/coco_panoptic.py",
    "detr/detr_r50_8x2_150e_coco.py",
    "deformable_detr/deformable_detr_r50_16x2_50e_coco.py",
    "mask2former/mask2former_r50_lsj_8x2_50e_coco-panoptic.py",
    "mask2former/mask2former_r50_lsj_8x2_50e_coco.py",
)
PATHS = {"PYTHONPATH": f"{OFFLINE}:{STOCK}:{REPOSITORY}"}


def run_job(runtime, script, folder, records, configs):
    configs = {name: str(path) for name, path in configs.items()}
    job = dict(records=str(records), configs=configs, rules=installed_rules())
    (folder / "job.json").write_text(json.dumps(job))
    runtime.run(STOCK / script, "job.json", cwd=folder, env=PATHS)


def summarise(name, rows):
    """The median and the worst of each measure, over the detections that were found again."""
    found = [row for row in rows if row["found"]]
    figures = {
        key: (median(values), worst(values))
        for key, worst in (("box", max), ("score", max), ("mask_iou", min))
        if (values := [row[key] for row in found if key in row])
    }
    shown = ", ".join(f"{key} {a:.2g} (worst {b:.2g})" for key, (a, b) in figures.items())
    print(f"\n{name}: {len(found)} of {len(rows)} found, {shown}")
    return figures


def assert_same(rows):
    assert [row["found"] for row in rows] == [True] * 20
    assert max(row["box"] for row in rows) < 0.02
    assert max(row["score"] for row in rows) < 1e-4


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = copy_sample("v1-configs", tmp_path_factory.mktemp("stock"))
    shutil.copytree(STOCK / "families", project / "configs", dirs_exist_ok=True)
    findings = upgrade(project)["findings"]
    # mmdet 3.3's SSDHead cannot predict; replay.py does what that finding asks.
    assert {one["path"] for one in findings if one["safety"] == "manual"} <= {"configs/ssd.py"}
    return project


@pytest.fixture(scope="module")
def configs(project):
    return {name: project / f"configs/{name}.py" for name in (*ONE_STAGE, *TWO_STAGE)}


@pytest.fixture(scope="module")
def replayed(v3, project, configs):
    run_job(v3, "replay.py", project, RECORDS, configs)
    return json.loads((project / "replayed.json").read_text())


@pytest.mark.parametrize("name", [*ONE_STAGE, *TWO_STAGE])
def test_stock_models_find_what_they_found_on_1x(replayed, name):
    rows = replayed[name]["stock"]
    figures = summarise(name, rows)
    assert sum(row["found"] for row in rows) >= 19
    assert figures["box"][0] < 0.6
    assert figures["score"][0] < (1e-5 if name in ONE_STAGE else 0.04)
    # mmdet 3.3 predicts HTC's masks from its last stage alone.
    assert figures.get("mask_iou", [1])[0] > (0.5 if name == "htc" else 0.75)


@pytest.mark.parametrize("name", [*ONE_STAGE, *TWO_STAGE])
def test_roi_sampling_and_clipping_are_the_only_differences_in_boxes_and_scores(replayed, name):
    assert_same(replayed[name]["corrected"])


def test_rebuilt_detectors_find_what_they_found_on_2x(v2, v3, tmp_path):
    shipped = v2.site_packages / "mmdet/.mim/configs"
    folder = shutil.copytree(STOCK / "rebuilt", tmp_path / "configs")
    configs = {path.stem: path for path in sorted(folder.glob("*.py"))}
    texts = {name: (shipped / name).read_text() for name in REBUILT_BASES}
    small = {name: text.replace("(1333, 800),", "(320, 256),") for name, text in texts.items()}
    write_tree(folder, small)
    v2.run(STOCK / "record_2x.py", "old.json", *configs.values(), cwd=tmp_path, env=PATHS)

    assert "migrate checkpoint" in str(upgrade(tmp_path)["next_steps"])
    run_job(v3, "replay.py", tmp_path, tmp_path / "old.json", configs)
    results = json.loads((tmp_path / "replayed.json").read_text())
    for name in configs:
        summarise(name, results[name]["stock"])
        assert_same(results[name]["stock"])


@pytest.fixture(scope="module")
def said(v3, project, configs):
    text = configs["faster_rcnn"].read_text()
    (project / "new_anchors.py").write_text(text.replace("LegacyAnchor", "Anchor"))
    others = dict(
        new_anchors=project / "new_anchors.py",
        not_migrated=SAMPLES / "v1-configs/configs/faster_rcnn.py",
    )
    run_job(v3, "refusals.py", project, RECORDS, configs | others)
    return json.loads((project / "said.json").read_text())


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("twice", "is already converted"),
        ("by another tool", "already converted by another tool"),
        ("from 3.x", "nothing to convert"),
        ("other model", "does not match the model"),
        ("other classes", "roi_head.bbox_head.fc_cls.bias is (81,), the model's is (4,)"),
        ("not migrated", "run `migrate upgrade` on the config first"),
        ("truncated", "is truncated"),
        ("truncated zip", "is truncated"),
        ("web page", "is not a PyTorch checkpoint"),
        ("no tensors", "has no `state_dict`"),
        ("undated", "name the release with --from"),
        ("object", "--unsafe-unpickle"),
    ],
)
def test_a_faulty_checkpoint_is_refused_in_a_sentence(said, case, words):
    assert isinstance(said[case], str)
    assert words in said[case]


def test_code_in_a_checkpoint_runs_only_when_it_is_trusted(said):
    assert (said["ran unasked"], said["ran when trusted"]) == (False, True)


def test_checkpoints_as_people_save_them_are_converted(said):
    assert (said["bare"]["from"], said["bare"]["classes"]) == (None, None)
    assert said["dated"]["from"] == "1.2.0"
    assert said["with optimizer"]["classes"] == ["table"]
    dropped = [one for one in said["with optimizer"]["changes"] if one["action"] == "dropped"]
    assert [one["old"] for one in dropped] == ["[optimizer]"]
    assert said["with optimizer"]["warnings"] == []
    assert "shifted boxes" in said["new anchors"]["warnings"][0]


def test_the_command_converts_for_mmdet_2_and_then_for_3(
    v2, v3, project, said, tmp_path, monkeypatch
):
    monkeypatch.chdir(copy_sample("v1-configs", tmp_path))
    shutil.copy(project / "plain.pth", "1.pth")
    config = ("--config", "configs/faster_rcnn.py")

    upgrade(".", "--to", "2")
    first = migrate("checkpoint", "1.pth", "2.pth", *config, "--python", v2.python)
    assert first.exit_code == 0, first.output
    assert "bbox_head -> roi_head.bbox_head" in first.output
    assert "roi_head.bbox_head.fc_reg: lost the rows of background" in first.output

    upgrade(".")
    options = ("--python", v3.python, "--format", "json")
    second = migrate("checkpoint", "2.pth", "3.pth", *config, *options)
    assert second.exit_code == 0, second.output
    record = json.loads(second.stdout)
    assert (record["changes"], record["classes"]) == ([], ["table"])


def test_the_case_of_1x_anchors_and_background(v3, tmp_path):
    case = FIXTURES / "cases/v1-anchors-and-background"
    project = shutil.copytree(case / "project", tmp_path / "project")
    upgrade(project)
    v3.run(case / "check.py", project, cwd=tmp_path)
