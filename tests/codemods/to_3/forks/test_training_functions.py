"""Shapes that forks give their training code, through all the fork codemods for code."""

from textwrap import dedent

import pytest

from codemods.catalog import FORK_CODE
from migrate.api import Codemod, Example, Safety, check_example, run_codemods


class ForkCode(Codemod):
    id = "fork-code"
    version = "3.0"

    def run(self, context):
        run_codemods([one() for one in FORK_CODE.codemods], context)


def in_function(body, imports=""):
    lines = dedent(body).strip("\n").splitlines()
    header = f"from mmdet.compat.settings import {imports}\n\n\n" if imports else ""
    return header + "def train(cfg):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("before", "after", "imports"),
    [
        ("cfg['data']['val']['pipeline'] = []", "cfg.val_dataloader.dataset['pipeline'] = []", ""),
        ("return 'val' in cfg.data", "return 'dataset' in cfg.get('val_dataloader', {})", ""),
        ("return cfg.data.get('mix', 0)", "return cfg.train_dataloader.get('mix', 0)", ""),
        ("cfg.data.test.pop('samples_per_gpu', 0)\nreturn 1", "return 1", ""),
        ("return cfg.runner.max_epochs", "return cfg.train_cfg.max_epochs", ""),
        ("cfg.optimizer.update(lr=1)", "cfg.optim_wrapper.optimizer.update(lr=1)", ""),
        ("return cfg.evaluation.metric", "return cfg.val_evaluator.metric", ""),
        ("return cfg.resume_from is None", "return not cfg.resume", ""),
        ("return 'fp16' in cfg", "return (amp_options(cfg) is not None)", "amp_options"),
        ("return cfg.workflow[0]", "return phases(cfg)[0]", "phases"),
        (
            "return cfg.optimizer.copy()",
            "return optimizer_options(cfg).copy()",
            "optimizer_options",
        ),
        (
            "return cfg.data.get('val_dataloader', {})",
            "return loader_options(cfg.val_dataloader)",
            "loader_options",
        ),
        (
            "build_detector(cfg.model, cfg.get('train_cfg'), cfg.get('test_cfg'))",
            "build_detector(cfg.model)",
            "",
        ),
        (
            """
            half = cfg.get('fp16', None)
            if half is None and cfg.get('device') == 'npu':
                half = dict(loss_scale='dynamic')
            if half:
                hook = Fp16OptimizerHook(**cfg.optimizer_config, **half)
            else:
                hook = cfg.optimizer_config
            runner.register_training_hooks(
                cfg.lr_config, hook, custom_hooks_config=cfg.get('custom_hooks'))
            """,
            "runner.register_custom_hooks(cfg.get('custom_hooks'))",
            "",
        ),
        (
            """
            runner.register_lr_hook(cfg.lr_config)
            runner.register_optimizer_hook(cfg.optimizer_config)
            runner.register_logger_hooks(cfg.log_config)
            runner.register_hook(Mine())
            """,
            "runner.register_hook(Mine())",
            "",
        ),
        (
            """
            if cfg.get('fp16'):
                print('half precision')
                hook = Fp16OptimizerHook(**cfg.optimizer_config)
            else:
                hook = cfg.optimizer_config
            runner.register_training_hooks(cfg.lr_config, hook)
            """,
            """
            if amp_options(cfg):
                print('half precision')
            runner.register_custom_hooks(cfg.get('custom_hooks'))
            """,
            "amp_options",
        ),
    ],
)
def test_becomes(before, after, imports):
    check_example(ForkCode(), Example(in_function(before), in_function(after, imports)))


@pytest.mark.parametrize(
    "body",
    [
        "return cfg.train_cfg.max_epochs, cfg.model.test_cfg",
        "return self.optimizer, args.resume_from, self.data.test",
        "return Head(train_cfg=cfg.train_cfg)",
    ],
)
def test_is_left_alone(body):
    check_example(ForkCode(), Example(in_function(body)))


@pytest.mark.parametrize(
    "body",
    ["cfg.log_config.hooks.append(Mine())", "cfg.fp16 = dict(loss_scale=512.0)", "del cfg.runner"],
)
def test_what_cannot_follow_is_a_finding(body):
    check_example(ForkCode(), Example(in_function(body), findings=(Safety.MANUAL,)))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "from mmcv import runner\n\nrunner.get_dist_info()\n",
            "from mmengine.dist import get_dist_info\n\nget_dist_info()\n",
        ),
        (
            "import mmcv.runner\n\nmmcv.runner.master_only(mmcv.imread)\n",
            "import mmcv\nfrom mmengine.dist import master_only\n\nmaster_only(mmcv.imread)\n",
        ),
        (
            "try:\n    from mmcv.cnn import CONV_LAYERS\nexcept ImportError:\n    pass\n",
            "try:\n    from mmengine.registry import MODELS as CONV_LAYERS\n"
            "except ImportError:\n    pass\n",
        ),
        (
            "from mmcv.cnn import *\n\nxavier_init(Scale())\n",
            "from mmcv.cnn import *\nfrom mmengine.model import xavier_init\n\n"
            "xavier_init(Scale())\n",
        ),
    ],
)
def test_ways_of_importing_mmcv(before, after):
    check_example(ForkCode(), Example(before, after))
