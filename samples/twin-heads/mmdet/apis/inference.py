import mmcv
import torch
from mmcv.parallel import DataContainer, collate, scatter
from mmcv.runner import load_checkpoint

from mmdet.models import build_detector


def init_detector(config, checkpoint, device="cuda:0"):
    config = mmcv.Config.fromfile(config)
    model = build_detector(config.model, test_cfg=config.test_cfg)
    load_checkpoint(model, checkpoint)
    return model.to(device).eval()


def inference_detector(model, img):
    device = next(model.parameters()).device
    data = dict(img=[img], img_metas=[DataContainer({}, cpu_only=True)])
    data = scatter(collate([data], samples_per_gpu=1), [device])[0]
    with torch.no_grad():
        return model(return_loss=False, **data)
