"""Build migrated configs on the interpreter that runs this, and train and predict with some.

    python build_configs.py CONFIGS NAMES.json RESULT.json

NAMES.json lists configs, relative to the folder CONFIGS. Each model is built without initial
weights; the smallest of each subfolder also takes a training step and predicts, on random input.
Run it in the folder above CONFIGS, from which some configs name others.
"""

import copy
import gc
import json
import sys
import warnings
from pathlib import Path
from unittest import mock

import torch
from mmdet.registry import MODELS
from mmdet.testing import demo_mm_inputs
from mmdet.utils import register_all_modules
from mmengine import Config, MessageHub
from mmengine.model import revert_sync_batchnorm
from mmengine.optim import OptimWrapper

SIDES = (128, 320)
"""The second is for models that need a larger image."""


def without_initial_weights(model):
    fillers = dict.fromkeys(("uniform_", "normal_", "erfinv_"), lambda tensor, *_, **__: tensor)
    with mock.patch.multiple(torch.Tensor, **fillers):
        return sum(weight.numel() for weight in MODELS.build(model).parameters())


def step_and_predict(settings, side):
    gc.collect()  # the last model
    torch.manual_seed(0)
    # These need a runner, or pad to the full size.
    settings.get("data_preprocessor", {}).pop("batch_augments", None)
    model = revert_sync_batchnorm(MODELS.build(settings))
    text = str(settings)
    shapes, masks = [[3, side, side]] * 2, "mask" in text.lower()
    semantic = "semantic" in text or "stuff" in text
    data = demo_mm_inputs(2, shapes, [2, 2], 2, with_mask=masks, with_semantic=semantic)
    for sample in data["data_samples"]:
        sample.gt_instances.labels.zero_()
        sample.set_metainfo(dict(border=[0, side, 0, side], flip=False))
        if settings["type"] == "FastRCNN":
            sample.proposals = sample.gt_instances.new(bboxes=sample.gt_instances.bboxes)
            sample.proposals.scores = torch.ones(2)
    model.train()
    losses = model.train_step(data, OptimWrapper(torch.optim.SGD(model.parameters(), 1e-9)))
    if not losses["loss"].isfinite():
        raise ArithmeticError(f"the loss is {losses['loss']}")
    model.eval()
    with torch.no_grad():
        model.test_step({key: value[:1] for key, value in data.items()})
    return float(losses["loss"])


def attempt(action, *arguments):
    try:
        return action(*arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:300]


def main(folder, names, result):
    warnings.simplefilter("ignore")
    register_all_modules()
    MessageHub.get_current_instance().update_info_dict(dict(epoch=0, iter=0))
    # mmcv's synchronised norm cannot be built without a group.
    torch.distributed.init_process_group(
        "gloo", store=torch.distributed.HashStore(), rank=0, world_size=1
    )
    sizes, models, built, stepped = {}, {}, {}, {}
    for name in json.loads(Path(names).read_text()):
        models[name] = model = Config.fromfile(Path(folder, name)).model
        model.pop("teacher_ckpt", None)  # a download
        if str(model) not in sizes:
            sizes[str(model)] = attempt(without_initial_weights, copy.deepcopy(model))
        built[name] = sizes[str(model)]
    for name in sorted((one for one in built if isinstance(built[one], int)), key=built.get):
        if not any(Path(name).parts[0] == Path(other).parts[0] for other in stepped):
            for side in SIDES:
                stepped[name] = attempt(step_and_predict, copy.deepcopy(models[name]), side)
                if isinstance(stepped[name], float):
                    break
            Path(result).write_text(json.dumps(dict(built=built, stepped=stepped), indent=1))
    for title, outcomes in (("build", built), ("train and predict", stepped)):
        failed = {name: why for name, why in outcomes.items() if isinstance(why, str)}
        print(
            f"{len(outcomes) - len(failed)} of {len(outcomes)} {title}", *failed.items(), sep="\n"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
