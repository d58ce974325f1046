import json

import pytest

from migrate.scan.root import locate
from migrate.workspace.files import list_files
from tests.helpers.projects import migrate, read_tree, upgrade, write_tree
from tests.helpers.small_fork import CODE, small_fork

FORK_2 = {"mmdet/models/dense_heads/__init__.py": ""}
CONFIG_2 = "model = dict(type='RPN')\ndata = dict(samples_per_gpu=2)\n"
CONFIG_1 = "model = dict(type='RPN', rpn_head=dict(type='RPNHead', anchor_scales=[8]))\n"
PLUGIN = {"net.py": "from mmdet.models.builder import BACKBONES\n", "configs/a.py": CONFIG_2}


def detected(path, *options):
    arguments = ("upgrade", path, "--to", "2", "--only", "local-rank", "--format", "json")
    return json.loads(migrate(*arguments, *options).stdout)["project"]


@pytest.mark.parametrize(
    ("files", "version", "evidence"),
    [
        ({"setup.py": "MAJOR = 1\nMINOR = 2\n"}, "1.2", "setup.py:1"),
        ({"mmdet/version.py": "__version__ = '2.6.0'\n", **FORK_2}, "2.6.0", "version.py:1"),
        # A fork that renumbered itself is known by its layout.
        ({"mmdet/version.py": "__version__ = '0.1.0'\n", **FORK_2}, "2.0", "dense_heads"),
    ],
)
def test_a_forks_version(tmp_path, files, version, evidence):
    project = detected(small_fork(tmp_path, files))
    assert (project["shape"], project["version"]) == ("fork", version)
    assert evidence in project["evidence"][0]


@pytest.mark.parametrize(
    ("files", "shape", "version"),
    [
        ({"configs/a.py": CONFIG_2}, "configs", "2.0"),
        ({"configs/a.py": CONFIG_2, "configs/b.py": CONFIG_1}, "configs", "1.0"),
        ({**PLUGIN, "requirements.txt": "mmdet==2.20.0\n"}, "plugin", "2.20.0"),
        ({**PLUGIN, "README.md": "Built on MMDetection v2.13.0.\n"}, "plugin", "2.13.0"),
        # What the files are counts for more than what the README says.
        ({**PLUGIN, "README.md": "First written for mmdetection 1.1.\n"}, "plugin", "2.0"),
    ],
)
def test_other_shapes(tmp_path, files, shape, version):
    project = detected(write_tree(tmp_path, files))
    assert (project["shape"], project["version"]) == (shape, version)


def test_from_overrides_detection(tmp_path):
    project = detected(small_fork(tmp_path), "--from", "0.6")
    assert project["version"] == "0.6"
    assert "--from" in project["evidence"][0]


def test_data_outputs_environments_and_links_are_not_entered(tmp_path):
    outside = write_tree(tmp_path / "outside", {"a.py": CODE})
    names = ["data/a.py", "work_dirs/a.py", "env/pyvenv.cfg", "env/a.py", "vendor/.git"]
    project = write_tree(tmp_path / "project", dict.fromkeys(names, CODE))
    write_tree(project, {"lib/__init__.py": "", "lib/data/loader.py": ""})
    (project / "linked").symlink_to(outside)
    (project / "b.py").symlink_to(outside / "a.py")
    (project / "loop").symlink_to(project)
    listing = list_files(project)
    assert listing.paths == ["lib/__init__.py", "lib/data/loader.py"]
    assert list(listing.not_entered) == ["b.py", "data", "env", "linked", "vendor", "work_dirs"]
    assert "work_dirs/a.py" in list_files(project, scope="work_dirs/a.py").paths


def test_a_folder_built_on_another_toolbox_is_left_alone(tmp_path):
    theirs = {"train.py": "import mmcv\nimport mmseg\n", "configs/a.py": CONFIG_2}
    write_tree(tmp_path / "detection", PLUGIN)
    before = read_tree(write_tree(tmp_path / "segmentation", theirs))
    report = upgrade(tmp_path)
    assert report["not_entered"] == {"segmentation": "built on mmseg"}
    assert "detection/configs/a.py" in [file["path"] for file in report["files"]]
    assert read_tree(tmp_path / "segmentation") == before
    result = migrate("upgrade", tmp_path / "segmentation")
    assert (result.exit_code, "built on mmseg" in result.stderr) == (2, True)


def test_a_tree_of_segmentation_configs_is_left_alone(tmp_path):
    segmentor = CONFIG_2.replace("RPN", "EncoderDecoder")
    write_tree(tmp_path, {**PLUGIN, "configs/seg/_base_/fcn.py": segmentor})
    assert list(upgrade(tmp_path)["not_entered"]) == ["configs/seg"]
    assert (tmp_path / "configs/seg/_base_/fcn.py").read_text() == segmentor


def test_a_path_inside_a_project_finds_its_root(tmp_path):
    fork = small_fork(tmp_path / "fork")
    assert locate(fork / "mmdet/models") == (fork, "mmdet/models")
    assert locate(fork / "configs/rpn.py") == (fork, "configs/rpn.py")
    # A `configs` folder that happens to lie above does not claim an unrelated folder.
    write_tree(tmp_path, {"configs/a.py": "", "mine/nets/a.py": ""})
    assert locate(tmp_path / "mine") == (tmp_path / "mine", "")
