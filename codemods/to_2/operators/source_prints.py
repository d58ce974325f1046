"""Fingerprints of kernel sources, a definition at a time.

They are taken of the ported text, and leave out what cannot change a result: layout, comments,
argument checks, device guards and streams. So a copy that only followed torch's API is the same.
"""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node

from codemods.to_2.operators.cpp import CppFile
from codemods.to_2.operators.porting import ported

_CONTAINERS = ("translation_unit", "namespace_definition", "declaration_list")
_CONDITIONS = ("preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif")
_IDLE = ("comment", "preproc_include", "preproc_call", "using_declaration", ";")
_CHECK = r"(TORCH_CHECK|AT_CHECK|AT_ASSERTM?|assert|CHECK_(CUDA|CPU|CONTIGUOUS|INPUT)) "
_HARMLESS = re.compile(
    rf"(#define )?{_CHECK}.*|printf .*|cudaDeviceSynchronize \( \) ;"
    r"|\w+ \( cudaGetLastError \( \) \) ;"
    r"|(const )?(\w+ :: )*(Optional)?(Device|CUDA)Guard .*"
    r"|\w+ stream = at :: cuda :: getCurrentCUDAStream \( \) ;"
)
_NEUTRAL = (
    (r" , 0 , (stream|at :: cuda :: getCurrentCUDAStream \( \))(?= >)", ""),
    (r"\b(at|torch) :: |\bconst |(?<=Tensor )& ", ""),
    (r"\. device \( \) \. is_cuda", ". is_cuda"),
    (r"\b(AT|C10)_CUDA_CHECK\b", "CUDA_CHECK"),
    (r"\bcuda :: ATenCeilDiv\b", "ceil_div"),
    (r"\b(TORCH|AT)_CHECK\b", "CHECK"),
    (" ", ""),
)


@dataclass(frozen=True)
class Definition:
    name: str
    hash: str
    statements: tuple[tuple[str, str], ...]
    """The hash and the code of each, to show where a copy departs from what is known."""


@lru_cache(maxsize=512)
def definitions(text: str, is_cython: bool = False) -> tuple[Definition, ...]:
    if is_cython:
        lines = (re.sub(r"#.*", "", line).strip() for line in text.splitlines())
        statements = tuple((_hash(line.split(), 3), line) for line in lines if line)
        return (Definition("the module", _hash([one for one, _ in statements], 6), statements),)
    file = CppFile(ported(text))
    starts = [token.start for token in file.tokens]

    def indices(node: Node) -> range:
        return range(bisect_left(starts, node.start_byte), bisect_left(starts, node.end_byte))

    harmless: set[int] = set()
    kinds = "expression_statement", "declaration", "preproc_function_def", "preproc_def"
    for node in file.nodes(*kinds):
        if _HARMLESS.fullmatch(" ".join(file.words[one] for one in indices(node))):
            harmless.update(indices(node))
    found = []
    for node in _top_level(file.root):
        if kept := [one for one in indices(node) if one not in harmless]:
            whole = _hash([file.words[one] for one in kept], 6)
            found.append(Definition(_name(file, node), whole, tuple(_statements(file, kept))))
    return tuple(found)


def file_hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def bound_functions(text: str) -> set[str]:
    """The names that the source gives to Python."""
    file = CppFile(text)
    return {word.strip('"') for at in file.find(". def (") for word in file.words[at + 3 : at + 4]}


def _top_level(node: Node) -> Iterator[Node]:
    labels = [node.child_by_field_name(field) for field in ("name", "condition")]
    for child in node.named_children:
        if child.type in (*_CONTAINERS, *_CONDITIONS):
            yield from _top_level(child)
        elif child not in labels and child.type not in _IDLE and not _only_declares(child):
            yield child


def _only_declares(node: Node) -> bool:
    """A prototype, or the macro that guards a header."""
    if node.type == "preproc_def":
        return node.child_by_field_name("value") is None
    declarator = node.child_by_field_name("declarator") if node.type == "declaration" else None
    return declarator is not None and declarator.type == "function_declarator"


def _name(file: CppFile, node: Node) -> str:
    kinds = "function_declarator", "init_declarator", "struct_specifier", "class_specifier"
    owner = next(file.nodes(*kinds, within=node), node)
    name = owner.child_by_field_name("declarator") or owner.child_by_field_name("name")
    return file.code(*name.byte_range) if name else "the code"


def _statements(file: CppFile, indices: list[int]) -> Iterator[tuple[str, str]]:
    first = 0
    for last, index in enumerate(indices):
        if file.words[index] in (";", "{", "}") or index == indices[-1]:
            part = indices[first : last + 1]
            code = file.code(*file.span(range(part[0], index + 1)))
            yield _hash([file.words[one] for one in part], 3), code
            first = last + 1


def _hash(words: list[str], size: int) -> str:
    text = " ".join(words)
    for pattern, neutral in _NEUTRAL:
        text = re.sub(pattern, neutral, text)
    return hashlib.blake2b(text.encode(), digest_size=size).hexdigest()
