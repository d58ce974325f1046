import os

import torch
import torch.distributed as dist


def init_dist(launcher, backend='nccl', **kwargs):
    assert launcher == 'pytorch'
    torch.cuda.set_device(int(os.environ['RANK']) % torch.cuda.device_count())
    dist.init_process_group(backend=backend, **kwargs)
