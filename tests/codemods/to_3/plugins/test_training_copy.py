"""A copy of mmdet's train_detector goes only if it is upstream's, apex aside."""

import pytest

from tests.helpers.projects import FIXTURES, upgrade, write_tree

OPTIMIZER = "    optimizer = build_optimizer(model, cfg.optimizer)\n"
WRAPPING = "    # put model on gpus\n"
APEX = f"""{OPTIMIZER}
    if cfg.get('half'):
        model, optimizer = amp.initialize(model, optimizer)
{WRAPPING}"""
WITH_APEX = {
    OPTIMIZER: "",
    WRAPPING: APEX,
    "import torch\n": "import torch\nfrom apex import amp\n",
}
OWN_LOADER = {"build_dataloader, ": "", "import torch\n": "from loading import build_dataloader\n"}


@pytest.mark.parametrize(
    ("edits", "is_replaced"),
    [
        ({"data_loaders": "loaders"}, True),
        (WITH_APEX, True),
        ({OPTIMIZER: "", WRAPPING: APEX.replace("amp.", "apex.amp.")}, True),
        ({**WITH_APEX, "'half'):\n": "'half'):\n        cfg.seed = 0\n"}, False),
        ({"broadcast_buffers=False": "broadcast_buffers=True"}, False),
        (OWN_LOADER, False),
    ],
)
def test_only_a_true_copy_is_replaced(tmp_path, v2, edits, is_replaced):
    text = (v2.site_packages / "mmdet/apis/train.py").read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    files = {
        "own/training.py": text,
        "loading.py": "def build_dataloader(dataset): pass\n",
        "train.py": "from own.training import train_detector\n\ntrain_detector(model, data, cfg)\n",
    }
    report = upgrade(write_tree(tmp_path, files), "--upstream", FIXTURES / "plugins" / "upstream")
    assert ("def train_detector" not in (tmp_path / "own/training.py").read_text()) == is_replaced
    assert ("mmdet_compat.training" in (tmp_path / "train.py").read_text()) == is_replaced
    assert report["outcome"].startswith("Native" if is_replaced else "Whole project")
