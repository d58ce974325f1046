"""Fit a script's command line to the options that its parser turns out to have."""

from __future__ import annotations

import argparse
from typing import Any, Callable


def before_parsing(adjust: Callable[[argparse.ArgumentParser], None]) -> None:
    """From now on `adjust` sees each parser first, and may change `sys.argv` for it."""
    parse = argparse.ArgumentParser.parse_known_args

    def adjusted(parser: Any, *arguments: Any, **options: Any) -> Any:
        adjust(parser)
        return parse(parser, *arguments, **options)

    argparse.ArgumentParser.parse_known_args = adjusted  # type: ignore[assignment,method-assign]
