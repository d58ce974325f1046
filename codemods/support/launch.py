"""Starting a distributed run. mmcv's own start selects a GPU, so a CPU run needs this one."""

import os
from datetime import timedelta
from typing import Any, Optional, Union

import torch
import torch.distributed as dist
import torch.multiprocessing as mp
from mmcv.runner import init_dist as init_gpu_dist

RANK_AND_SIZE = {
    "pytorch": ("RANK", "WORLD_SIZE"),
    "slurm": ("SLURM_PROCID", "SLURM_NTASKS"),
    "mpi": ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
}


def init_dist(launcher: str, backend: str = "nccl", **kwargs: Any) -> None:
    if torch.cuda.is_available():
        if launcher == "slurm":
            # mmengine takes this as the GPU's number, even where a task is shown only its own GPU.
            gpu = int(os.environ["SLURM_PROCID"]) % torch.cuda.device_count()
            os.environ["SLURM_LOCALID"] = str(gpu)
        init_gpu_dist(launcher, backend, **kwargs)
    else:
        init_cpu_dist(launcher, **kwargs)


def init_cpu_dist(
    launcher: str,
    port: Optional[int] = None,
    timeout: Union[timedelta, float] = 1800,
    **kwargs: Any,
) -> None:
    """Join the gloo process group. Slurm and MPI runs across machines must set MASTER_ADDR."""
    if launcher not in RANK_AND_SIZE:
        raise ValueError(f"Invalid launcher type: {launcher}")
    if mp.get_start_method(allow_none=True) is None:
        mp.set_start_method("spawn")
    rank, size = RANK_AND_SIZE[launcher]
    os.environ.update(RANK=os.environ[rank], WORLD_SIZE=os.environ[size])
    os.environ.setdefault("MASTER_ADDR", "127.0.0.1")
    os.environ.setdefault("MASTER_PORT", str(port or 29500))
    if not isinstance(timeout, timedelta):
        timeout = timedelta(seconds=timeout)
    dist.init_process_group("gloo", timeout=timeout, **kwargs)
