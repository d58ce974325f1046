"""The names and parameters of a class's own methods."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from codemods.to_3.native.assigning import PREDICTED, predicted_fields
from codemods.to_3.native.docstrings import update_docstring
from codemods.to_3.native.layout import replace_signature
from codemods.to_3.native.parts import Parts
from codemods.to_3.native.protocols import FIELDS, NAMES, Kind, Level, Obstacle, Role
from codemods.to_3.native.signatures import Conversion, Parameter
from codemods.to_3.native.variables import Variables
from migrate.api import PythonFile, dotted

_CHANNELS = "self.cls_out_channels if self.use_sigmoid_cls else 1"


def convert_definitions(file: PythonFile, parts: Parts) -> None:
    for part, method in parts.methods(file):
        variables = Variables(file, part, method)
        if conversion := variables.conversion:
            if (
                conversion.name == "loss_by_feat"
                and conversion.old
                and not conversion.takes(Role.INSTANCES)
            ):
                raise Obstacle("it is unclear which parameters of loss are the annotations")
            _convert(variables, conversion)


def _convert(variables: Variables, conversion: Conversion) -> None:
    file, method, kind = variables.file, variables.method, variables.part.kind
    new, renamed = conversion.new, dict(conversion.renamed)
    opening = []
    if kind in (Kind.ASSIGNER, Kind.SAMPLER):
        fields = predicted_fields(conversion.old, kind)
        new = [one for one in new if one.name not in fields]
        new.insert(int(kind is Kind.SAMPLER), Parameter(PREDICTED))
        opening = [f"{name} = {PREDICTED}.{field}" for name, field in fields.items()]
    metas = conversion.old_name(Role.METAS)
    if metas and conversion.level is not Level.NONE:
        renamed[metas] = NAMES[Role.METAS, conversion.is_batch]
    for old, name in renamed.items():
        if old != name and not variables.is_free(name) and name not in renamed:
            raise Obstacle(f"{method.name} already has a variable {name}")
        for use in variables.uses(old):
            file.replace(use, name)
    opening = [*_unpacked_samples(variables, conversion), *opening]
    opening += _unpacked_fields(variables, conversion)
    body = method.body[1:] if ast.get_docstring(method) else method.body
    if opening:
        file.insert_before(body[0], "\n".join(opening))
    replace_signature(file, method, conversion.name, new)
    update_docstring(file, method, replace(conversion, new=new), renamed)
    _follow_in_decorators(file, method, renamed)


def _unpacked_samples(variables: Variables, conversion: Conversion) -> Iterator[str]:
    if conversion.level is not Level.SAMPLES:
        return

    def is_used(new: Role, *old: Role) -> bool:
        names = {NAMES[new, True], *filter(None, map(conversion.old_name, old))}
        return any(one.id in names for one in variables.file.nodes(ast.Name, variables.method))

    used = {
        NAMES[new, True]: is_used(new, *old)
        for new, old in (
            (Role.INSTANCES, FIELDS),
            (Role.IGNORED_INSTANCES, (Role.IGNORED,)),
            (Role.METAS, (Role.METAS,)),
        )
    }
    samples = NAMES[Role.SAMPLES, True]
    if any(list(used.values())[:2]):
        unpack = variables.file.require("mmdet.models.utils.unpack_gt_instances")
        names = ", ".join(name if is_needed else "_" for name, is_needed in used.items())
        yield f"{names} = {unpack}({samples})"
    elif any(used.values()):
        yield f"{NAMES[Role.METAS, True]} = [sample.metainfo for sample in {samples}]"


def _unpacked_fields(variables: Variables, conversion: Conversion) -> Iterator[str]:
    """The old parameters that the method still reads, from the new ones."""
    file, is_batch = variables.file, conversion.is_batch
    kept = {one.name for one in conversion.new}
    for old in (one for one in conversion.old if one.role and one.name not in kept):
        if old.role is Role.IGNORED and (refusals := variables.refusals(old.name)):
            _never_given(variables, old.name, refusals)
            continue
        fills = list(variables.fills(old.name)) if old.role is Role.IGNORED else []
        filling = [inner for one in fills for inner in ast.walk(one)]
        uses = [one for one in variables.uses(old.name) if one not in filling]
        if conversion.level is Level.NONE:
            for use in uses:
                counts = dotted(getattr(file.parent(use), "func", use)) == "len"
                if not (counts and "sampling_results" in kept):
                    raise Obstacle(
                        f"{variables.method.name} reads {old.name}, which it no longer gets"
                    )
                file.replace(use, "sampling_results")
            continue
        for use in (one for one in variables.uses(old.name) if one in filling):
            file.replace(use, NAMES[Role.IGNORED_INSTANCES, is_batch])
        if uses and old.role is not Role.METAS:
            line = f"{old.name} = {_source(variables, old, is_batch)}"
            if fills:
                file.insert_after(fills[-1], line)
            else:
                yield line


def _never_given(variables: Variables, name: str, refusals: list[ast.stmt]) -> None:
    """2.x passed ignored boxes only on request. 3.x always does, and this code takes none."""
    file = variables.file
    if any({*refusals}.isdisjoint(file.ancestors(one)) for one in variables.uses(name)):
        file.replace(refusals.pop(0), f"{name} = None  # not supported")
    for statement in refusals:
        file.remove(statement)


def _source(variables: Variables, old: Parameter, is_batch: bool) -> str:
    match old.role:
        case Role.IGNORED if is_batch:
            holder = NAMES[Role.IGNORED_INSTANCES, True]
            return f"{holder} and [getattr(ignored, 'bboxes', None) for ignored in {holder}]"
        case Role.IGNORED:
            return f"getattr({NAMES[Role.IGNORED_INSTANCES, False]}, 'bboxes', None)"
        case Role.SHAPE | Role.SCALE:
            return f"{NAMES[Role.METAS, False]}['{old.role.value}']"
        case Role.CHANNELS:
            return _CHANNELS
        case Role.PROPOSALS:
            return f"[results.bboxes for results in {NAMES[Role.RPN_RESULTS, True]}]"
    assert old.role
    holder = "gt" if is_batch else NAMES[Role.INSTANCES, False]
    item = f"{holder}.{old.role.value}"
    if old.role is Role.MASKS and variables.part.kind is Kind.DENSE_MASK:
        # 2.x's detector made tensors of them.
        item += f".to_tensor({variables.file.require('torch')}.bool, {holder}.labels.device)"
    return f"[{item} for gt in {NAMES[Role.INSTANCES, True]}]" if is_batch else item


def _follow_in_decorators(
    file: PythonFile, method: ast.FunctionDef, renamed: dict[str, str]
) -> None:
    """`force_fp32` names parameters."""
    for decorator in method.decorator_list:
        for text in file.nodes(ast.Constant, decorator):
            if text.value in renamed:
                file.replace(text, file.style.adapt(repr(renamed[str(text.value)])))
