"""The places in each kind of text file where requirements stand."""

import re

from packaging.version import Version

from codemods.mmdet.stacks import Stack
from codemods.requirements.requirement import repinned, repinned_list

_LISTED = re.compile(r"(?m)^(?P<lead>[ \t]*)(?P<item>[A-Za-z-][^#\n]*?)(?P<rest>[ \t]*(?:\s#.*)?)$")
_YAML_ITEM = re.compile(
    r"""(?m)^(?P<lead>[ \t]*- +['"]?)(?P<item>[A-Za-z][^#\n'"]*?)(?P<rest>['"]?[ \t]*(?:\s#.*)?)$"""
)
_HASHED = re.compile(r"(?m)^([A-Za-z][^#\n\\]*?)(?:(?:[ \t]|\\\n)+--hash[= ]\S+)+")
_WHEEL_INDEX = re.compile(r"(/mmcv/dist/)(cu\d+|cpu)/torch[\d.x]+(?=/)")
_TORCH_INDEX = re.compile(r"(pytorch\.org/whl/)cu\d+")
_SECTION = re.compile(r"(?m)^(?=\[)")
OLDEST_PYTHON = Version("3.8")


def requirements_file(text: str, stack: Stack) -> str:
    def hashed(match: re.Match[str]) -> str:
        """The hashes are those of the old release."""
        return match[0] if repinned(match[1], stack) == match[1] else match[1]

    def index(match: re.Match[str]) -> str:
        return with_new_indexes(match[0], stack)

    new = _lines(_HASHED.sub(hashed, text), _LISTED, stack)
    return text if new == text else re.sub(r"(?m)^[ \t]*-.*", index, new)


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


def with_new_indexes(text: str, stack: Stack) -> str:
    """Addresses of wheels name the versions of torch and CUDA that those were built for."""
    torch, cuda, _ = re.split("-cuda|-cudnn", stack.image)
    short, series = f"cu{cuda.replace('.', '')}", torch.rpartition(".")[0]
    text = _WHEEL_INDEX.sub(
        lambda m: f"{m[1]}{'cpu' if m[2] == 'cpu' else short}/torch{series}.0", text
    )
    return _TORCH_INDEX.sub(rf"\g<1>{short}", text)


def with_new_python(text: str, stack: Stack) -> str:
    def newer(match: re.Match[str]) -> str:
        too_old = Version(match[2]) < (OLDEST_PYTHON if stack.python == "3.10" else Version("3.10"))
        return match[1] + stack.python if too_old else match[0]

    return re.sub(
        r"(\bpython ?==? ?|^FROM +python:)(\d\.\d+)(?:\.\d+)?(?:=\S+)?", newer, text, flags=re.M
    )


def _lines(text: str, pattern: re.Pattern[str], stack: Stack, conda: bool = False) -> str:
    """Repin the `item` of each match as one list."""
    matches = list(pattern.finditer(text))
    results = repinned_list([match["item"] for match in matches], stack, conda)
    for match, items in reversed(list(zip(matches, results, strict=True))):
        before, after, quote = (
            text[: match.start()],
            text[match.end() :],
            match["lead"][-1:].strip(),
        )
        if not items:
            text = before + after.removeprefix("\n")
        elif items != [match["item"]]:
            more = "".join(f"\n{match['lead']}{item}{quote}" for item in items[1:])
            text = f"{before}{match['lead']}{items[0]}{match['rest']}{more}{after}"
    return text
