"""Edit one config file so that, on top of its edited bases, it resolves to an intended value."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from migrate.config.data_files import DataSource, with_lists
from migrate.config.loader import Loaded, Loader, inherit
from migrate.config.overrides import NOTHING, agrees, override
from migrate.config.resolved import Config
from migrate.config.source import ConfigError
from migrate.config.statements import rewrite_statements, without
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

    def keeping(self, names: set[str]) -> Editor:
        """An editor that neither changes nor removes these variables."""
        return Editor(self._loader, lambda name: name in names or self._is_setting(name))

    def edit(self, old: Loaded, intended: dict[str, Any], bases: list[Edited]) -> Edited:
        links = tuple(base.loaded for base in bases)
        followers = {name for base in bases for name in base.followers}
        if links == old.bases and same(intended, old.file.resolved):
            return Edited(old, frozenset(followers))
        inherited = inherit(old.file.source, links)
        own = self._own(old, intended, inherited, followers)
        if isinstance(source := old.file.source, DataSource):
            return self._edit_data(source, own, intended, links, followers)
        followers |= self._follow_uses(old, intended, own)

        # Statements that change a variable in place are kept if that gives the right result.
        problem = ConfigError(old.path, 1, "no edit was found that gives the intended settings")
        rewordings = intended.rewordings if isinstance(intended, Config) else {}
        for fold in (False, True):
            gone: set[str] = set()
            try:
                text = rewrite_statements(old.file, own, inherited, fold, rewordings)
                new = self._link(old, text, links)
                while dead := self._dead_names(old, new, intended) - gone:
                    gone |= dead
                    new = self._link(old, without(new.file, dead, inherited, fold), links)
                followers |= gone
            except ConfigError as error:
                problem = ConfigError(old.path, 1, f"its edited form is faulty: {error.cause}")
                continue
            if resolves_to(new.file.resolved, intended, followers):
                return Edited(new, frozenset(followers))
        raise problem

    def _edit_data(
        self,
        source: DataSource,
        own: dict[str, Any],
        intended: dict[str, Any],
        bases: tuple[Loaded, ...],
        followers: set[str],
    ) -> Edited:
        seen = with_lists if source.is_json else dict
        for anew in (False, True):  # a key that stays may refer to an anchor that went
            with suppress(ConfigError):
                text = source.rewritten(own, anew)
                new = self._loader.link(self._loader.source(source.path, text), bases)
                if resolves_to(seen(new.file.resolved), seen(intended), followers):
                    return Edited(new, frozenset(followers))
        raise ConfigError(source.path, 1, "its format cannot hold the new settings")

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
        reading = {name for one in file.statements if one.reads for name in one.writes}
        found = {
            key: list(_uses(key, value, old))
            for key, value in own.items()
            if key in reading or value is not file.own.get(key)
        }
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

    def _dead_names(self, old: Loaded, new: Loaded, intended: dict[str, Any]) -> set[str]:
        before, after = _variables(old), _variables(new)
        for one in new.file.statements:  # `name['key'] = 1` is no use of the name
            if len(one.writes) == 1 and not (one.assigned or one.has_effect):
                after.subtract(name for name in one.reads if name in one.writes)
        return {
            name
            for name in (*new.file.own, *new.file.private)
            if before[name]
            and not after[name]
            and same(intended.get(name, NOTHING), old.file.resolved.get(name, NOTHING))
            and not self._is_setting(name)
        }


def _variables(loaded: Loaded) -> Counter[str]:
    """How often the file reads each name."""
    statements = loaded.file.statements
    counts = Counter(name for statement in statements for name in statement.reads)
    # An arm that was not taken needs its names as well.
    if loaded.file.source.conditions:
        loads = (n for n in loaded.file.source.nodes if type(getattr(n, "ctx", 0)) is ast.Load)
        counts.update({node.id for node in loads if isinstance(node, ast.Name)} - counts.keys())
    return counts


def _uses(key: object, value: Any, loaded: Loaded) -> Iterator[tuple[str, Any]]:
    """Each variable that the file wrote somewhere in a value, with what now stands there."""
    stack = [(key, value)]
    while stack:
        key, value = stack.pop()
        origin = getattr(value, "origin", None) or getattr(key, "origin", None)
        if origin and isinstance(origin.node, ast.Name) and origin.source is loaded.file.source:
            yield origin.node.id, value
            if origin.node.id in loaded.file.own:
                continue
        if isinstance(value, dict):
            stack += reversed(value.items())
        elif isinstance(value, SEQUENCES):
            stack += [(None, item) for item in reversed(value)]


def resolves_to(resolved: dict[str, Any], intended: dict[str, Any], followers: Set[str]) -> bool:
    return all(
        agrees(resolved.get(key, NOTHING), intended[key])
        if key in intended
        else resolved[key] is None
        for key in (resolved.keys() | intended.keys()) - followers
    )
