"""A fork of the v2 runtime's mmdet becomes a plugin for stock mmdet 3, with the same numbers."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest

from tests.helpers.projects import FIXTURES, SAMPLES, edit, migrate, read_tree

pytestmark = pytest.mark.xdist_group("extract")
CONFIG = "configs/rim.py"
LISTED = {
    "models/dense_heads": "from .rim_head import AbandonedHead, RimHead",
    "models/detectors": "from .rim_net import RimNet",
    "core/bbox/assigners": "from .nearest_assigner import NearestAssigner",
}
OLD_RUN = ("--seed", "0", "--no-validate", "--cfg-options")


def first_losses(output):
    line = next(line for line in output.splitlines() if re.search(r"\bloss: ", line))
    return {key: float(value) for key, value in re.findall(r"(loss\w*): ([\d.]+)", line)}


@pytest.fixture(scope="module")
def rim(tmp_path_factory, v2):
    fork, release = tmp_path_factory.mktemp("extract") / "Rim", v2.site_packages / "mmdet"
    shutil.copytree(release, fork / "mmdet", ignore=shutil.ignore_patterns(".mim", "__pycache__"))
    shutil.copytree(FIXTURES / "rim", fork, dirs_exist_ok=True)
    (fork / "tools").mkdir()
    shutil.copy(release / ".mim/tools/train.py", fork / "tools")
    (fork / "LICENSE").write_text("The terms of Rim.\n")
    for package, line in LISTED.items():
        with (fork / "mmdet" / package / "__init__.py").open("a") as stream:
            stream.write(f"{line}\n")
    edit(
        fork / "mmdet/models/losses/smooth_l1_loss.py",
        "abs(pred - target)\n    return loss",
        "abs(pred - target)\n    return 3 * loss",
    )
    edit(
        fork / "mmdet/apis/train.py", "    runner.run(", "    print('Rim trains')\n    runner.run("
    )
    work = fork.with_name("work")
    work.mkdir()
    v2.run(SAMPLES / "sharp-head/make_data.py", cwd=work)
    script, env = (
        (fork / "tools/train.py", fork / CONFIG),
        {"PYTHONPATH": str(fork), "PYTHONDONTWRITEBYTECODE": "1"},
    )
    v2.run(*script, *OLD_RUN, "work_dir=start", cwd=work, env=env)
    output = v2.run(*script, *OLD_RUN, "load_from=start/latest.pth", cwd=work, env=env).stdout
    return SimpleNamespace(fork=fork, work=work, losses=first_losses(output))


def extract(fork, out, *options):
    result = migrate("extract", fork, out, "--yes", "--format", "json", *options)
    assert result.exit_code in (0, 1), result.output
    return json.loads(result.stdout)


def train(v3, rim, out):
    """With stock mmdet's script, from the fork's checkpoint."""
    script = v3.site_packages / "mmdet/.mim/tools/train.py"
    options = ("--cfg-options", "load_from=start/latest.pth", f"work_dir={out}/work")
    output = v3.run(
        script, out / CONFIG, *options, cwd=rim.work, env={"PYTHONPATH": str(out)}
    ).stdout
    assert "do not match" not in output
    assert first_losses(output) == pytest.approx(rim.losses, abs=2e-4)
    assert "bbox_mAP" in output
    return output


@pytest.fixture(scope="module")
def native(rim, v2, v3):
    out, before = rim.fork.with_name("rim-native"), read_tree(rim.fork, skip=())
    report = extract(rim.fork, out, "--native", "--python", v3.python, "--old-python", v2.python)
    assert read_tree(rim.fork, skip=()) == before
    return SimpleNamespace(out=out, report=report)


def test_every_class_is_native_and_proven_and_nothing_is_carried(native):
    messages = [one["message"] for one in native.report["findings"]]
    proven = {text.split()[0] for text in messages if "is native and proven" in text}
    assert proven == {"RimHead", "RimNet", "NearestAssigner"}
    files = read_tree(native.out)
    assert not [path for path in files if "mmdet2" in path]
    assert files["LICENSE"] == b"The terms of Rim.\n"
    assert native.report["configs"] == [CONFIG]
    head = files["rim_native/rim_head.py"].decode()
    assert "def loss_by_feat(" in head
    assert "def _predict_by_feat_single(" in head
    assert "Abandoned" not in head
    assert max(map(len, head.splitlines())) < 80


def test_the_report_is_the_difference_from_the_release(native):
    found = {one["name"]: (one["kind"], one["place"]) for one in native.report["differences"]}
    assert found == {
        "RimHead": ("new", "rim_native/rim_head.py"),
        "rim_length": ("new", "rim_native/rim_head.py"),
        "RimNet": ("new", "rim_native/rim_net.py"),
        "NearestAssigner": ("new", "rim_native/nearest_assigner.py"),
        "l1_loss": ("edited", "rim_native/smooth_l1_loss.py"),
        "L1Loss": ("copied", "rim_native/smooth_l1_loss.py"),
        "AbandonedHead": ("new", None),
        "train_detector": ("edited", None),
    }
    doubts = [one["message"] for one in native.report["findings"] if one["safety"] != "safe"]
    assert [text.split(" (")[0] for text in doubts] == ["the fork edits train_detector"]


def test_the_native_plugin_trains_with_the_losses_of_the_fork(native, rim, v3):
    train(v3, rim, native.out)


def test_verify_compares_it_with_the_fork(native, rim, v2, v3):
    pythons = ("--python", v3.python, "--old-python", v2.python)
    result = migrate("verify", native.out, "--old-project", rim.fork, *pythons, "--format", "json")
    statuses = {one["check"]: one["status"] for one in json.loads(result.stdout)["checks"]}
    assert result.exit_code == 0, result.stdout
    assert {statuses[name] for name in ("losses", "gradients", "detections")} == {"same"}


def test_a_head_whose_rewrite_gives_other_numbers_is_carried_and_equal(rim, v2, v3, tmp_path):
    fork = shutil.copytree(rim.fork, tmp_path / "Rim")
    # Three items in 2.x and two in 3.x, which nothing but the numbers shows.
    share = "/ (height + 2 * width) * len(meta['ori_shape']) / 3"
    edit(fork / "mmdet/models/dense_heads/rim_head.py", "/ (height + 2 * width)", share)
    report = extract(
        fork, tmp_path / "rim", "--native", "--python", v3.python, "--old-python", v2.python
    )
    messages = " ".join(one["message"] for one in report["findings"])
    assert re.search(
        r"RimHead cannot be native: with configs/rim.py, loss_rim is [\d.]+, and was", messages
    )
    assert "native and proven" not in messages
    assert (tmp_path / "rim/rim/mmdet2/models/dense_heads/retina_head.py").exists()
    train(v3, rim, tmp_path / "rim")
    # As a student builds its teacher.
    teacher = f"build_detector(Config.fromfile('{CONFIG}').model)"
    code = "from mmengine import Config; from rim.mmdet2.models import build_detector; "
    assert "RimNet(" in v3.run("-c", f"{code}print({teacher})", cwd=tmp_path / "rim").stdout


def test_edited_data_code_comes_along_behind_the_bridge(rim, v3, tmp_path):
    fork = shutil.copytree(rim.fork, tmp_path / "Rim")
    start = "        results['img_prefix'] = self.img_prefix\n"
    edit(fork / "mmdet/datasets/custom.py", start, f"{start}        print('Rim loads')\n")
    report = extract(fork, tmp_path / "rim")
    assert "bridge" in report["outcome"]
    output = train(v3, rim, tmp_path / "rim")
    assert "Rim loads" in output


@pytest.mark.parametrize(("release", "is_copied"), [("2.15", True), ("2.16", False)])
def test_a_stock_loss_that_a_later_release_changed_comes_along(rim, tmp_path, release, is_copied):
    fork = shutil.copytree(rim.fork, tmp_path / "Rim")
    (fork / "configs/ciou.py").write_text(
        "loss = dict(type='CIoULoss')\n"
        "model = dict(type='GFL', bbox_head=dict(type='GFLHead', loss_bbox=loss))\n"
        "data = dict(samples_per_gpu=2)\n"
    )
    report = extract(fork, tmp_path / "out", "--config", "configs/ciou.py", "--from", release)
    copies = {one["name"]: one["detail"] for one in report["differences"] if one["place"]}
    assert (copies.get("ciou_loss") == "mmdet 2.16 changed what it computes") is is_copied
    assert ("'CustomCIoULoss'" in (tmp_path / "out/configs/ciou.py").read_text()) is is_copied
    assert not [one for one in report["findings"] if "CIoU loss" in one["message"]]
