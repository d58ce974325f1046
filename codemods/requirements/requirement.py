"""What becomes of one requirement, and of a list of them."""

import re

from packaging.utils import canonicalize_name

from codemods.mmdet.stacks import Stack

_REQUIREMENT = re.compile(
    r"(?P<name>[A-Za-z][\w.-]*)(?P<extras>\[[\w, -]*\])?"
    r"(?P<range>\s*(?:[<>=!~]=?=?\s*[\w.*+$(){}-]+(?:=\w[\w.*]*)?(?:\s*,\s*)?)*)(?P<marker>\s*;.*)?"
)
_OLD_COCO_FORKS = re.compile(r"(?:-e )?git\+\S+open-mmlab/cocoapi\S*subdirectory=(\w+)\S*")
# It still uses `numpy.float`; the release on PyPI does not.
_COCO_FROM_GIT = re.compile(r"(?:-e )?git\+\S+/cocodataset/cocoapi(?:\.git)?#\S*PythonAPI\S*")


def package_of(requirement: str) -> str | None:
    match = _REQUIREMENT.fullmatch(requirement.strip())
    return canonicalize_name(match["name"]) if match else None


def is_mmcv(requirement: str) -> bool:
    return package_of(requirement) in ("mmcv", "mmcv-full", "mmcv-lite")


def repinned(requirement: str, stack: Stack, conda: bool = False) -> str:
    """The requirement for the new stack; an exact pin stays exact. Others come back unchanged."""
    if fork := _OLD_COCO_FORKS.fullmatch(requirement):
        return fork[1]
    if _COCO_FROM_GIT.fullmatch(requirement):
        return "pycocotools"
    match = _REQUIREMENT.fullmatch(requirement)
    pin = stack.pin(match["name"]) if match else None
    if not match or not pin:
        return requirement
    written = match["range"].strip()
    loose = conda and re.fullmatch(r"=([\d.]+)(?:=.*)?", written)
    same_package = canonicalize_name(match["name"]) in (canonicalize_name(pin.name), "pytorch")
    if same_package and pin.keeps(f"=={loose[1]}" if loose else written):
        return requirement
    if not pin.allowed:
        allowed = ""
    elif (loose or re.fullmatch(r"==[^,]*", written)) and not pin.newest:
        allowed = f"{'=' if loose else '=='}{pin.tested}"
    else:
        allowed = "<2" if pin.name == "numpy" and pin.refused else pin.allowed
    name = match["name"] if same_package else pin.name
    return f"{name}{match['extras'] or ''}{allowed}{match['marker'] or ''}"


def repinned_list(requirements: list[str], stack: Stack, conda: bool = False) -> list[list[str]]:
    """For each requirement, what stands in its place: nothing, itself, or more."""
    results = [[repinned(one, stack, conda)] for one in requirements]
    mmcv = next((result for result in results if is_mmcv(result[0])), None)
    if mmcv is None:
        return results
    present = {package_of(result[0]) for result in results}
    mmcv += [one for one in stack.beside_mmcv if package_of(one) not in present]
    return [[one for one in result if one not in stack.obsolete] for result in results]
