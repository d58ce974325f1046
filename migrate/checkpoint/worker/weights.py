"""A checkpoint's tensors on their way into a model, and the record of what was done to them."""

from __future__ import annotations

import re
from typing import Any, Callable, Match, NoReturn


class Refusal(Exception):
    """The checkpoint cannot be converted, for a reason that the user can act on."""


class Weights:
    """What a checkpoint rule edits. Patterns are regular expressions over tensors' names."""

    def __init__(
        self, tensors: dict[str, Any], wanted: dict[str, Any], release: tuple[int, ...] | None
    ) -> None:
        self.tensors = tensors
        self.wanted = wanted
        """The state of the built model, which the tensors must come to match."""
        self.release = release
        """The mmdet release that wrote the checkpoint, such as (1, 2, 0); None if it is unknown."""
        self.changes: list[dict[str, str]] = []
        self.warnings: list[str] = []

    def names(self, pattern: str) -> list[str]:
        return [name for name in self.tensors if re.search(pattern, name)]

    def wants(self, pattern: str) -> bool:
        return any(re.search(pattern, name) for name in self.wanted)

    def rename(self, pattern: str, replacement: str | Callable[[Match[str]], str]) -> None:
        """Rename the matching tensors, except those whose name the model knows."""
        for old in self.names(pattern):
            new = re.sub(pattern, replacement, old)
            if old in self.wanted or new == old:
                continue
            if new in self.tensors:
                self.refuse(f"the checkpoint has both {old} and {new}, which are the same tensor")
            self.tensors[new] = self.tensors.pop(old)
            earlier = [change for change in self.changes if change["new"] == old]
            for change in earlier:
                change["new"] = new
            if not any(change["action"] == "renamed" for change in earlier):
                self.record("renamed", old, new, "")

    def reshape(self, name: str, tensor: Any, why: str) -> None:
        """Replace a tensor by one with other rows, or with its rows in another order."""
        self.tensors[name] = tensor
        self.record("reshaped", name, name, why)

    def add(self, name: str, tensor: Any, why: str) -> None:
        self.tensors[name] = tensor
        self.record("added", "", name, why)

    def drop(self, pattern: str, why: str) -> None:
        """Drop the matching tensors, except those whose name the model knows."""
        for name in self.names(pattern):
            if name not in self.wanted:
                del self.tensors[name]
                self.record("dropped", name, "", why)

    def warn(self, message: str) -> None:
        """The result is written, but a person should look at it."""
        self.warnings.append(message)

    def refuse(self, message: str) -> NoReturn:
        raise Refusal(message)

    def require_release(self, doubt: str) -> None:
        """Stop unless the release is known: for a change that names and shapes do not reveal."""
        if self.release is None:
            self.refuse(
                f"the checkpoint does not say which mmdet wrote it, and that decides {doubt}; "
                "name the release with --from, such as --from 1.2"
            )

    def record(self, action: str, old: str, new: str, why: str) -> None:
        self.changes.append({"action": action, "old": old, "new": new, "why": why})
