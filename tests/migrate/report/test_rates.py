"""The curves on the review page are those of the real hooks and schedulers."""

import json

import pytest

from codemods.mmdet.learning_rates import rate_at
from migrate.planner import Options, make_plan
from migrate.report.curves import chart
from tests.helpers.projects import write_tree

POLICIES = [
    "policy='step', step=[1, 3], warmup='linear', warmup_iters=500, warmup_ratio=0.001",
    "policy='step', step=2, gamma=0.5, warmup='constant', warmup_iters=300",
    "policy='exp', gamma=0.9, warmup='exp', warmup_iters=200, warmup_ratio=0.01",
    "policy='poly', power=0.9, min_lr=0.001, by_epoch=False",
    "policy='CosineAnnealing', min_lr_ratio=0.05",
    "policy='CosineAnnealing', min_lr=0, by_epoch=False, warmup='linear', warmup_iters=1, "
    "warmup_by_epoch=True",
    "policy='FlatCosineAnnealing', min_lr=0.002, by_epoch=False",
]
STEPS = [0, 1, 150, 299, 300, 499, 500, 999, 1000, 2500, 3000, 3999]
REAL_HOOKS = """
import json, sys, types, torch
from mmcv.runner import BaseRunner
for schedule in json.loads(sys.argv[1]):
    hooks, optimizer = [], torch.optim.SGD([torch.zeros(1)], lr=schedule['rate'])
    runner = types.SimpleNamespace(
        optimizer=optimizer, max_epochs=4, max_iters=4000, data_loader=range(1000),
        register_hook=lambda hook, priority: hooks.append(hook))
    BaseRunner.register_lr_hook(runner, schedule['lr_config'])
    hooks[0].before_run(runner)
    rates = []
    for runner.iter in range(4000):
        runner.epoch = runner.iter // 1000
        if runner.iter % 1000 == 0:
            hooks[0].before_train_epoch(runner)
        hooks[0].before_train_iter(runner)
        rates.append(optimizer.param_groups[0]['lr'])
    print(json.dumps(rates))
"""
REAL_SCHEDULERS = """
import json, sys, types, torch
from mmengine.optim import OptimWrapper
from mmengine.runner import Runner
for schedule in json.loads(sys.argv[1]):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=schedule['rate'])
    runner = types.SimpleNamespace(
        train_dataloader=range(1000), max_epochs=4, max_iters=4000, _train_loop=None)
    wrapper = OptimWrapper(optimizer)
    built = Runner._build_param_scheduler(runner, schedule['param_scheduler'], wrapper)
    rates = []
    for step in range(1, 4001):
        rates.append(optimizer.param_groups[0]['lr'])
        for one in built:
            if not one.by_epoch or step % 1000 == 0:
                one.step()
    print(json.dumps(rates))
"""


def schedules(folder, policies):
    settings = "optimizer = dict(type='SGD', lr=0.02)\ntotal_epochs = 4\nlr_config = dict({})\n"
    files = {f"configs/{index}.py": settings.format(one) for index, one in enumerate(policies)}
    return make_plan(write_tree(folder, files), Options()).schedules


@pytest.mark.runtime
@pytest.mark.parametrize(
    ("side", "runtime", "script"),
    [("old", "v2", REAL_HOOKS), ("new", "v3", REAL_SCHEDULERS)],
    ids=["mmcv", "mmengine"],
)
def test_the_drawn_rates_are_the_real_ones(tmp_path, request, side, runtime, script):
    drawn = [getattr(change, side) for change in schedules(tmp_path, POLICIES)]
    output = request.getfixturevalue(runtime).run("-c", script, json.dumps(drawn), cwd=tmp_path)
    real = [json.loads(line) for line in output.stdout.splitlines() if line.startswith("[")]
    assert len(real) == len(POLICIES)
    for schedule, rates in zip(drawn, real, strict=True):
        expected = pytest.approx([rates[step] for step in STEPS], rel=1e-3, abs=1e-7)
        assert [rate_at(schedule, step) for step in STEPS] == expected, schedule


def test_a_policy_without_a_closed_form_is_not_drawn(tmp_path):
    (change,) = schedules(tmp_path, ["policy='OneCycle', max_lr=0.1"])
    assert (chart(change).policy, chart(change).old) == ("OneCycle", "")
