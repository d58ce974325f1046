"""Edit one config file so that, on top of its edited bases, it resolves to an intended value."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from migrate.config.loader import Loaded, Loader, inherit
from migrate.config.overrides import NOTHING, agrees, override
from migrate.config.source import ConfigError
from migrate.config.statements import rewrite_statements
from migrate.config.values import SEQUENCES, origin_of, same


@dataclass(frozen=True)
class Edited:
    loaded: Loaded
    #: Variables, here or in a base, that changed or went along with the places that use them.
    followers: frozenset[str]


class Editor:
    """`is_setting` says whether something outside a file reads one of its top-level names."""

    def __init__(self, loader: Loader, is_setting: Callable[[str], bool]) -> None:
        self._loader, self._is_setting = loader, is_setting

    def edit(self, old: Loaded, intended: dict[str, Any], bases: list[Edited]) -> Edited:
        links = tuple(base.loaded for base in bases)
        followers = {name for base in bases for name in base.followers}
        if links == old.bases and same(intended, old.file.resolved):
            return Edited(old, frozenset(followers))
        inherited = inherit(old.file.source, links)
        own = self._own(old, intended, inherited, followers)
        followers |= self._follow_uses(old, intended, own)

        # Statements that change a variable in place are kept if that gives the right result.
        problem = ConfigError(old.path, 1, "no edit was found that gives the intended settings")
        for fold in (False, True):
            try:
                new = self._link(old, rewrite_statements(old.file, own, inherited, fold), links)
                while dead := self._dead_variables(old, new, intended):
                    followers |= dead
                    rest = {key: value for key, value in new.file.own.items() if key not in dead}
                    new = self._link(
                        old, rewrite_statements(new.file, rest, inherited, fold), links
                    )
            except ConfigError as error:
                problem = ConfigError(old.path, 1, f"its edited form is faulty: {error.cause}")
                continue
            if _resolves_to(new.file.resolved, intended, followers):
                return Edited(new, frozenset(followers))
        raise problem

    def _link(self, old: Loaded, text: str, bases: tuple[Loaded, ...]) -> Loaded:
        return self._loader.link(self._loader.source(old.path, text), bases)

    def _own(
        self, old: Loaded, intended: dict[str, Any], inherited: dict[str, Any], followers: set[str]
    ) -> dict[str, Any]:
        file, own = old.file, {}
        variables = _variables(old)
        for key, value in intended.items():
            is_list_variable = isinstance(value, list) and not self._is_setting(key)
            if key not in file.own and key in file.inherited and is_list_variable:
                followers.add(key)  # such as a base's `train_pipeline`, which only the base reads
                continue
            if key in followers and key not in inherited and key not in variables:
                continue  # it overrode a base's variable, to no effect, and that is now gone
            if same(value, file.resolved.get(key, NOTHING)) and (
                key in followers
                or (key in variables and not self._is_setting(key))
                or same(inherited.get(key, NOTHING), file.inherited.get(key, NOTHING))
            ):
                value = file.own.get(key, NOTHING)
            else:
                value = override(key, value, inherited, file)
            if value is not NOTHING:
                own[key] = value
        # A child cannot delete a top-level key; None is how mmengine spells its absence.
        unwanted = [key for key in inherited if key not in intended and key not in followers]
        return own | {key: None for key in unwanted if inherited[key] is not None}

    def _follow_uses(self, old: Loaded, intended: dict[str, Any], own: dict[str, Any]) -> set[str]:
        """Give a variable the value that its uses now need, so that they can still name it."""
        file, variables, followed = old.file, _variables(old), set()
        found = {key: list(_uses(key, value, old)) for key, value in own.items()}
        for statement in reversed(file.statements):
            name = statement.assigned
            if name is None or name not in own or not variables[name]:
                continue
            if not same(intended.get(name, NOTHING), file.resolved.get(name)):
                continue
            uses = [
                value
                for key, pairs in found.items()
                for variable, value in pairs
                if variable == name != key
            ]
            if not uses or any(same(use, own[name]) for use in uses):
                continue
            spellings = Counter(map(repr, uses))
            choice = next(use for use in uses if repr(use) == spellings.most_common(1)[0][0])
            if isinstance(own[name], dict | list):
                suits = isinstance(choice, dict if isinstance(own[name], dict) else list)
                # Following must not change what `**name` or `name[0]` gave elsewhere.
                suits = suits and (len(uses) >= variables[name] or isinstance(choice, list))
            else:
                suits = len(spellings) == 1 and len(uses) == variables[name]
                suits = suits and getattr(origin_of(choice), "template", "{}") == "{}"
                suits = suits and not isinstance(choice, dict | list | None)
            if suits and not self._is_setting(name):
                own[name] = choice
                inside = (
                    choice.items()
                    if isinstance(choice, dict)
                    else enumerate(choice if isinstance(choice, list) else ())
                )
                found[name] = [use for key, part in inside for use in _uses(key, part, old)]
                followed.add(name)
        return followed

    def _dead_variables(self, old: Loaded, new: Loaded, intended: dict[str, Any]) -> set[str]:
        before, after = _variables(old), _variables(new)
        return {
            name
            for name in new.file.own
            if before[name]
            and not after[name]
            and same(intended.get(name, NOTHING), old.file.resolved.get(name))
            and not self._is_setting(name)
        }


def _variables(loaded: Loaded) -> Counter[str]:
    """How often the file reads each name."""
    return Counter(name for statement in loaded.file.statements for name in statement.reads)


def _uses(key: object, value: Any, loaded: Loaded) -> Iterator[tuple[str, Any]]:
    """Each variable that the file wrote somewhere in a value, with what now stands there."""
    stack = [(key, value)]
    while stack:
        key, value = stack.pop()
        origin = origin_of(value) or origin_of(key)
        if origin and isinstance(origin.node, ast.Name) and origin.source is loaded.file.source:
            yield origin.node.id, value
            if origin.node.id in loaded.file.own:
                continue
        if isinstance(value, dict):
            stack += reversed(value.items())
        elif isinstance(value, SEQUENCES):
            stack += [(None, item) for item in reversed(value)]


def _resolves_to(resolved: dict[str, Any], intended: dict[str, Any], followers: set[str]) -> bool:
    return all(
        agrees(resolved.get(key, NOTHING), intended[key])
        if key in intended
        else resolved[key] is None
        for key in (resolved.keys() | intended.keys()) - followers
    )
