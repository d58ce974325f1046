"""Score a checkpoint: test.py CONFIG CHECKPOINT. The detections go to detections.json."""
import sys

import mmcv
from mmcv.parallel import MMDataParallel
from mmcv.runner import load_checkpoint
from mmdet.apis import single_gpu_test
from mmdet.datasets import build_dataloader, build_dataset
from mmdet.models import build_detector

if __name__ == '__main__':
    cfg = mmcv.Config.fromfile(sys.argv[1])
    cfg.model.pretrained = None
    cfg.data.test.test_mode = True
    dataset = build_dataset(cfg.data.test)
    loader = build_dataloader(dataset, 1, 0, dist=False, shuffle=False)
    model = build_detector(cfg.model)
    load_checkpoint(model, sys.argv[2], map_location='cpu', strict=True)
    results = single_gpu_test(MMDataParallel(model), loader)
    scores = dataset.evaluate(results, metric='mAP', sure=0.01)
    by_name = [dict(zip(dataset.CLASSES, result)) for result in results]
    mmcv.dump(dict(scores=scores, detections=by_name), 'detections.json')
