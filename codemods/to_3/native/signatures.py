"""The parameters of a method in both series, and which of them correspond."""

import ast
from dataclasses import dataclass, field, replace

from codemods.to_3.native.protocols import FIELDS, NAMES, Level, Method, Role, role_of

_SPLIT_META = {"img_shape": Role.SHAPE, "scale_factor": Role.SCALE}


@dataclass(frozen=True)
class Parameter:
    name: str
    role: Role | None = None
    default: str | None = None
    star: str = ""
    annotation: str | None = None

    def __str__(self) -> str:
        typed = f"{self.star}{self.name}" + (f": {self.annotation}" if self.annotation else "")
        sign = " = " if self.annotation else "="
        return typed if self.default is None else f"{typed}{sign}{self.default}"


@dataclass(frozen=True)
class Conversion:
    name: str
    level: Level | None
    old: list[Parameter]
    new: list[Parameter]
    renamed: dict[str, str] = field(default_factory=dict)
    """Of the parameters without a role."""
    stock: str | None = None
    """The stock class that defines the method; None for the project's own."""

    @property
    def is_batch(self) -> bool:
        return self.level is not Level.IMAGE

    @property
    def keeps_parameters(self) -> bool:
        before, after = (
            [one.name for one in given if not one.star] for given in (self.old, self.new)
        )
        return bool(before) and before == after

    def old_name(self, role: Role) -> str | None:
        return next((one.name for one in self.old if one.role is role), None)

    def takes(self, role: Role) -> bool:
        return any(one.role is role for one in self.new)


def read_parameters(arguments: ast.arguments, method: Method) -> list[Parameter]:
    """Without `self`."""

    def parameter(one: ast.arg, default: ast.expr | None = None, star: str = "") -> Parameter:
        role = role_of(one.arg) if method.level and not star else None
        if method.name == "_predict_by_feat_single":
            role = _SPLIT_META.get(one.arg, role)
        texts = [node and ast.unparse(node) for node in (default, one.annotation)]
        return Parameter(one.arg, role, texts[0] or None, star, texts[1] or None)

    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    found = list(map(parameter, positional, defaults))
    found += [parameter(arguments.vararg, star="*")] if arguments.vararg else []
    found += map(parameter, arguments.kwonlyargs, arguments.kw_defaults)
    found += [parameter(arguments.kwarg, star="**")] if arguments.kwarg else []
    return found[1:] if found and found[0].name == "self" else found


def with_roles_of(own: list[Parameter], overridden: list[Parameter]) -> list[Parameter]:
    """An override may call its parameters anything: they are passed by position."""
    mine, theirs = (
        [one for one in given if not one.star and one.default is None]
        for given in (own, overridden)
    )
    unclaimed = {one.role for one in overridden} - {one.role for one in own}
    # What comes before the annotations differs from head to head.
    pairs = zip(mine[::-1], theirs[::-1], strict=False)
    roles = {one.name: other.role for one, other in pairs if not one.role}
    claimed = {name: role for name, role in roles.items() if role in unclaimed}
    if any(
        one.role and not one.default and one.role not in {*claimed.values()}
        for one in theirs
        if one.role in unclaimed
    ):
        return own
    return [replace(one, role=claimed.get(one.name, one.role)) for one in own]


def converted(old: list[Parameter], method: Method) -> Conversion:
    """The signature that mmdet's own port gives such a method."""
    if method.level is None:
        return Conversion(method.name, None, old, old)
    plain = [one for one in old if not one.role]
    names = [one.name for one in plain if not one.star]
    wanted = method.keywords.split()
    renamed = dict(zip(names, wanted, strict=True)) if len(names) == len(wanted) else {}
    first = next((index for index, one in enumerate(old) if one.role), len(old))
    plain = [replace(one, name=renamed.get(one.name, one.name)) for one in plain]
    before, after = plain[:first], plain[first:]
    required = [one for one in after if one.default is None and not one.star]
    leading, trailing = _gathered({one.role for one in old if one.role}, method.level)
    if method.level is Level.SAMPLES:
        before, required = [*before, *required], []
    new = [*before, *leading, *required, *trailing]
    new += [one for one in after if one not in new]
    return Conversion(method.name, method.level, old, with_defaults(new), renamed)


def _gathered(roles: set[Role], level: Level) -> tuple[list[Parameter], list[Parameter]]:
    def parameters(*wanted: tuple[Role, object]) -> list[Parameter]:
        is_batch = level is not Level.IMAGE
        return [Parameter(NAMES[role, is_batch], role) for role, given in wanted if given]

    if level is Level.NONE:
        return [], []
    if level is Level.SAMPLES:
        return parameters((Role.RPN_RESULTS, Role.PROPOSALS in roles), (Role.SAMPLES, roles)), []
    metas = roles & {Role.METAS, Role.SHAPE, Role.SCALE}
    leading = parameters((Role.INSTANCES, roles & {*FIELDS}), (Role.METAS, metas))
    ignored = parameters((Role.IGNORED_INSTANCES, Role.IGNORED in roles))
    return leading, [replace(one, default="None") for one in ignored]


def with_defaults(parameters: list[Parameter]) -> list[Parameter]:
    """Once a parameter has a default, those after it need one."""
    first = next((i for i, one in enumerate(parameters) if one.default), len(parameters))
    return [
        replace(one, default="None") if index > first and not (one.default or one.star) else one
        for index, one in enumerate(parameters)
    ]


def matched(old: list[Parameter], new: list[Parameter]) -> dict[str, str]:
    """Parameters without a role correspond by name, and the rest of them in order."""
    before, after = ([p.name for p in given if not (p.role or p.star)] for given in (old, new))
    gone = [name for name in before if name not in after]
    added = [name for name in after if name not in before]
    if len(added) > len(gone):  # 2.18 put this among the others
        added = [name for name in added if not name.startswith("score_factor")]
    return dict(zip(gone, added, strict=False))
