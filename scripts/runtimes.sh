#!/usr/bin/env bash
# Create the real CPU stacks that migrated projects are tested on: runtimes.sh [v2] [v3] [onedl]
# They go to $MMDET_RUNTIMES (default ~/.cache/mmdet-runtimes), 3 GB each. Needs micromamba.
set -euo pipefail
home=${MMDET_RUNTIMES:-$HOME/.cache/mmdet-runtimes}
[[ $# -gt 0 ]] || set -- v2 v3

conda_packages() { micromamba create --yes --quiet -c conda-forge -p "$prefix" pip torchvision "$@"; }
pip_packages() { "$prefix/bin/python" -m pip install --quiet "$@"; }

for name; do
  prefix=$home/$name
  [[ -e $prefix/.ready ]] && continue
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to create the $name runtime: https://mamba.readthedocs.io" >&2
    exit 1
  fi
  case $name in
    v2)
      conda_packages 'mmcv-full=1.7.1=cpu*' 'setuptools<70' pycocotools scipy terminaltables tqdm
      pip_packages --no-deps mmdet==2.28.2 mmrotate==0.3.4 timm==0.4.12 yapf==0.40.1 \
        e2cnn importlib_metadata mpmath platformdirs sympy tomli zipp
      ;;
    v3)
      conda_packages python=3.10 'mmcv=2.1.0=cpu*' mmdet=3.3.0 mmengine=0.10.7 'setuptools<80'
      pip_packages --no-deps timm==0.4.12
      ;;
    onedl)
      conda_packages python=3.11 pytorch=2.10 'mmcv=2.2.0=cpu*' \
        pycocotools scipy shapely terminaltables tqdm
      pip_packages onedl-mmengine==0.10.12 onedl-mmdetection==3.5.1 onedl-mmrotate==1.2.1
      pip_packages --no-deps timm==0.4.12
      ;;
    *)
      echo "unknown runtime '$name': choose v2, v3 or onedl" >&2
      exit 2
      ;;
  esac
  "$prefix/bin/python" -W ignore -c 'import mmcv.ops, mmdet.apis, torchvision'
  touch "$prefix/.ready"
done
