"""Old spellings of torch's C++ API, and those that torch 1.13 and all later ones understand."""

import re
from collections.abc import Iterator

from codemods.to_2.operators.cpp import CppFile, Edit, Token

_CONTEXT, _CEIL = "ATen/cuda/CUDAContext.h", "ATen/ceil_div.h"
_ALLOCATOR = "c10/cuda/CUDACachingAllocator.h"
_STREAM = "at::cuda::getCurrentCUDAStream"
_HEADERS = {
    "THC/THC.h": _CONTEXT,
    "THC/THCGeneral.h": _CONTEXT,
    "THC/THCAtomics.cuh": "ATen/cuda/Atomic.cuh",
    "THC/THCDeviceUtils.cuh": "ATen/cuda/DeviceUtils.cuh",
    "TH/TH.h": "ATen/ATen.h",
}
_SPELLINGS = {
    "AT_CHECK": "TORCH_CHECK",
    "THAssert": "TORCH_INTERNAL_ASSERT",
    "THCudaCheck": "C10_CUDA_CHECK",
    "THCCeilDiv": "at::ceil_div",
    "THCRoundUp": "at::round_up",
    "at :: IntList": "at::IntArrayRef",
    "torch :: IntList": "torch::IntArrayRef",
    "type ( ) . is_cuda": "is_cuda",
    "type ( ) . scalarType": "scalar_type",
    "at :: globalContext ( ) . getCurrentCUDAStream": _STREAM,
}
# These took THC's state as their first argument.
_STATELESS = {
    "THCudaMalloc": ("c10::cuda::CUDACachingAllocator::raw_alloc", 2),
    "THCudaFree": ("c10::cuda::CUDACachingAllocator::raw_delete", 2),
    "THCState_getCurrentStream": (_STREAM, 1),
}
_DECLARED_IN = {
    "C10_CUDA_CHECK": "c10/cuda/CUDAException.h",
    "at::ceil_div": _CEIL,
    "at::round_up": _CEIL,
    "CUDACachingAllocator::": _ALLOCATOR,
    _STREAM: _CONTEXT,
}
_WARP_CALLS = ("__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all")
_GONE = re.compile(
    r"TH(C|Cuda\w*|(Float|Double|Half|Long|Int|Byte)?)(State|Tensor|Storage|Blas|Numerics)\w*"
    r"|THCuda[A-Z]\w*|THError|THArgCheck|<THC?/.*|\"THC?/.*"
)


def ported(text: str) -> str:
    file = CppFile(text)
    rules = (_spellings, _dispatch, _pointers, _stateless, _errors, _factories, _warps, _atomics)
    edits = [edit for rule in rules for edit in rule(file)]
    if edits := [*edits, *_includes(file, edits)]:
        text = file.edited(edits)
    if "THCState" not in file.words:
        return text
    file = CppFile(text)
    return file.edited(unused) if (unused := list(_unused_state(file))) else text


def unported(file: CppFile) -> list[Token]:
    """What torch has removed and nothing here replaces."""
    return [token for token in file.tokens if _GONE.fullmatch(token.text)]


def _spellings(file: CppFile) -> Iterator[Edit]:
    for old, new in _SPELLINGS.items():
        if not _is_own(file, old):
            for index in file.find(old):
                yield *file.span(range(index, index + len(old.split()))), new


def _is_own(file: CppFile, name: str) -> bool:
    """Authors who met a newer torch often brought the old name back themselves."""
    if name not in file.words:
        return False
    heads = (one.child_by_field_name("declarator") for one in file.nodes("function_declarator"))
    is_function = any(one and one.text == name.encode() for one in heads)
    return is_function or any(True for _ in file.find(f"#define {name}"))


def _dispatch(file: CppFile) -> Iterator[Edit]:
    for index, word in enumerate(file.words):
        for argument in file.arguments(index + 1) if word.startswith("AT_DISPATCH_") else ():
            if file.words[argument.stop - 3 : argument.stop] == ["type", "(", ")"]:
                yield *file.tokens[argument.stop - 3][1:], "scalar_type"


def _pointers(file: CppFile) -> Iterator[Edit]:
    for index in () if _is_own(file, "data") else file.find("data <"):
        following = " ".join(file.words[index + 2 : index + 12])
        is_member = file.words[index - 1] in (".", "->", "template")
        if is_member and re.match(r"[\w :]+> \( \)", following):
            yield *file.tokens[index][1:], "data_ptr"


def _stateless(file: CppFile) -> Iterator[Edit]:
    for old, (new, count) in _STATELESS.items():
        for index in file.find(f"{old} ("):
            if len(arguments := file.arguments(index + 1)) == count:
                rest = arguments[1].start if count > 1 else arguments[0].stop
                yield file.tokens[index].start, file.tokens[rest].start, f"{new}("


def _errors(file: CppFile) -> Iterator[Edit]:
    """Only plain messages: TORCH_CHECK does not fill in a format."""
    for index in file.find("THError ("):
        if len(file.arguments(index + 1)) == 1:
            yield *file.span(range(index, index + 2)), "TORCH_CHECK(false, "
    for index in file.find("THArgCheck ("):
        if len(arguments := file.arguments(index + 1)) == 3:
            yield *file.tokens[index][1:], "TORCH_CHECK"
            yield file.span(arguments[0])[1], file.span(arguments[1])[1], ""


def _factories(file: CppFile) -> Iterator[Edit]:
    """`at::zeros(torch::CUDA(at::kFloat), sizes)` has the sizes first now."""
    for name in ("zeros", "ones", "empty"):
        for index in file.find(f":: {name} ("):
            if len(arguments := file.arguments(index + 2)) == 2:
                first = "".join(file.words[one] for one in arguments[0])
                if re.fullmatch(r"(at|torch)::(CUDA|CPU)\(.*\)|.*\.type\(\)", first):
                    kind, sizes = map(file.span, arguments)
                    yield *kind, file.code(*sizes)
                    yield *sizes, f"{file.code(*kind)}.options()"


def _warps(file: CppFile) -> Iterator[Edit]:
    """From compute capability 7.0 on, these must name the threads that take part."""
    for name in _WARP_CALLS:
        for index in () if _is_own(file, name) else file.find(f"{name} ("):
            yield *file.span(range(index, index + 2)), f"{name}_sync(__activemask(), "


def _atomics(file: CppFile) -> Iterator[Edit]:
    """CUDA has had its own `atomicAdd` for doubles since compute capability 6.0."""
    for function in file.nodes("function_definition"):
        head = function.child_by_field_name("declarator")
        is_guarded = function.parent and function.parent.type.startswith("preproc")
        if head and re.match(rb"atomicAdd\s*\(\s*double\b", head.text or b"") and not is_guarded:
            guard = "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600\n"
            yield function.start_byte, function.start_byte, guard
            yield function.end_byte, function.end_byte, "\n#endif"


def _includes(file: CppFile, edits: list[Edit]) -> Iterator[Edit]:
    present = set(file.includes.values())
    outermost = {one.end_byte for one in file.root.children if one.type == "preproc_include"}
    place = None
    for token, path in file.includes.items():
        end = file.data.find(b"\n", token.end) + 1 or len(file.data)
        if (new := _HEADERS.get(path)) in present:
            yield file.data.rfind(b"\n", 0, token.start) + 1, end, ""
        elif new:
            present.add(new)
            yield token.start, token.end, f"<{new}>"
        if new or (place is None and end in outermost):
            place = end
    used = {path for name, path in _DECLARED_IN.items() if any(name in one[2] for one in edits)}
    if _CONTEXT in present:
        used.discard(_DECLARED_IN["C10_CUDA_CHECK"])
    if missing := sorted(used - present):
        yield place or 0, place or 0, "".join(f"#include <{path}>\n" for path in missing)


def _unused_state(file: CppFile) -> Iterator[Edit]:
    """The allocator starts CUDA itself, which is all that fetching the state did."""
    declarations = list(file.find("THCState *"))
    names = {file.words[index + 2] for index in declarations if index + 2 < len(file.words)}
    if sum(word in names for word in file.words) > len(declarations):
        return
    for node in file.nodes("declaration"):
        kind = node.child_by_field_name("type")
        if kind and kind.text == b"THCState":
            start = file.data.rfind(b"\n", 0, node.start_byte) + 1
            rest = re.compile(rb"[ \t]*(//.*)?\n").match(file.data, node.end_byte)
            is_alone = rest and not file.data[start : node.start_byte].strip()
            yield (start, rest.end(), "") if rest and is_alone else (*node.byte_range, "")
