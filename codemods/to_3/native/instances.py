"""Code that makes `InstanceData` of what 2.x passed one by one."""

import ast

from codemods.to_3.native.protocols import FIELDS, NAMES, Role
from codemods.to_3.native.variables import Variables, is_none
from migrate.api import PythonFile


def instance_data(file: PythonFile, **fields: str) -> str:
    name = "InstanceData"
    if name not in file.bindings():  # 2.x had one too, and its import is moved later
        name = file.require("mmengine.structures.InstanceData")
    return f"{name}({', '.join(f'{key}={value}' for key, value in fields.items())})"


def annotations(variables: Variables, given: dict[Role, ast.expr], is_batch: bool) -> str:
    file = variables.file
    fields = {role: given[role] for role in FIELDS if not is_none(given.get(role))}
    for role, value in fields.items():  # 3.x assigners need labels even where they sample
        if isinstance(value, ast.IfExp) and is_none(value.body):
            fields[role] = value.orelse
    sources = {variables.whole(value, role) for role, value in fields.items()}
    if len(sources) == 1 and (source := sources.pop()):
        return source
    codes = {role.value: file.code(value) for role, value in fields.items()}
    items = {name: name for name in codes} if is_batch else dict(codes)
    if "labels" not in items and "bboxes" in items:
        long = f"{file.require('torch')}.long"
        items["labels"] = "{0}.new_zeros(len({0}), dtype={1})".format(items["bboxes"], long)
    if not is_batch:
        return instance_data(file, **items)
    source = ", ".join(codes.values())
    source = f"zip({source})" if len(codes) > 1 else source
    return f"[{instance_data(file, **items)} for {', '.join(codes)} in {source}]"


def ignored(variables: Variables, value: ast.expr | None, is_batch: bool) -> str | None:
    if value is None or is_none(value) or variables.is_refused(value):
        return None
    if source := variables.whole(value, Role.IGNORED):
        return source
    code = variables.file.code(value)
    item = "bboxes" if is_batch else code
    made = f"None if {item} is None else {instance_data(variables.file, bboxes=item)}"
    return f"{code} and [{made} for bboxes in {code}]" if is_batch else made


def image_meta(variables: Variables, given: dict[Role, ast.expr]) -> str | None:
    """Early methods got two of its items in place of it."""
    file = variables.file
    if Role.METAS in given:
        return file.code(given[Role.METAS])
    items = {role: given[role] for role in (Role.SHAPE, Role.SCALE) if role in given}
    for role, node in items.items():
        match variables.value(node):
            case ast.Subscript(meta, ast.Constant(role.value)):
                return file.code(meta)
            case ast.Name(name) if variables.roles.get(name) is role:
                return NAMES[Role.METAS, False]
    codes = [f"{role.value}={file.code(node)}[:2]" for role, node in items.items()]
    return f"dict({', '.join(codes)})" if codes else None


class Locals:
    """Gives long arguments a variable of their own, above the statement that passes them."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        self._made: dict[str, tuple[str, ast.stmt]] = {}

    def named(self, name: str, code: str, call: ast.Call) -> str:
        file, statement = self.variables.file, self.variables.file.statement(call)
        inside = {type(one) for one in file.ancestors(call)} - {
            *map(type, file.ancestors(statement))
        }
        is_conditional = inside & {ast.ListComp, ast.GeneratorExp, ast.Lambda, ast.IfExp, ast.If}
        conversion = self.variables.conversion
        taken = conversion and any(one.name == name for one in conversion.new)
        if "(" not in code or is_conditional or taken or not self.variables.is_free(name):
            return code
        if self.earlier(name, call) != code:
            file.insert_before(statement, f"{name} = {code}")
            self._made[name] = code, statement
        return name

    def earlier(self, name: str, call: ast.Call) -> str | None:
        """What the variable was set to, if that still holds at this call."""
        code, place = self._made.get(name, ("", None))
        file = self.variables.file
        if not place or not {*file.block(place)} & {*file.ancestors(call)}:
            return None
        read = {one.id for one in ast.walk(ast.parse(code)) if isinstance(one, ast.Name)}
        stores = (use for one in read for use in self.variables.uses(one))
        between = (one for one in stores if place.lineno <= one.lineno < call.lineno)
        return code if all(isinstance(one.ctx, ast.Load) for one in between) else None
