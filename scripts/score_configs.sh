#!/usr/bin/env bash
# Migrate every config in the mmdet 2.28.2 wheel and compare what it does on both runtimes.
# Needs `scripts/runtimes.sh v2 v3`. Pass a file of config names, one a line, for a subset.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
runtimes=${MMDET_RUNTIMES:-$HOME/.cache/mmdet-runtimes}
yardstick=$root/tests/fixtures/yardstick
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -r "$runtimes"/v2/lib/python3.10/site-packages/mmdet/.mim/configs "$work/configs"
names=${1:-$work/names.txt}
[ $# -gt 0 ] || (cd "$work/configs" && ls ./*/*.py | cut -c3- | grep -v '^_base_/\|^common/') >"$names"

"$runtimes/v2/bin/python" "$yardstick/fingerprint.py" "$work/configs" "$names" "$work/old.json"
"$root/.venv/bin/migrate" upgrade "$work" --yes >"$work/report.txt" || [ $? -eq 1 ]
"$runtimes/v3/bin/python" "$yardstick/fingerprint.py" "$work/configs" "$names" "$work/new.json"
"$root/.venv/bin/python" "$yardstick/compare.py" "$work/old.json" "$work/new.json" -v
