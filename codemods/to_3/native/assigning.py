"""Calls of assigners and samplers, which now take instances."""

import ast

from codemods.mmdet.target import parsed, runtime
from codemods.to_3.native.instances import Locals, annotations, ignored, instance_data
from codemods.to_3.native.parts import Part, Parts, stock_member
from codemods.to_3.native.protocols import FIELDS, METHODS, Kind, Obstacle, Role
from codemods.to_3.native.signatures import Parameter, read_parameters
from codemods.to_3.native.variables import Variables, is_none
from migrate.api import PythonFile, last_name

PREDICTED = "pred_instances"
#: The field of `pred_instances` for each parameter of a stock assigner. Else the first is `priors`.
_FIELDS = {
    **dict.fromkeys(("anchor", "anchors", "squares", "priors", "points", "bboxes"), "priors"),
    **dict.fromkeys(("pred_scores", "cls_scores"), "scores"),
    **dict.fromkeys(("decode_bboxes", "decoded_bboxes", "bbox_preds"), "bboxes"),
    "bbox_pred": "decoder_priors",
    "box_responsible_flags": "responsible_flags",
    "approxs": "approxs",
}
_USUAL = ("MaxIoUAssigner", "ATSSAssigner")
_SAMPLE = "self, assign_result, bboxes, gt_bboxes, gt_labels=None"


def predicted_fields(parameters: list[Parameter], kind: Kind) -> dict[str, str]:
    """The parameters that travel in `pred_instances`, each with its field."""
    plain = [one.name for one in parameters if not one.role and not one.star]
    if kind is Kind.SAMPLER:
        return dict.fromkeys(plain[1:2], "priors")
    fields = {name: _FIELDS[name] for name in plain if name in _FIELDS}
    return fields if "priors" in fields.values() else fields | dict.fromkeys(plain[:1], "priors")


def convert_assigning(file: PythonFile, parts: Parts) -> None:
    for part, method in parts.methods(file):
        variables = Variables(file, part, method)
        local, assigned = Locals(variables), {}
        for call in file.calls_named("assign", "sample", within=method):
            roles = {
                *map(variables.role, call.args),
                *(variables.role(k.value) for k in call.keywords),
            }
            holder = getattr(call.func, "value", call)
            is_stated = (last_name(variables.value(holder)) or "").endswith(("assigner", "sampler"))
            if Role.BOXES not in roles and not is_stated:
                continue
            if last_name(call.func) == "assign":
                assigned = _convert(
                    local, call, _signature(variables, parts, call), Kind.ASSIGNER, {}
                )
            else:
                parameters = read_parameters(parsed(_SAMPLE), METHODS[Kind.SAMPLER]["sample"])
                _convert(local, call, parameters, Kind.SAMPLER, assigned)


def _signature(variables: Variables, parts: Parts, call: ast.Call) -> list[Parameter]:
    """That of the assigner which the configs name, and which takes the boxes in this place."""
    part = variables.part
    roles = [*map(variables.role, call.args)]
    place = roles.index(Role.BOXES) if Role.BOXES in roles else None
    for types in (sorted(part.beside), _USUAL):
        known = [one for name in types if (one := _parameters(parts, name))]
        known = [one for one in known if any(p.role is Role.BOXES for p in one)]
        fitting = [
            one
            for one in known
            if len(one) >= len(roles) and (place is None or one[place].role is Role.BOXES)
        ]
        forms = {
            tuple(
                one.role or predicted_fields(found, Kind.ASSIGNER).get(one.name)
                for one in found[: len(roles)]
            ): found
            for found in fitting
        }
        if len(forms) == 1:
            return forms.popitem()[1]
    raise Obstacle(f"it is unclear which assigner {variables.method.name} calls")


def _parameters(parts: Parts, name: str) -> list[Parameter] | None:
    own: Part | None = next((one for one in parts if name in one.own.registered), None)
    if own:
        conversion = own.conversion("assign") if own.kind is Kind.ASSIGNER else None
        return conversion.old if conversion else None
    short = f"mmdet.{name}"
    found = stock_member("v2", [short, *runtime("v2").ancestors.get(short, "").split()], "assign")
    method = METHODS[Kind.ASSIGNER]["assign"]
    return read_parameters(parsed(found[1]), method) if found and found[1] else None


def _convert(
    local: Locals,
    call: ast.Call,
    parameters: list[Parameter],
    kind: Kind,
    assigned: dict[Role, ast.expr],
) -> dict[Role, ast.expr]:
    variables, file = local.variables, local.variables.file
    if len(call.args) > len(parameters) or any(isinstance(one, ast.Starred) for one in call.args):
        raise Obstacle(f"the arguments for the {kind.value} in {variables.method.name} are unclear")
    given = {one.name: value for one, value in zip(parameters, call.args, strict=False)}
    given |= {one.arg: one.value for one in call.keywords if one.arg}
    boxes = next(i for i, one in enumerate(parameters) if one.role is Role.BOXES)
    by_role = {
        one.role: given.pop(one.name) for one in parameters if one.role and one.name in given
    }
    if Role.BOXES not in by_role:
        raise Obstacle(f"{variables.method.name} gives the {kind.value} no boxes")
    if assigned and file.code(assigned[Role.BOXES]) == file.code(by_role[Role.BOXES]):
        by_role = {role: assigned[role] for role in FIELDS if role in assigned} | by_role
    fields = {
        field: given.pop(name)
        for name, field in predicted_fields(parameters, kind).items()
        if name in given
    }
    codes = {field: file.code(value) for field, value in fields.items() if not is_none(value)}
    if "approxs" in codes:
        codes["approxs"] += f".view(-1, {file.code(given.pop('approxs_per_octave'))}, 4)"
    predicted = instance_data(file, **codes)
    earlier = local.earlier(PREDICTED, call) or ""
    is_made = kind is Kind.SAMPLER and any(
        f"priors={codes['priors']}{end}" in earlier for end in ",)"
    )
    predicted = PREDICTED if is_made else local.named(PREDICTED, predicted, call)
    leading = [file.code(given.pop(one.name)) for one in parameters[:boxes] if one.name in given]
    passed = [*leading, predicted] if kind is Kind.SAMPLER else [predicted, *leading]
    passed.append(local.named("gt_instances", annotations(variables, by_role, False), call))
    if Role.METAS in by_role:
        passed.append(file.code(by_role[Role.METAS]))
    required = [one.name for one in parameters if one.default is None and one.name in given]
    passed += [file.code(given.pop(name)) for name in required]
    if kind is Kind.ASSIGNER and (made := ignored(variables, by_role.get(Role.IGNORED), False)):
        passed.append(local.named("gt_instances_ignore", made, call))
    passed += [f"{name}={file.code(value)}" for name, value in given.items()]
    passed += [f"**{file.code(one.value)}" for one in call.keywords if not one.arg]
    file.replace(call, f"{file.code(call.func)}({', '.join(passed)})")
    return by_role
