"""Everyday hooks, a validation workflow and resuming move the weights as they did on mmdet 2.28."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest

from tests.helpers.plugins import findings
from tests.helpers.projects import FIXTURES, upgrade, write_tree

pytestmark = pytest.mark.xdist_group("plugin-hooks")

HOOKS = """
    from mmcv.runner import HOOKS, Hook


    @HOOKS.register_module()
    class Thaw(Hook):
        def before_train_epoch(self, runner):
            if runner.epoch >= 1:
                runner.model.module.backbone.requires_grad_(True)


    @HOOKS.register_module()
    class Plateau(Hook):
        best = -1

        def after_train_epoch(self, runner):
            score = runner.log_buffer.output.get('bbox_mAP', 0)
            if score <= self.best + 1 and runner.epoch > 0:
                for group in runner.optimizer.param_groups:
                    group['lr'] *= 0.1
            self.best = max(self.best, score)


    @HOOKS.register_module()
    class SecondStep(Hook):
        def after_train_iter(self, runner):
            bias = runner.model.module.bbox_head.retina_reg.bias
            bias.data -= 0.01 * bias.grad
    """
READER = """
    import glob

    print(glob.glob('runs/*.log.json'), 'runs/latest.pth')
    """
BASE = """
    _base_ = './parts.py'
    custom_imports = dict(imports=['monitor.hooks'])
    runner = dict(max_epochs=3)
    """
FROZEN = """
    model = dict(backbone=dict(frozen_stages=1))
    optimizer = dict(paramwise_cfg=dict(custom_keys=dict(neck=dict(lr_mult=2))))
    """
CONFIGS = {
    "thaw": FROZEN + "custom_hooks = [dict(type='Thaw')]\n",
    "plateau": "lr_config = None\ncustom_hooks = [dict(type='Plateau', priority=80)]\n",
    "gradients": "custom_hooks = [dict(type='SecondStep')]\nlog_config = dict(interval=2)\n",
    "average": "custom_hooks = [dict(type='EMAHook', momentum=0.5, warm_up=5, priority=49)]\n",
    "workflow": FROZEN
    + """workflow = [('train', 2), ('val', 1)]
    lr_config = dict(step=[2], warmup='linear', warmup_iters=3, warmup_ratio=0.1)
    """,
}


def trained(runtime, project, *names):
    output = runtime.run(FIXTURES / "plugins/train_hooked.py", *names, cwd=project).stdout
    losses = re.findall(r"Epoch\(val\) \[(\d)\].* loss(?:_val)?: ([\d.]+)", output)
    moved = json.loads((project / "runs.json").read_text())
    return SimpleNamespace(moved=moved, val_losses=[tuple(map(float, one)) for one in losses])


@pytest.fixture(scope="module")
def runs(tmp_path_factory, v2, v3):
    project = tmp_path_factory.mktemp("hooks") / "project"
    shutil.copytree(FIXTURES / "cases/loss-history-hook/project", project)
    write_tree(project, {"monitor/hooks.py": HOOKS, "configs/short.py": BASE, "plot.py": READER})
    for name, text in CONFIGS.items():
        lines = ["_base_ = './short.py'", *map(str.strip, text.splitlines())]
        write_tree(project, {f"configs/{name}.py": "\n".join(lines) + "\n"})
    old = trained(v2, project, *CONFIGS)
    assert findings(upgrade(project), "manual") == []
    return SimpleNamespace(
        project=project, old=old, new=trained(v3, project, *CONFIGS, "workflow+")
    )


@pytest.mark.parametrize("name", [*CONFIGS, "workflow+"])
def test_each_weight_moves_as_far_as_before(runs, name):
    old = runs.old.moved[name.rstrip("+")]
    assert runs.new.moved[name] == pytest.approx(old, rel=2e-3, abs=1e-6)
    assert (old["backbone.conv1.weight"] > 0) == ("workflow" not in name)


def test_validation_losses_are_logged_at_the_same_epochs(runs):
    assert [epoch for epoch, _ in runs.old.val_losses] == [2, 3]
    assert runs.new.val_losses == [pytest.approx(one, abs=2e-4) for one in runs.old.val_losses * 2]


def test_the_link_and_the_json_log_are_written_as_before(runs):
    def rows(side):
        (path,) = (runs.project / side / "gradients").glob("*.log.json")
        keys = ("mode", "epoch", "iter", "lr", "loss_cls", "loss", "bbox_mAP")
        lines = map(json.loads, path.read_text().splitlines()[1:])
        return [{key: line[key] for key in keys if key in line} for line in lines]

    assert (runs.project / "new/gradients/latest.pth").resolve().name == "epoch_3.pth"
    assert len(rows("old")) == 6
    assert rows("new") == [pytest.approx(row, abs=1e-3) for row in rows("old")]
