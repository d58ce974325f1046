"""Evaluating, editing and comparing configs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from migrate.codemod import Codemod
from migrate.plan import ConfigChange

if TYPE_CHECKING:
    from migrate.context import Context


class ConfigCodemod(Codemod):
    """A change to resolved configs."""


def looks_like_config(path: str, text: str) -> bool:
    return bool(re.search(r"^(_base_ =|(model|data|optimizer) = dict\()", text, re.M))


def run_config_codemods(codemods: Sequence[ConfigCodemod], context: Context) -> None:
    raise NotImplementedError


def review_configs(context: Context) -> list[ConfigChange]:
    return []
