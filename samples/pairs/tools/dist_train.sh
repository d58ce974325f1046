#!/usr/bin/env bash
python -m torch.distributed.launch --nproc_per_node="$2" --master_port="${PORT:-29500}" \
    "$(dirname "$0")/train.py" "$1" --launcher pytorch "${@:3}"
