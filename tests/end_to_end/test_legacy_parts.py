"""A head on 2.x's DETRHead goes native, with copies of what 3.3 has rebuilt."""

import json
import re
import shutil

import pytest
from mmengine import Config

from tests.helpers.plugins import findings
from tests.helpers.projects import FIXTURES, copy_sample, edit, migrate, read_tree, upgrade

CONFIG, HEAD = "configs/queries.py", "sharp/queries.py"
TAKEN_APART = "first, second = self.get_bboxes(scores, boxes, img_metas)\n        return losses"


@pytest.fixture
def project(tmp_path):
    project = copy_sample("sharp-head", tmp_path)
    shutil.copytree(FIXTURES / "queries", project, dirs_exist_ok=True)
    without_model = re.sub(r"(?s)model = .*?\n\n", "", (project / "configs/plain.py").read_text())
    (project / "configs/data.py").write_text(without_model)
    for path in ("configs/plain.py", "configs/sharp.py", "sharp/head.py"):
        (project / path).unlink()
    return project


def model_of(path):
    return Config.fromfile(path, import_custom_modules=False).model


def test_it_is_proven_and_trains_as_before_and_stock_detr_stays_stock(project, v2, v3):
    v2.run("make_data.py", cwd=project)
    pythons = ("--python", v3.python, "--old-python", v2.python)
    report = upgrade(project, "--native", "--upstream", v2.site_packages, *pythons)
    assert report["outcome"].startswith("Native")
    assert any("SparseQueryHead is native and proven" in m for _, m in findings(report, "safe"))
    assert {path for path in read_tree(project / "mmdet_legacy") if path.endswith(".py")} == {
        *("__init__.py", "detr.py", "detr_head.py", "transformer.py"),
        *("hungarian_assigner.py", "match_cost.py"),
    }
    stock = model_of(project / "configs/detr.py")
    assert (stock.type, stock.num_queries) == ("DETR", 12)
    assert "Legacy" not in str(stock)
    result = migrate("verify", project, "--config", CONFIG, *pythons, "--format", "json")
    statuses = {one["check"]: one["status"] for one in json.loads(result.stdout)["checks"]}
    assert result.exit_code == 0, result.stdout
    assert {statuses[name] for name in ("losses", "gradients", "detections")} == {"same"}
    assert upgrade(project, "--native", "--upstream", v2.site_packages)["files"] == []


@pytest.mark.parametrize(
    ("imported", "parent"),
    [
        ("from mmdet.models import DETRHead as Base", "Base"),
        ("from mmdet.models import dense_heads", "dense_heads.DETRHead"),
    ],
)
def test_the_parent_is_known_however_it_is_imported(project, v2, imported, parent):
    edit(project / HEAD, "from mmdet.models.dense_heads import DETRHead", imported)
    edit(project / HEAD, "(DETRHead)", f"({parent})")
    report = upgrade(project, "--native", "--upstream", v2.site_packages)
    assert report["outcome"].startswith("Native")
    text = (project / HEAD).read_text()
    assert "from mmdet_legacy.detr_head import LegacyDETRHead\n" in text
    assert "class SparseQueryHead(LegacyDETRHead):" in text
    assert "dense_heads" not in text


def test_a_carried_head_does_not_take_another_along_by_the_copies_that_they_share(project, v2):
    for path, other in ((HEAD, "sharp/other.py"), (CONFIG, "configs/other.py")):
        text = (project / path).read_text().replace("SparseQuery", "Other")
        (project / other).write_text(text.replace("sharp.queries", "sharp.other"))
    edit(project / "sharp/other.py", "return losses", TAKEN_APART)
    upgrade(project, "--native", "--upstream", v2.site_packages)
    assert model_of(project / CONFIG).type == "LegacyDETR"
    assert model_of(project / "configs/other.py").detector == "DETR"


def test_nothing_is_copied_for_a_head_that_is_carried_anyway(project, v2):
    edit(project / HEAD, "return losses", TAKEN_APART)
    report = upgrade(project, "--native", "--upstream", v2.site_packages)
    assert report["outcome"].startswith("Model on 2.x code")
    assert any("would not help" in m and "apart" in m for _, m in findings(report, "safe"))
    assert not (project / "mmdet_legacy").exists()
    assert "Legacy" not in str(model_of(project / CONFIG))
