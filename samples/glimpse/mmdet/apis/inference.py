import mmcv
import torch
from mmcv.parallel import collate, scatter
from mmcv.runner import load_checkpoint

from mmdet.datasets import pack
from mmdet.models import build_detector


def init_detector(config, checkpoint, device='cuda:0'):
    config = mmcv.Config.fromfile(config)
    model = build_detector(config.model, test_cfg=config.get('test_cfg'))
    loaded = load_checkpoint(model, checkpoint, map_location='cpu')
    model.CLASSES = loaded['meta']['CLASSES']
    model.cfg = config
    return model.to(device).eval()


def inference_detector(model, picture):
    device = next(model.parameters()).device
    data = collate([pack(picture)], samples_per_gpu=1)
    if device.type == 'cuda':
        data = scatter(data, [device])[0]
    else:
        data = {key: field.data[0] for key, field in data.items()}
    with torch.no_grad():
        return model(return_loss=False, **data)[0]
