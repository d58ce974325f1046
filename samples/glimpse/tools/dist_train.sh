#!/usr/bin/env bash
# dist_train.sh CONFIG PROCESSES [options of train.py]
here=$(dirname "$0")
PYTHONPATH="$here/..:$PYTHONPATH" python -m torch.distributed.launch \
    --nproc_per_node="$2" --master_addr=127.0.0.1 --master_port="${PORT:-29500}" \
    "$here/train.py" "$1" --launcher pytorch "${@:3}"
