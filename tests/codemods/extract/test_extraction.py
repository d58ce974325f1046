"""`migrate extract` without a runtime. What it writes is run in end_to_end/test_extract.py."""

import json

import pytest
import tomlkit

from codemods.extract.packaging import moved, package_name
from tests.helpers.projects import SAMPLES, copy_sample, migrate, read_tree, upgrade, write_tree

BACKBONE = """
    import torch.nn as nn
    import einops
    from ..builder import BACKBONES
    from ..utils import *
    from .widths import WIDTH as W


    @BACKBONES.register_module()
    class Stairs(nn.Module):
        \"\"\"Größe.\"\"\"

        def forward(self, x):
            from .widths import doubled
            return einops.repeat(halved(x), doubled(W))
    """
CONFIG = "_base_ = '_base_/data.py'\nmodel = dict(type='RetinaNet', backbone=dict(type='{}'))\n"
FORK = {
    "mmdet/__init__.py": "",
    "mmdet/version.py": "__version__ = '2.25.0'\n",
    "mmdet/models/__init__.py": "from .backbones import *\n",
    "mmdet/models/builder.py": "from mmcv.utils import Registry\n\nBACKBONES = Registry('b')\n",
    "mmdet/models/dense_heads/__init__.py": "",
    "mmdet/models/utils/__init__.py": "from .steps import halved\n",
    "mmdet/models/utils/steps.py": "def halved(x):\n    return x\n\n\ndef spare():\n    pass\n",
    "mmdet/models/backbones/__init__.py": "from .stairs import Stairs\n",
    "mmdet/models/backbones/widths.py": "WIDTH = 8\n\n\ndef doubled(x):\n    return 2 * x\n",
    "mmdet/models/backbones/stairs.py": BACKBONE,
    "configs/_base_/data.py": "data = dict(samples_per_gpu=2)\n",
    "configs/stairs.py": CONFIG.format("Stairs"),
    "configs/stock.py": CONFIG.format("ResNet"),
    "LICENSE.txt": "Ours.\n",
}


@pytest.fixture
def fork(tmp_path):
    return write_tree(tmp_path / "fork", FORK)


def extract(fork, *options):
    result = migrate("extract", fork, fork.with_name("My Work"), "--format", "json", *options)
    assert result.exit_code in (0, 1), result.output
    return json.loads(result.stdout), read_tree(fork.with_name("My Work"))


def test_own_definitions_come_along_with_what_they_need_however_it_is_imported(fork):
    before = read_tree(fork)
    report, files = extract(fork, "--yes")
    assert read_tree(fork) == before
    code = files["my_work/stairs.py"].decode()
    assert "from my_work.steps import halved" in code
    assert "from my_work.widths import doubled" in code
    assert "einops.repeat(halved(x), doubled(WIDTH))" in code
    assert "@MODELS.register_module()" in code
    assert b"spare" not in files["my_work/steps.py"]
    assert [one["name"] for one in report["differences"] if not one["place"]] == ["spare"]
    assert [path for path in sorted(files) if path.startswith("configs")] == [
        "configs/_base_/data.py",
        "configs/stairs.py",
    ]
    assert b"imports=['my_work']" in files["configs/stairs.py"]
    assert files["LICENSE.txt"] == b"Ours.\n"
    assert "einops" in tomlkit.parse(files["pyproject.toml"].decode())["project"]["dependencies"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    ],
    ids=["CRLF", "BOM", "coding line"],
)
def test_files_as_people_save_them(fork, saved):
    path = fork / "mmdet/models/backbones/stairs.py"
    path.write_bytes(saved(path.read_text()))
    code = compile(extract(fork, "--yes")[1]["my_work/stairs.py"], "stairs.py", "exec")
    assert any("Größe." in getattr(one, "co_consts", ()) for one in code.co_consts)


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
def test_only_yes_writes(fork, options):
    report, _ = extract(fork, *options)
    assert report["files"]
    assert [path.name for path in fork.parent.iterdir()] == ["fork"]


def test_a_fork_of_1x_keeps_its_data_code_behind_the_bridge(tmp_path):
    report, files = extract(copy_sample("twin-heads", tmp_path), "--yes")
    assert "box arithmetic" in report["outcome"]
    config = files["configs/twin_heads.py"].decode()
    assert all(name in config for name in ("ForkDetector", "ForkDataset", "ForkMetric"))
    assert (
        b"from my_work.models import build_detector" in files["my_work/compat/detector_adapter.py"]
    )
    assert b"from mmdet.registry" in files["my_work/compat/fork_bridge.py"]
    assert not [path for path in files if path.startswith(("tools", "mmdet/", "my_work/apis"))]


@pytest.mark.parametrize(
    ("source", "out", "options", "message"),
    [
        ("fork", "fork/out", (), "inside the fork"),
        ("fork", "fork", (), "not an empty folder"),
        ("fork", "no/out", (), "does not exist"),
        ("fork/configs", "out", (), "top folder of a fork"),
        (SAMPLES / "trays", "out", (), "top folder of a fork"),
        ("fork", "out", ("--config", "configs/_base_/data.py"), "no config with a model"),
        ("fork", "out", ("--config", "configs/none.py"), "not a file"),
        ("fork", "out", ("--dry-run", "--yes"), "exclude each other"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(fork, source, out, options, message):
    before = read_tree(fork.parent)
    result = migrate("extract", fork.parent / source, fork.parent / out, "--yes", *options)
    assert (result.exit_code, message in result.output) == (2, True), result.output
    assert read_tree(fork.parent) == before


def test_a_migrated_fork_is_refused(fork):
    upgrade(fork)
    result = migrate("extract", fork, fork.with_name("out"))
    assert (result.exit_code, "on mmdet 3 already" in result.output) == (2, True)


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("GFocal-V2", "gfocal_v2"),
        ("3d", "plugin_3d"),
        ("mmdet", "plugin_mmdet"),
        ("检测", "plugin"),
    ],
)
def test_the_package_gets_a_name_that_can_be_imported(tmp_path, folder, name):
    assert package_name(tmp_path / folder) == name


def test_a_moved_package_is_followed_in_every_form_of_import():
    code = b"import kit\nimport kit.a\nimport kit.b as c\nimport kitten\nfrom kit.a import d as e\n"
    files = moved(
        {"kit/a.py": code, "c.py": b"x = ['kit.a', 'kit/a', 'kitten']\n"},
        {"kit": "p.kit"},
        {"c.py"},
    )
    assert files == {
        "p/kit/a.py": b"import p.kit as kit\nimport p.kit.a, p.kit as kit\nimport p.kit.b as c\n"
        b"import kitten\nfrom p.kit.a import d as e\n",
        "c.py": b"x = ['p.kit.a', 'kit/a', 'kitten']\n",
    }
