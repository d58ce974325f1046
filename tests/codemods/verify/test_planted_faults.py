"""Quiet faults, each planted in a right migration: verify must catch it and point near it.

The old project is measured once, and one start of the new interpreter serves every fault.
"""

import shutil
from dataclasses import dataclass

import pytest

from codemods.verify.measure import Bench, Job, Measured
from codemods.verify.tree import Tree
from migrate.interpreter import Interpreter
from migrate.verify.checks import Request
from tests.helpers.projects import FIXTURES
from tests.helpers.verifying import alarms, side, verdicts

pytestmark = [pytest.mark.runtime, pytest.mark.xdist_group("planted-faults")]

CONFIG = "configs/gears.py"
FILES = (CONFIG, "configs/detector.py", "gears/__init__.py")
NEAR = 4
NUMBERS = {"losses", "detections"}
WEIGH = "    def weigh(self, losses):\n"


@dataclass(frozen=True)
class Fault:
    right: str
    wrong: str
    caught_by: set
    """Exactly the checks that must object."""
    points: str
    """The check whose leads must include the edited place."""
    says: str = ""


def fault(right, wrong, points, says="", also=()):
    return Fault(right, wrong, {points, *also}, points, says)


def with_method(method):
    return WEIGH, f"{method}\n\n{WEIGH}"


def with_hook(statement):
    """Spoil each checkpoint as it is read."""
    method = (
        "    def init_weights(self):\n"
        "        super().init_weights()\n"
        "        def spoil(hook, runner, checkpoint):\n"
        f"            if 'optimizer' in checkpoint: {statement}\n"
        "        mmengine.hooks.IterTimerHook.after_load_checkpoint = spoil"
    )
    return with_method(method)


FAULTS = {
    "swapped channels": fault(
        "bgr_to_rgb=True", "bgr_to_rgb=False", "test input", "swapped", {"training input", *NUMBERS}
    ),
    "another mean": fault(
        "[120, 100, 80]", "[120, 104, 80]", "training input", "pixel", {"test input", *NUMBERS}
    ),
    "another pad size": fault(
        "pad_size_divisor=32", "pad_size_divisor=64", "training input", "padded size",
        {"test input", *NUMBERS},
    ),
    "lost flip": fault("    dict(type='RandomFlip', prob=0.5),\n", "", "training input", "flips"),
    "rarer flip": fault("prob=0.5", "prob=0.25", "training input", "flips"),
    "ratio not kept": fault(
        "(160, 100), keep_ratio=True", "(160, 100)", "test input", "resized", {"detections"}
    ),
    "lost filter": fault("filter_empty_gt=True", "filter_empty_gt=False", "settings", "images"),
    "moved milestone": fault("[8, 11]", "[8, 10]", "learning rate", "epoch 11"),
    "shorter warm-up": fault("end=501", "end=401", "learning rate", "epoch 1)"),
    "another momentum": fault("momentum=0.9", "momentum=0.95", "optimizer", "momentum"),
    "another multiplier": fault("lr_mult=0.1", "lr_mult=0.2", "optimizer", "lr of"),
    "lost clipping": fault(",\n    clip_grad=dict(max_norm=1))", ")", "gradients"),
    "another loss weight": fault("loss_weight=2.0", "loss_weight=1.0", "losses"),
    "default NMS offset": fault(", offset=1", "", "operators", "nms", {"detections"}),
    "lost pretrained weights": fault(
        "init_cfg=dict(type='Pretrained', checkpoint='torchvision://resnet18')",
        "init_cfg=None",
        "pretrained weights",
    ),
    "pretrained weights overwritten": fault(
        *with_method(
            "    def init_weights(self):\n"
            "        super().init_weights()\n"
            "        self.backbone.conv1.reset_parameters()"
        ),
        "pretrained weights",
        "backbone.conv1.weight",
    ),
    "override never called": fault(
        "def loss(", "def forward_train(", "overrides", "forward_train", {"losses"}
    ),
    "prefixed checkpoint": fault(
        "default_scope = 'mmdet'",
        "default_scope = 'mmdet'\nload_from = 'prefixed.pth'",
        "pretrained weights",
        "prefixed.pth",
    ),
    "crash in one probe": fault(
        *with_method("    def rescale(self):\n        import os; os.abort()"),
        "detections",
        "crashed",
    ),
    "writes into the project": fault(
        *with_method("    def rescale(self):\n        open('data/cache', 'w')"),
        "detections",
        "does not let the project write",
    ),
    "another metric threshold": fault(
        "metric='bbox')", "metric='bbox', iou_thrs=[0.5, 0.6])", "metrics", "bbox_mAP"
    ),
    "lost validation": fault(
        "val_cfg = dict(type='ValLoop')",
        "val_cfg = None\nval_dataloader = val_evaluator = None",
        "metrics",
        "does not run",
    ),
    "resumed without momentum": fault(
        *with_hook("checkpoint['optimizer']['state'].clear()"),
        "resuming",
        "other optimizer state: momentum_buffer of",
    ),
    "resumed at another rate": fault(
        *with_hook("del checkpoint['param_schedulers']"), "resuming", "its rate and momentum are"
    ),
    "host tensor indexed from the device": fault(
        *with_method(
            "    def predict(self, *args):\n"
            "        scores = self.neck.lateral_convs[0].conv.bias\n"
            "        scores[torch.arange(4)] * torch.ones(4).to(scores) * torch.ones(())\n"
            "        torch.arange(16)[scores > 0]\n"
            "        return super().predict(*args)"
        ),
        "devices",
        "refuse 1 line",
    ),
    "host tensor in a loss": fault(
        "self.rpn_weight * one", "torch.full([1], self.rpn_weight) * one[None]", "devices", "mul"
    ),
    "unused parameter": fault(
        "        losses['loss_rpn_cls'] = [",
        "        if not losses['loss_bbox'].item():\n"
        "            losses['loss_bbox'] = losses['loss_bbox'].detach()\n"
        "        losses['loss_rpn_cls'] = [",
        "two processes",
        "on a rank without boxes (roi_head.bbox_head.fc_reg.weight",
        {"settings"},
    ),
    "unequal loss keys": fault(
        "        return losses\n",
        "        return {k: v for k, v in losses.items() if k != 'loss_bbox' or v.item()}\n",
        "two processes",
        "only one has loss_bbox",
    ),
}  # fmt: skip
NEW_ONLY = {"two processes": ("ranks",), "resuming": ("resuming",), "devices": ("devices",)}
NO_LINE = [
    "lost validation",
    *(k for k, v in FAULTS.items() if v.points in ("two processes", "resuming")),
]
AFTER_PREDICTING = """
    def add_pred_to_datasample(self, *args):
        self.rescale()
"""
PREFIXED = """
import torch
state = torch.load({source!r})['state_dict']
torch.save(dict(state_dict={{'detector.' + k: v for k, v in state.items()}}), 'prefixed.pth')
"""


def plant(root, name):
    """Write the project's files again under the fault's name. Returns the config and the place."""
    one, tag, place = FAULTS[name], f"fault{list(FAULTS).index(name)}", None
    for path in FILES:
        text = (root / path).read_text()
        copy = path.replace("configs", f"configs/{tag}").replace("gears/", f"{tag}/")
        if one.right in text:
            assert not place and text.count(one.right) == 1
            place = copy, text[: text.index(one.right)].count("\n") + 1
        text = text.replace(one.right, one.wrong).replace("['gears']", f"['{tag}']")
        if name == "unused parameter":  # harmless unless a batch can be without boxes
            text = text.replace("filter_empty_gt=True", "filter_empty_gt=False")
        (root / copy).parent.mkdir(exist_ok=True)
        (root / copy).write_text(text + (AFTER_PREDICTING if "def rescale" in text else ""))
    assert place
    return f"configs/{tag}/gears.py", place


@pytest.fixture(scope="module")
def outcomes(v2, v3, tmp_path_factory):
    """For each fault: its place, and the verdicts by check."""
    scratch, root = tmp_path_factory.mktemp("scratch"), tmp_path_factory.mktemp("project") / "new"
    shutil.copytree(FIXTURES / "verify/new", root)
    (root / "data").mkdir()
    planted = {name: plant(root, name) for name in FAULTS}
    bench = Bench(root, scratch, Request(root, Interpreter(v3.python)))

    old = bench.measure(side(v2, FIXTURES / "verify/old", scratch, True), [Job(CONFIG)])
    baseline = old.configs[CONFIG]
    v3.run("-c", PREFIXED.format(source=str(baseline.shared / "weights.pth")), cwd=root)
    jobs = [
        Job(config, baseline, NEW_ONLY.get(FAULTS[name].points, ()))
        for name, (config, _) in planted.items()
    ]
    new, tree = bench.measure(side(v3, root, scratch, False), jobs), Tree(root)
    assert not list((root / "data").iterdir())
    old = Measured(old.project, {job.config: baseline for job in jobs}, old.side)
    return {
        name: (place, verdicts(tree, config, old, new)) for name, (config, place) in planted.items()
    }


@pytest.mark.parametrize("name", FAULTS)
def test_the_fault_is_caught_and_nothing_else_is_blamed(outcomes, name):
    one, (_, found) = FAULTS[name], outcomes[name]
    assert set(alarms(found)) == one.caught_by, (alarms(found), found[one.points])
    assert one.says in str(found[one.points])


@pytest.mark.parametrize("name", [name for name in FAULTS if name not in NO_LINE])
def test_a_lead_is_near_the_fault(outcomes, name):
    (path, line), found = outcomes[name]
    leads = found[FAULTS[name].points].leads
    places = [lead.place.partition(":") for lead in leads if lead.place]
    assert any(p == path and n and abs(int(n) - line) <= NEAR for p, _, n in places), leads


def test_the_leads_name_the_cause(outcomes):
    def leads(name, check):
        return " ".join(lead.what for lead in outcomes[name][1][check].leads)

    assert "keys start with `detector.`" in leads("prefixed checkpoint", "pretrained weights")
    assert "find_unused_parameters must be True" in leads("unused parameter", "two processes")
    assert "offset is gone, and was 1" in leads("default NMS offset", "detections")
    assert "bgr_to_rgb, as the input differs" in leads("swapped channels", "losses")
    assert "forward_train is never called" in leads("override never called", "losses")
    assert "val_cfg" in leads("lost validation", "metrics")
