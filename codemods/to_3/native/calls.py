"""Calls of methods whose name or parameters change."""

import ast

from codemods.to_3.native.callees import Use, bound, converted_calls
from codemods.to_3.native.instances import Locals, annotations, ignored, image_meta
from codemods.to_3.native.parts import Parts
from codemods.to_3.native.protocols import NAMES, Level, Obstacle, Role
from codemods.to_3.native.signatures import Parameter
from codemods.to_3.native.variables import Variables
from migrate.api import PythonFile


def convert_calls(file: PythonFile, parts: Parts) -> None:
    for part, method in parts.methods(file):
        variables = Variables(file, part, method)
        local = Locals(variables)
        for use in converted_calls(variables):
            callee = f"{file.code(use.method.value)}.{use.conversion.name}"
            if use.conversion.old == use.conversion.new:
                file.replace(use.method, callee)
                continue
            head, first = callee, [file.code(one) for one in use.call.args[: use.skipped]]
            if use.is_mapped:
                head, first = file.code(use.call.func), [callee]
            file.replace(use.call, f"{head}({', '.join([*first, *_arguments(local, use)])})")


def _arguments(local: Locals, use: Use) -> list[str]:
    variables, conversion = local.variables, use.conversion
    file, (kept, given) = variables.file, bound(variables, use)
    roles = {one.name: one.role for one in conversion.old if one.role}
    by_role = {roles[name]: value for name, value in given.items() if name in roles}
    plain = {conversion.renamed.get(n, n): value for n, value in given.items() if n not in roles}
    named = {one.value for one in use.call.keywords}
    passed, is_by_place, has_begun = [file.code(one) for one in kept], True, not kept
    for parameter in (one for one in conversion.new if not one.star):
        value = plain.pop(parameter.name, None)
        code = file.code(value) if value else _gathered(local, use, parameter, by_role)
        if code is None:
            is_by_place = is_by_place and not has_begun
            continue
        # After a star, an optional parameter in between may or may not have been given.
        is_optional = not has_begun and parameter.default is not None
        is_named = value in named or (
            parameter.role is Role.IGNORED_INSTANCES and by_role[Role.IGNORED] in named
        )
        is_by_place, has_begun = is_by_place and not is_named and not is_optional, True
        if use.is_mapped and not is_by_place and not is_named:
            raise Obstacle(f"multi_apply cannot pass {parameter.name} to {conversion.name}")
        passed.append(code if is_by_place else f"{parameter.name}={code}")
    known = {one.name for one in conversion.old}
    passed += [f"{name}={file.code(value)}" for name, value in plain.items() if name not in known]
    return passed + [f"**{file.code(one.value)}" for one in use.call.keywords if not one.arg]


def _gathered(
    local: Locals, use: Use, parameter: Parameter, given: dict[Role, ast.expr]
) -> str | None:
    variables, role = local.variables, parameter.role
    is_batch = use.conversion.is_batch or use.is_mapped
    match role:
        case Role.INSTANCES if given.keys() & {Role.BOXES, Role.LABELS, Role.MASKS}:
            code = annotations(variables, given, is_batch)
            return local.named(NAMES[role, is_batch], code, use.call)
        case Role.IGNORED_INSTANCES if made := ignored(
            variables, given.get(Role.IGNORED), is_batch
        ):
            return local.named(NAMES[role, is_batch], made, use.call)
        case Role.METAS:
            return image_meta(variables, given)
        case Role.SAMPLES:
            return _samples(variables, use, given)
        case Role.RPN_RESULTS:
            is_own = variables.conversion and variables.conversion.takes(role)
            return NAMES[role, True] if is_own else variables.file.code(given[Role.PROPOSALS])
        case Role() if role in given:
            return variables.file.code(given[role])
    return None


def _samples(variables: Variables, use: Use, given: dict[Role, ast.expr]) -> str:
    is_entry = variables.conversion and variables.conversion.level is Level.SAMPLES
    annotated = (Role.BOXES, Role.LABELS, Role.MASKS)
    changed = [one for one in annotated if one in given and not variables.whole(given[one], one)]
    changed = [one for one in changed if not isinstance(given[one], ast.Constant)]
    if not is_entry or changed:
        raise Obstacle(f"{variables.method.name} gives {use.method.attr} annotations of its own")
    return NAMES[Role.SAMPLES, True]
