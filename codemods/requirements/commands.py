"""Install commands in Dockerfiles and shell scripts."""

import re

from codemods.mmdet.stacks import Stack
from codemods.requirements.formats import replace_items, with_new_python

_INSTALL = re.compile(
    r"""\b(?P<tool>pip3?|mim|conda|mamba|micromamba) +(?:install|create)\b"""
    r"""(?P<arguments>(?:\\\n|"[^"\n]*"|'[^'\n]*'|[^\n;&|#"'])*)"""
)
# A word that is a requirement, and not the value of an option.
_WORD = re.compile(
    r"""(?<=\s)(?<!-[cnrfeip] )(?<!--name )(?<!--channel )(?P<quote>["']?)"""
    r"""(?P<item>[A-Za-z](?:[^\s"'\\])*)(?P=quote)(?=\s|$)"""
)
_IMAGE_TAG = re.compile(r"(?m)^(FROM +pytorch/pytorch:)[\d.]+-cuda[\d.]+-cudnn\d+")
_WHEEL_INDEX = re.compile(r"(/mmcv/dist/)cu\d+/torch[\d.x]+(?=/)")
_TORCH_INDEX = re.compile(r"(pytorch\.org/whl/)cu\d+")


def install_commands(text: str, stack: Stack) -> str:
    def spell(match: re.Match[str], items: list[str]) -> str:
        quotes = (match["quote"] or ('"' if re.search("[<>;]", item) else "") for item in items)
        return " ".join(f"{quote}{item}{quote}" for quote, item in zip(quotes, items, strict=True))

    def command(match: re.Match[str]) -> str:
        old = match["arguments"]
        new = replace_items(
            old, _WORD, stack, spell, " ?", conda="pip" not in match["tool"] != "mim"
        )
        if new != old:
            torch, cuda, _ = _image_parts(stack)
            short = f"cu{cuda.replace('.', '')}"
            new = _WHEEL_INDEX.sub(rf"\g<1>{short}/torch{torch.rpartition('.')[0]}.0", new)
            new = _TORCH_INDEX.sub(rf"\g<1>{short}", new).rstrip(" ") + old[len(old.rstrip(" ")) :]
        return match[0].removesuffix(old) + with_new_python(new, stack)

    return _INSTALL.sub(command, text)


def dockerfile(text: str, stack: Stack) -> str:
    text = _IMAGE_TAG.sub(rf"\g<1>{stack.image}", install_commands(text, stack))
    if re.search(r"(?m)^FROM +pytorch/pytorch:\$", text):
        for name, value in zip(("PYTORCH", "CUDA", "CUDNN"), _image_parts(stack), strict=True):
            text = re.sub(rf"""(?m)^(ARG {name}=["']?)[\d.]+""", rf"\g<1>{value}", text)
    return with_new_python(text, stack)


def _image_parts(stack: Stack) -> list[str]:
    return re.split("-cuda|-cudnn", stack.image)
