"""The 2.x fork sample gives the same weights and boxes on mmengine as it did on mmcv 1.7."""

import json
import re

import pytest

from tests.helpers.projects import FIXTURES, copy_sample, upgrade
from tests.helpers.runtime import free_port

pytestmark = pytest.mark.xdist_group("fork-2x")

BASE = "configs/glimpse_3e.py"
OWN = {
    "twice": "optimizer = dict(lr=0.005)\noptimizer_config = dict(type='TwiceHook')\n",
    "halves": "optimizer_config = dict(type='HalvesHook', cumulative_iters=5)\n"
    "custom_hooks = [dict(type='SpareCopyHook')]\n",
    "own_run": "runner = dict(type='ShrinkingRunner')\n"
    "workflow = [('train', 1), ('val', 1)]\n"
    "log_config = dict(interval=2, hooks=[dict(type='TextLoggerHook'), dict(type='TagsHook')])\n",
}
NOT_FOR_FORKS = {
    "save_best": ["default_hooks.checkpoint.save_best=auto"],
    "CocoMetric": ["val_evaluator.type=CocoMetric"],
    "InfiniteSampler": ["train_dataloader.sampler.type=InfiniteSampler"],
    "EMAHook": ["default_hooks.ema.type=EMAHook", "default_hooks.ema.ema_type=ExpMomentumEMA"],
    "EarlyStopping": [
        "default_hooks.stop.type=EarlyStoppingHook",
        "default_hooks.stop.monitor=acc",
    ],
}
CONFIGS = ["3e", "accumulate", "own_parts", "clamp", "10_steps", *OWN]
RUNS = {name: ["train", f"configs/glimpse_{name}.py"] for name in CONFIGS}


def glimpse(folder):
    """The sample, with more hooks and runners of its own."""
    project = copy_sample("glimpse", folder)
    with (project / "mmdet/core/hooks.py").open("a") as hooks:
        hooks.write((FIXTURES / "forks/glimpse_parts.txt").read_text())
    for name, text in OWN.items():
        (project / f"configs/glimpse_{name}.py").write_text(f"_base_ = './glimpse_3e.py'\n{text}")
    return project


def with_options(*options):
    return ["train", BASE, "--cfg-options", *options]


def on_old_checkpoints(old):
    saved = old / "work_dirs"
    return {
        "resumed": ["train", BASE, "--resume-from", f"{saved}/3e/epoch_1.pth"],
        "resumed_late": ["train", BASE, "--resume-from", f"{saved}/3e/epoch_2.pth"],
        "resumed_steps": [*RUNS["10_steps"], "--resume-from", f"{saved}/10_steps/iter_4.pth"],
        # The averaging hook copies the weights in before_run, so they must be loaded by then.
        "loaded": [*RUNS["accumulate"], "--cfg-options", f"load_from={saved}/3e/epoch_1.pth"],
        "old_options": with_options("data.samples_per_gpu=4", "optimizer.lr=0.01"),
        "detections": ["test", BASE, f"{saved}/3e/epoch_3.pth"],
    }


def run_all(runtime, project, runs):
    (project / "runs.json").write_text(json.dumps(runs))
    runtime.run(FIXTURES / "forks/glimpse_runs.py", "runs.json", "results.json", cwd=project)
    return json.loads((project / "results.json").read_text())


def train_on_two(runtime, project):
    command = ["tools/dist_train.sh", BASE, 2, "--work-dir", "two"]
    return runtime.command(*command, cwd=project, env={"PORT": str(free_port())}).stdout


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return glimpse(tmp_path_factory.mktemp("original"))


@pytest.fixture(scope="module")
def halfway(tmp_path_factory):
    project = glimpse(tmp_path_factory.mktemp("halfway"))
    upgrade(project, "--to", "2")
    return project


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    project = glimpse(tmp_path_factory.mktemp("migrated"))
    upgrade(project)
    return project


@pytest.fixture(scope="module")
def old(v2, original, halfway):
    # Untouched, the sample needs GPUs to run in two processes.
    train_on_two(v2, halfway)
    runs = RUNS | on_old_checkpoints(original) | {"two": ["read", str(halfway / "two")]}
    return run_all(v2, original, runs)


@pytest.fixture(scope="module")
def new(v3, old, original, migrated):
    log = train_on_two(v3, migrated)
    runs = RUNS | on_old_checkpoints(original)
    runs |= {
        "two": ["read", "two"],
        "resumed_own": ["train", BASE, "--resume-from", "work_dirs/3e/epoch_1.pth"],
        "apex": ["train", "configs/glimpse_apex.py"],
        "edited": with_options(
            "train_dataloader.batch_size=4",
            "train_cfg.max_epochs=4",
            "train_cfg.val_interval=2",
            "optim_wrapper.optimizer.lr=0.5",
            "param_scheduler.0.start_factor=0.5",
            "default_hooks.checkpoint.interval=3",
        ),
        "pretrained": with_options(
            "model.backbone.init_cfg.type=Pretrained",
            "model.backbone.init_cfg.prefix=backbone.",
            f"model.backbone.init_cfg.checkpoint={original}/work_dirs/3e/epoch_3.pth",
            "--seed=1",
        ),
        "refused": with_options("lr_config.step=[1]"),
    }
    runs |= {name: with_options(*options) for name, options in NOT_FOR_FORKS.items()}
    results = run_all(v3, migrated, runs)
    results["two"]["log"] = log
    return results


def assert_same_weights(one, other):
    assert list(one["weights"]) == list(other["weights"])
    for key, values in one["weights"].items():
        assert values == pytest.approx(other["weights"][key], abs=1e-5), key


def logged(run, name):
    return [float(value) for value in re.findall(rf"\b{name}: (-?\d[\d.e+-]*)", run["log"])]


@pytest.mark.parametrize(
    "name",
    [*CONFIGS, "two", "resumed", "resumed_late", "resumed_steps", "loaded"],
)
def test_training_ends_at_the_same_weights(old, new, name):
    assert_same_weights(new[name], old[name])
    assert "message_hub" in new[name]["parts"]
    assert new[name]["files"] == old[name]["files"]


def test_the_runs_that_are_compared_differ_from_each_other(old):
    names = [*CONFIGS, "two", "loaded", "old_options"]
    assert len({str(old[name]["weights"]) for name in names}) == len(names)


def test_the_runner_does_not_reseed_the_generators(old, new):
    assert new["3e"]["next_random"] == old["3e"]["next_random"]


def test_a_new_checkpoint_resumes_and_keeps_its_meta(old, new):
    assert_same_weights(new["resumed_own"], old["3e"])
    assert new["3e"]["meta"] == old["3e"]["meta"]


def test_pretrained_weights_are_not_initialised_away(old, new):
    key = "backbone.frozen.conv.weight"
    assert new["pretrained"]["weights"][key] == old["3e"]["weights"][key]


def test_the_test_script_and_inference_find_the_same_boxes(old, new):
    assert len(old["detections"]["boxes"]) == 4 * 5 * 5
    assert new["detections"]["boxes"] == pytest.approx(old["detections"]["boxes"], abs=1e-4)


@pytest.mark.parametrize("name", ["3e", "10_steps", "accumulate"])
def test_validation_reports_the_same_metric(old, new, name):
    assert len(logged(old[name], "error")) >= 2
    assert logged(new[name], "error") == pytest.approx(logged(old[name], "error"), abs=2e-4)


def test_two_processes_validate(new):
    assert new["two"]["log"].count("Evaluated 4 pictures") == 3


def test_a_hook_still_sees_gradients_and_adds_to_the_log(old, new):
    assert len(logged(old["3e"], "size_grad")) == 12
    expected = logged(old["3e"], "size_grad")
    assert logged(new["3e"], "size_grad") == pytest.approx(expected, abs=2e-4)


def test_a_validation_workflow_still_logs_its_loss(old, new):
    def validation_loss(run):
        return re.findall(r"Epoch\(val\).* loss: ([\d.]+)", run["log"])

    assert len(validation_loss(old["own_parts"])) == 1
    assert validation_loss(new["own_parts"]) == validation_loss(old["own_parts"])


def test_an_apex_config_trains_in_full_precision_without_a_gpu(new, migrated):
    assert "AmpOptimWrapper" in (migrated / "configs/glimpse_apex.py").read_text()
    assert "training in full precision" in new["apex"]["log"]


def test_editing_the_new_keys_changes_the_run(new):
    run = new["edited"]
    assert run["meta"]["iter"] == 8
    assert logged(run, "base_lr")[0] == 0.25
    assert len(logged(run, "error")) == 2
    assert [name for name in run["files"] if name[0] == "e"] == ["epoch_3.pth", "epoch_4.pth"]


def test_old_overrides_are_followed_or_refused(old, new):
    assert_same_weights(new["old_options"], old["old_options"])
    assert "param_scheduler" in new["refused"]["error"]


@pytest.mark.parametrize("name", NOT_FOR_FORKS)
def test_a_setting_of_mmdet_3_that_would_be_ignored_is_refused_by_name(new, name):
    assert name in new[name]["error"]


@pytest.mark.parametrize("name", ["3e", "10_steps", "own_run"])
def test_the_json_log_that_tools_read_is_still_written(old, new, name):
    def entries(run):
        return [line for line in run["json_log"] if "mode" in line]

    assert {one["mode"] for one in entries(old[name])} == {"train", "val"}
    for ours, theirs in zip(entries(new[name]), entries(old[name]), strict=True):
        is_training = theirs["mode"] == "train"
        assert not is_training or ours.keys() == theirs.keys()
        # For validation, mmcv gave the number of its batches and the next step's rate.
        keys = theirs.keys() - {"time", "data_time"} - (set() if is_training else {"iter", "lr"})
        keys -= {"epoch"} if name == "10_steps" else set()  # a run by steps is one epoch now
        assert {k: ours[k] for k in keys} == pytest.approx({k: theirs[k] for k in keys}, abs=2e-4)


def test_an_own_logger_hook_gets_the_same_values(old, new):
    assert len(logged(old["own_run"], "train/loss")) == 6
    for tag in ("train/loss", "val/loss", "val/error"):
        assert logged(new["own_run"], tag) == pytest.approx(logged(old["own_run"], tag), abs=2e-4)
