#!/usr/bin/env bash
# Install the tool and its development dependencies into .venv; quick when nothing changed.
set -euo pipefail
cd "$(dirname "$0")/.."
if ! cmp -s pyproject.toml .venv/installed-pyproject.toml; then
  "${PYTHON:-python3}" -m venv .venv
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
  cp pyproject.toml .venv/installed-pyproject.toml
fi
