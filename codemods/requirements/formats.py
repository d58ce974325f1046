"""The places in each kind of text file where requirements stand."""

import re
from collections.abc import Callable

from packaging.version import Version

from codemods.mmdet.stacks import Stack
from codemods.requirements.requirement import repinned, repinned_list

_LISTED = re.compile(r"(?m)^(?P<lead>[ \t]*)(?P<item>[A-Za-z-][^#\n]*?)(?P<rest>[ \t]*(?:\s#.*)?)$")
_YAML_ITEM = re.compile(
    r"""(?m)^(?P<lead>[ \t]*- +['"]?)(?P<item>[A-Za-z][^#\n'"]*?)(?P<rest>['"]?[ \t]*(?:\s#.*)?)$"""
)
_SECTION = re.compile(r"(?m)^(?=\[)")
OLDEST_PYTHON = Version("3.8")


def requirements_file(text: str, stack: Stack) -> str:
    return _lines(text, _LISTED, stack)


def setup_cfg(text: str, stack: Stack) -> str:
    def block(match: re.Match[str]) -> str:
        first = f" {repinned(match[2].strip(), stack)}" if match[2].strip() else match[2]
        return match[1] + first + _lines(match[3], _LISTED, stack)

    def section(part: str) -> str:
        key = r"[\w-]+" if part.startswith("[options.extras_require]") else r"\w+_requires?"
        return re.sub(rf"(?m)^({key} *=)(.*)((?:\n[ \t]+.*)*)", block, part)

    return "".join(map(section, _SECTION.split(text)))


def conda_environment(text: str, stack: Stack) -> str:
    def dependencies(block: re.Match[str]) -> str:
        parts = re.split(r"(?m)(^([ \t]*)- +pip:.*\n(?:\2[ \t]+.*\n?)*)", block[0])
        del parts[2::3]  # what is left alternates between conda's lists and pip's
        lists = (
            _lines(part, _YAML_ITEM, stack, index % 2 == 0) for index, part in enumerate(parts)
        )
        return with_new_python("".join(lists), stack)

    return re.sub(r"(?m)^dependencies:.*(?:\n(?![\w]).*)*", dependencies, text)


def with_new_python(text: str, stack: Stack) -> str:
    def newer(match: re.Match[str]) -> str:
        too_old = Version(match[2]) < (OLDEST_PYTHON if stack.python == "3.10" else Version("3.10"))
        return match[1] + stack.python if too_old else match[0]

    return re.sub(
        r"(\bpython ?==? ?|^FROM +python:)(\d\.\d+)(?:\.\d+)?(?:=\S+)?", newer, text, flags=re.M
    )


def _lines(text: str, pattern: re.Pattern[str], stack: Stack, conda: bool = False) -> str:
    def spell(match: re.Match[str], items: list[str]) -> str:
        quote = match["lead"][-1:].strip()
        more = "".join(f"\n{match['lead']}{item}{quote}" for item in items[1:])
        return f"{match['lead']}{items[0]}{match['rest']}{more}"

    return replace_items(text, pattern, stack, spell, r"\n?", conda)


def replace_items(
    text: str,
    pattern: re.Pattern[str],
    stack: Stack,
    spell: Callable[[re.Match[str], list[str]], str],
    separator: str,
    conda: bool = False,
) -> str:
    """Repin the `item` of each match as one list. A dropped item takes its `separator` along."""
    matches = list(pattern.finditer(text))
    results = repinned_list([match["item"] for match in matches], stack, conda)
    for match, items in reversed(list(zip(matches, results, strict=True))):
        before, after = text[: match.start()], text[match.end() :]
        if not items:
            text = before + re.sub(f"^{separator}", "", after, count=1)
        elif items != [match["item"]]:
            text = before + spell(match, items) + after
    return text
