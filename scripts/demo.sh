#!/usr/bin/env bash
# Set up, then migrate a copy of a sample. Arguments go to `migrate upgrade`.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
copy=$(mktemp -d)/twin-heads
cp -R samples/twin-heads "$copy"
# Status 1 only says that there are findings to read.
.venv/bin/migrate upgrade "$copy" --yes --report "$copy.html" "$@" || [[ $? == 1 ]]
echo "The migrated copy is in $copy, and the review page is $copy.html"
