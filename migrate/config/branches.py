"""Migrate a config for every way in which its conditions can come out, not only today's."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations, product
from typing import Any

from migrate.config.arms import Choices, joined, with_arms
from migrate.config.editor import Edited, Editor, resolves_to
from migrate.config.loader import Loaded, Loader
from migrate.config.resolved import Config
from migrate.config.source import ConfigError, Source, condition, names_in, only_raises
from migrate.config.values import clone

MAX_CONDITIONS = 5
#: Runs the codemods on a config and its bases, and gives what each should become.
Rewrite = Callable[[Loaded], dict[str, Config]]


class Branches:
    """One file with conditions. `whole` is the file itself, or a full config that inherits it."""

    def __init__(self, file: Loaded, whole: Loaded, loader: Loader, rewrite: Rewrite) -> None:
        self._file, self._whole, self._loader, self._rewrite = file, whole, loader, rewrite
        self._source = file.file.source
        self._rewritten: dict[Loaded, dict[str, Config]] = {}
        codes = list(self._source.conditions)
        is_small = len(codes) <= MAX_CONDITIONS
        #: Each set of answers under which the file can be evaluated.
        self.cases = [one for one in self._answers(codes if is_small else []) if self._loads(one)]

    def unchecked(self) -> list[ast.If | ast.IfExp]:
        """The conditions with an arm that is in none of the cases."""
        return [
            node
            for code, node in self._source.conditions.items()
            if {case.get(code) for case in self.cases} != set(self._options(code))
        ]

    def edit(self, settled: Config, bases: list[Edited], editor: Editor) -> Edited | None:
        """The edit that is right in every case and rewrites the fewest conditions, if any is."""
        unsettled, links = self._intended({}), tuple(base.loaded for base in bases)
        tested = set().union(*(names_in(one.test) for one in self._source.conditions.values()))
        followers: set[str] = set()
        texts: dict[str, Source | None] = {}

        def intended(choices: Choices) -> dict[str, Any]:
            return _settled_alike(unsettled, settled, self._intended(choices))

        def text(split: tuple[str, ...], choices: Choices) -> Source | None:
            if not split:
                if repr(choices) not in texts and self._loads(choices):
                    old = self._chosen(self._file, choices)
                    wanted = intended(choices) if choices else settled
                    result = (editor.keeping(tested) if choices else editor).edit(
                        old, wanted, bases
                    )
                    followers.update(result.followers)
                    texts[repr(choices)] = result.loaded.file.source
                return texts.get(repr(choices))
            code, *rest = split
            arms = [text(tuple(rest), {**choices, code: one}) for one in self._options(code)]
            if len(found := [arm for arm in arms if arm]) < 2:
                return found[0] if found else None
            return self._loader.source(
                self._file.path, joined(code, found[0], found[1], self._source)
            )

        codes = list(self.cases[0]) if self.cases else []
        for split in (one for size in range(len(codes) + 1) for one in combinations(codes, size)):
            with suppress(ConfigError):
                source = text(split, {})
                if source and _raised(source) >= _raised(self._source):
                    new = Edited(self._loader.link(source, links), frozenset(followers))
                    if all(self._gives(new, case, intended(case)) for case in self.cases):
                        return new
        return None

    def holds_for(self, heir: Loaded, new: Edited) -> bool:
        """Whether a config that inherits this file, and cannot see its conditions, is right too."""
        try:
            return all(
                self._gives(new, case, self._rewrite(self._chosen(heir, case))[heir.path])
                for case in self.cases
            )
        except ConfigError:
            return False

    def _gives(self, new: Edited, case: Choices, intended: dict[str, Any]) -> bool:
        return resolves_to(self._chosen(new.loaded, case).file.resolved, intended, new.followers)

    def _options(self, code: str) -> list[bool]:
        """An arm that only raises is no way for the condition to come out."""
        node = self._source.conditions[code]
        sense = condition(node.test)[1]
        arms = {sense: node.body, not sense: node.orelse}
        return [
            one
            for one in (True, False)
            if not (type(node) is ast.If and only_raises(arms[one]))  # type: ignore[arg-type]
        ]

    def _answers(self, codes: list[str]) -> Iterator[Choices]:
        for answers in product(*map(self._options, codes)):
            yield dict(zip(codes, answers, strict=True))

    def _loads(self, choices: Choices) -> bool:
        try:
            return bool(self._chosen(self._whole, choices))
        except ConfigError:
            return False

    def _chosen(self, top: Loaded, choices: Choices) -> Loaded:
        """`top`, with only the chosen arms in this file of its chain."""
        links: dict[Loaded, Loaded] = {}
        for link in top.chain:
            source = link.file.source
            if link.path == self._file.path:
                source = self._loader.source(link.path, with_arms(source.text, choices))
            links[link] = self._loader.link(source, tuple(links[base] for base in link.bases))
        return links[top]

    def _intended(self, choices: Choices) -> Config:
        whole = self._chosen(self._whole, choices)
        if whole not in self._rewritten:
            self._rewritten[whole] = self._rewrite(whole)
        return self._rewritten[whole][self._file.path]


def _raised(source: Source) -> set[str]:
    return {ast.dump(node) for node in source.nodes if isinstance(node, ast.Raise)}


def _settled_alike(before: dict[str, Any], after: dict[str, Any], other: dict[str, Any]) -> Any:
    """`other`, having ceded to its sibling bases and taken from them as `before` did."""
    result = clone(dict(other)) if isinstance(other, Config) else other
    for key in before.keys() - after.keys():
        result.pop(key, None)
    for key, value in after.items():
        if key not in before:
            result.setdefault(key, clone(value))
        elif all(isinstance(one.get(key), dict) for one in (before, after, result)):
            _settled_alike(before[key], value, result[key])
    return result
