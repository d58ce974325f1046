import numpy as np
import torch
from mmcv.parallel import DataContainer as DC
from mmcv.utils import print_log

from .builder import DATASETS


def pack(picture):
    img = torch.from_numpy(picture).permute(2, 0, 1)
    return dict(
        img=DC(img, stack=True),
        img_metas=DC(dict(img_shape=picture.shape), cpu_only=True))


@DATASETS.register_module()
class SquaresDataset:

    CLASSES = ('square', )

    def __init__(self, size, seed=0, test_mode=False):
        self.seed = seed
        self.test_mode = test_mode
        self.flag = np.arange(size) % 2

    def __len__(self):
        return len(self.flag)

    def draw(self, index):
        random = np.random.RandomState(self.seed + index)
        short = 24 + 8 * random.randint(2)
        shape = (short, 48) if self.flag[index] else (48, short)
        picture = random.rand(*shape, 3).astype(np.float32) / 4
        x, y, side = *random.randint(10, size=2), random.randint(6, 14)
        picture[y:y + side, x:x + side] += 1
        return picture, np.array([[x, y, x + side, y + side]], np.float32)

    def __getitem__(self, index):
        picture, boxes = self.draw(index)
        sample = pack(picture)
        if not self.test_mode:
            sample['gt_bboxes'] = DC(torch.from_numpy(boxes))
        return sample

    def evaluate(self, results, metric='error', logger=None):
        assert len(results) == len(self)
        error = np.mean([
            np.abs(result[0][0, :4] - self.draw(index)[1][0]).mean()
            for index, result in enumerate(results)
        ])
        print_log(f'Evaluated {len(results)} pictures', logger=logger)
        return {metric: float(error)}
