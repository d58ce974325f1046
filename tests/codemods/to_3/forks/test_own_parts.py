"""A fork's optimizer hook gives way to `optim_wrapper` only where that does the same."""

import pytest

from tests.helpers.projects import copy_sample, upgrade, write_tree

HOOK = '''
from mmcv.runner import HOOKS, OptimizerHook


@HOOKS.register_module()
class Updater(OptimizerHook):
    def __init__(self, grad_clip=None, update_interval=1):
        """Stores its arguments."""
        self.grad_clip = grad_clip
        self.update_interval = update_interval

    def after_train_iter(self, trainer):
        optimizer = trainer.optimizer
        share = trainer.outputs["loss"] / self.update_interval
        share.backward()
        if self.every_n_iters(trainer, self.update_interval):
            if self.grad_clip is not None:
                self.clip_grads(trainer.model.parameters())
            optimizer.step()
            optimizer.zero_grad()
'''
EDITS = {
    "TwoSteps": ("optimizer.step()", "optimizer.step(); optimizer.step()"),
    "NeverCleared": ("optimizer.zero_grad()", "pass"),
    "NotDivided": (" / self.update_interval", ""),
    "OtherLoss": ('["loss"]', '["main_loss"]'),
    "ClipsOnePart": ("model.parameters()", "model.module.neck.parameters()"),
    "OtherDefault": ("update_interval=1", "update_interval=4"),
    "FixedClip": ("self.grad_clip = grad_clip", "self.grad_clip = dict(max_norm=1)"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = copy_sample("glimpse", tmp_path_factory.mktemp("parts"))
    for name, edit in {"Plain": ("", ""), **EDITS}.items():
        config = f"_base_ = './glimpse_3e.py'\noptimizer_config = dict(type='{name}')\n"
        hook = HOOK.replace(*edit).replace("Updater", name)
        write_tree(project, {f"mmdet/core/{name}.py": hook, f"configs/{name}.py": config})
    write_tree(project, {"mmdet/core/Namesake.py": "class Plain:\n    pass\n"})
    helper = "def period(conf):\n    return conf.get('evaluation', {}).get('interval', 1)\n"
    script = "import mmcv\nfrom mmdet.every import period\n\nperiod(mmcv.Config.fromfile('a.py'))\n"
    upgrade(write_tree(project, {"mmdet/every.py": helper, "tools/period.py": script}))
    return project


def test_a_plain_hook_gives_way(project):
    assert "Plain" not in (project / "configs/Plain.py").read_text()


@pytest.mark.parametrize("name", EDITS)
def test_any_other_hook_stays(project, name):
    text = (project / f"configs/{name}.py").read_text()
    assert "default_hooks" in text
    assert f"type='{name}'" in text


def test_a_helper_reads_the_moved_key_under_any_parameter_name(project):
    assert "conf.train_cfg.get('val_interval', 1)" in (project / "mmdet/every.py").read_text()
