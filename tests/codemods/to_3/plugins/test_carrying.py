"""Carrying, from a made-up release of a few files."""

import zipfile
from textwrap import dedent

import pytest

from tests.helpers.plugins import findings
from tests.helpers.projects import FIXTURES, migrate, read_tree, upgrade, write_tree

UPSTREAM = FIXTURES / "plugins" / "upstream"
HEAD = """
    from mmdet.models import HEADS, RetinaHead
    from mmdet.models.other_heads import area


    @HEADS.register_module()
    class {}(RetinaHead):
        def get_bboxes(self, box):
            return area(box)
    """
CONFIG = "model = dict(type='RetinaNet', {}bbox_head=dict(type='{}'))\n"
PROJECT = {
    "thin/head.py": HEAD.format("ThinHead"),
    "configs/thin.py": CONFIG.format("", "ThinHead"),
    "train.py": "import thin.head\nimport mmdet\n",
    "requirements.txt": "mmdet==2.28.2\n",
}


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """pip sees only an empty folder of wheels, and the cache is empty."""
    (wheels := tmp_path / "wheels").mkdir()
    for name, value in dict(
        PIP_NO_INDEX="1", PIP_FIND_LINKS=wheels, XDG_CACHE_HOME=tmp_path
    ).items():
        monkeypatch.setenv(name, str(value))
    return wheels


def write_wheel(folder):
    info = "mmdet-2.28.2.dist-info"
    with zipfile.ZipFile(folder / "mmdet-2.28.2-py3-none-any.whl", "w") as wheel:
        for name, data in read_tree(UPSTREAM / "mmdet").items():
            wheel.writestr(f"mmdet/{name}", data)
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: mmdet\nVersion: 2.28.2\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/LICENSE", "The wheel's licence.\n")


def modules(project):
    return {name for name in read_tree(project / "mmdet2") if "__init__" not in name}


def test_only_reached_modules_are_copied_and_ported(tmp_path):
    write_tree(tmp_path, PROJECT)
    upgrade(tmp_path, "--upstream", UPSTREAM)
    assert modules(tmp_path) == {
        *("LICENSE", "models/builder.py", "models/heads.py"),
        *("core/boxes/areas.py", "core/boxes/coders.py"),
    }
    carried = {name: data.decode() for name, data in read_tree(tmp_path / "mmdet2").items()}
    assert carried["models/heads.py"].startswith(
        "# A licence header.\nfrom mmdet2.core import area"
    )
    assert "from mmdet_compat.registry import Registry" in carried["models/builder.py"]
    assert "FCOSHead" not in carried["models/__init__.py"]
    assert "import Coder" in carried["core/boxes/__init__.py"]


def test_a_later_run_adds_what_a_new_config_needs_and_keeps_edits(tmp_path):
    write_tree(tmp_path, PROJECT)
    upgrade(tmp_path, "--upstream", UPSTREAM)
    edited = tmp_path / "mmdet2/core/boxes/areas.py"
    edited.write_text("def area(box):\n    return 1\n")
    write_tree(tmp_path, {"configs/neck.py": CONFIG.format("neck=dict(type='FPN'), ", "ThinHead")})
    upgrade(tmp_path, "--upstream", UPSTREAM)
    assert {"models/necks.py", "models/heads.py"} <= modules(tmp_path)
    assert "import RetinaHead" in (tmp_path / "mmdet2/models/__init__.py").read_text()
    assert "DetectorAdapter" in (tmp_path / "configs/neck.py").read_text()
    assert edited.read_text().endswith("return 1\n")


def test_added_packages_go_where_imports_start(tmp_path):
    write_tree(tmp_path, {f"detection/{path}": text for path, text in PROJECT.items()})
    upgrade(tmp_path, "--upstream", UPSTREAM)
    assert (tmp_path / "detection/mmdet2").is_dir()
    assert (tmp_path / "detection/mmdet_compat").is_dir()


def test_a_failed_download_changes_nothing(tmp_path, offline):
    project = write_tree(tmp_path / "project", PROJECT)
    before = read_tree(project, skip=())
    result = migrate("upgrade", project, "--yes")
    assert result.exit_code == 3
    assert result.stderr.index("Downloading mmdet 2.28.2") < result.stderr.index("--upstream DIR")
    assert read_tree(project, skip=()) == before


def test_the_wheel_is_downloaded_once(tmp_path, offline):
    project = write_tree(tmp_path / "project", PROJECT)
    write_wheel(offline)
    assert "Downloading" in migrate("upgrade", project, "--dry-run").stderr
    next(offline.iterdir()).unlink()
    assert "Downloading" not in migrate("upgrade", project, "--yes").stderr
    assert (project / "mmdet2/LICENSE").read_text() == "The wheel's licence.\n"


def test_a_folder_without_mmdet_2_is_refused(tmp_path):
    project = write_tree(tmp_path / "project", PROJECT)
    result = migrate("upgrade", project, "--yes", "--upstream", tmp_path)
    assert (result.exit_code, "holds no mmdet 2.x" in result.stderr) == (3, True)


@pytest.mark.parametrize(
    ("stated", "head", "neck", "wanted"),
    [
        ("MMDetection >= v2.17.0", "ThinHead", "FPN", "2.17.0"),
        ("MMDetection >= v2.17.0", "ThinHead", "DyHead", "2.22.0"),
        ("", "ThinHead", "FPN", "2.28.2"),
        ("", "TOODHead", "FPN", "2.19.1"),
    ],
)
def test_the_release_is_the_stated_one_or_one_that_fits(
    tmp_path, offline, stated, head, neck, wanted
):
    config = CONFIG.format(f"neck=dict(type='{neck}'), ", head)
    files = {"head.py": HEAD.format(head), "configs/a.py": config, "README.md": stated}
    result = migrate("upgrade", write_tree(tmp_path / "project", files), "--dry-run")
    assert f"Downloading mmdet {wanted} " in result.stderr


def test_without_carrying_the_override_is_a_finding(tmp_path):
    report = upgrade(write_tree(tmp_path, PROJECT), "--skip", "carry-mmdet2")
    uncalled = ("thin/head.py", "mmdet 3.3's RetinaHead never calls ThinHead.get_bboxes")
    assert uncalled in findings(report, "manual")


def test_a_base_in_an_absent_checkout_is_brought_in_and_migrated(tmp_path):
    config = """
        checkout = '../third/mmdetection/configs'
        _base_ = [f'{checkout}/retinanet/small.py']
        optimizer = dict(type='SGD', lr=0.1)
        """
    report = upgrade(write_tree(tmp_path, {"configs/a.py": config}), "--upstream", UPSTREAM)
    text = (tmp_path / "configs/a.py").read_text()
    assert text.startswith("_base_ = ['mmdet/retinanet/small.py']\n")
    assert "optim_wrapper" in text
    assert "env_cfg" in (tmp_path / "configs/mmdet/_base_/runtime.py").read_text()
    assert findings(report, "manual") == []


def test_a_fork_of_mmrotate_gets_mmdet_inside_its_package(tmp_path):
    files = {f"mmrotate/{name}__init__.py": "" for name in ("", "models/")}
    files["mmrotate/models/head.py"] = HEAD.format("TurnedHead")
    report = upgrade(write_tree(tmp_path, files), "--upstream", UPSTREAM)
    assert report["outcome"].startswith("Fork with mmdet carried")
    assert (
        "from mmrotate.mmdet2.models import" in (tmp_path / "mmrotate/models/head.py").read_text()
    )
    builder = (tmp_path / "mmrotate/mmdet2/models/builder.py").read_text()
    assert "from mmrotate.compat.registry import Registry" in builder
    assert upgrade(tmp_path)["files"] == []


def test_files_meant_to_be_copied_into_mmdet_become_a_plugin(tmp_path):
    head = "from ..builder import HEADS\nfrom ..heads import RetinaHead\n\n\n" + dedent(
        HEAD[HEAD.index("    @") :].format("ThinHead")
    )
    files = {
        "mmdet/models/dense_heads/thin.py": head,
        "mmdet/models/dense_heads/__init__.py": "from .fcos_head import FCOSHead\n"
        "from .thin import ThinHead\n\n__all__ = ['FCOSHead', 'ThinHead']\n",
        "configs/thin.py": CONFIG.format("", "ThinHead"),
    }
    at_once, in_two = (write_tree(tmp_path / name, files) for name in ("one", "two"))
    report = upgrade(at_once, "--upstream", UPSTREAM)
    assert report["outcome"].startswith("Model on 2.x code")
    assert findings(report, "manual") == []
    moved = {path: data.decode() for path, data in read_tree(at_once / "mmdet_plugin").items()}
    assert moved["models/dense_heads/thin.py"].startswith("from mmdet2.models.builder import")
    assert moved["models/dense_heads/__init__.py"].endswith("__all__ = ['ThinHead']\n")
    assert "mmdet_plugin.models.dense_heads.thin" in (at_once / "configs/thin.py").read_text()
    for target in "23":
        upgrade(in_two, "--to", target, "--upstream", UPSTREAM)
    assert read_tree(in_two) == read_tree(at_once)
