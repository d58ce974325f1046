"""Every policy gives the same rates and momenta under the real 2.x and 3.x runners."""

import json

import pytest

from tests.helpers.projects import FIXTURES, upgrade, write_tree

BASE = """
optimizer = dict(
    type='SGD', lr=0.1, momentum=0.9,
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))))
lr_config = dict(policy='step', warmup='linear', warmup_iters=50, warmup_ratio=0.01, step=[1, 4])
runner = dict(type='EpochBasedRunner', max_epochs=5)
"""
BY_ITERATION = "runner = dict(_delete_=True, type='IterBasedRunner', max_iters=90)\n"
EXACT = 1e-6
#: Epochs are only turned into iterations at run time, so such a ramp can be one iteration off.
ONE_STEP = 0.03


def policy(arguments, key="lr_config"):
    return f"{key} = dict({'_delete_=True, ' * (key == 'lr_config')}{arguments})\n"


#: Each child, and the gap that is allowed as a share of the highest rate.
CHILDREN = {
    "other_steps": ("lr_config = dict(step=2, gamma=0.5, warmup='constant')\n", EXACT),
    "exp_warmup": ("lr_config = dict(warmup='exp')\n", EXACT),
    "warmup_epochs": ("lr_config = dict(warmup_by_epoch=True, warmup_iters=1)\n", ONE_STEP),
    "step_iterations": (BY_ITERATION + "lr_config = dict(step=[30, 70])\n", EXACT),
    "fixed": (policy("policy='fixed'"), EXACT),
    "exp": (policy("policy='exp', gamma=0.99, by_epoch=False"), EXACT),
    "poly": (policy("policy='poly', power=0.9, min_lr=0.001"), EXACT),
    "poly_smooth": (policy("policy='poly', power=2, by_epoch=False"), ONE_STEP),
    "cosine": (policy("policy='CosineAnnealing', min_lr_ratio=0.1, by_epoch=False"), EXACT),
    "cosine_iterations": (BY_ITERATION + policy("policy='CosineAnnealing', min_lr=0.002"), EXACT),
    "flat": (policy("policy='FlatCosineAnnealing', start_percent=0.5, min_lr=0"), EXACT),
    "linear": (policy("policy='LinearAnnealing', min_lr_ratio=0.2"), EXACT),
    "restarts": (
        policy(
            "policy='CosineRestart', periods=[2, 3], restart_weights=[1, 0.5], min_lr_ratio=0.1"
        ),
        EXACT,
    ),
    "cyclic": (
        policy("policy='cyclic', cyclic_times=2, gamma=0.5")
        + policy("policy='cyclic', cyclic_times=2", "momentum_config"),
        EXACT,
    ),
    "one_cycle": (
        "optimizer = dict(_delete_=True, type='AdamW', lr=0.1)\n"
        + policy("policy='OneCycle', max_lr=0.5")
        + policy("policy='OneCycle'", "momentum_config"),
        0.005,
    ),
    "momentum_steps": (policy("policy='step', step=[2]", "momentum_config"), EXACT),
    "momentum_cosine": (
        policy("policy='CosineAnnealing', min_momentum_ratio=0.5", "momentum_config"),
        EXACT,
    ),
    "yolox": (
        policy(
            "policy='YOLOX', warmup='exp', by_epoch=False, warmup_by_epoch=True, warmup_ratio=1, "
            "warmup_iters=1, num_last_epochs=1, min_lr_ratio=0.05"
        ),
        ONE_STEP,
    ),
}


@pytest.fixture(scope="module")
def records(v2, v3, tmp_path_factory):
    files = {
        f"configs/{name}.py": f"_base_ = 'base.py'\n{one[0]}" for name, one in CHILDREN.items()
    }
    root = write_tree(tmp_path_factory.mktemp("schedules"), {"configs/base.py": BASE, **files})
    v2.run(FIXTURES / "configs/rates.py", "old.json", *files, cwd=root)
    assert upgrade(root, "--from", "2.28")["findings"] == []
    v3.run(FIXTURES / "configs/rates.py", "new.json", *files, cwd=root)
    return [json.loads((root / name).read_text()) for name in ("old.json", "new.json")]


@pytest.mark.parametrize("name", CHILDREN)
def test_rates_and_momenta_are_kept(records, name):
    old, new = (record[f"{name}.py"] for record in records)
    assert isinstance(old, list), old
    assert isinstance(new, list), new
    for before, after in zip(zip(*old, strict=True), zip(*new, strict=True), strict=True):
        assert after == pytest.approx(before, abs=CHILDREN[name][1] * max(before))
