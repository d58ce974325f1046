"""The values that a script gives to config keys: from code to data, and back.

An expression that only a run can evaluate gets a stand-in: a number or text that nothing else
equals. Wherever the config codemods move it, it is written back as that expression.
"""

import ast
import re
from typing import Any

from migrate.api import PythonFile, dotted

_TOKEN = re.compile("(\ue000\\d+\ue001)")
_NOT_GIVEN: Any = object()


class Unknown(Exception):
    """An edit cannot be followed without running the script."""


def literal_named(file: PythonFile, node: ast.expr) -> ast.expr | None:
    """The dict or list of dicts that a variable stands for, if it is set once and never changed."""
    if not isinstance(node, ast.Name):
        return None
    scope = file.scope_of(node)
    uses = [
        one for one in file.nodes(ast.Name) if one.id == node.id and file.scope_of(one) is scope
    ]
    stores = [file.parent(one) for one in uses if not isinstance(one.ctx, ast.Load)]
    if any(isinstance(file.parent(one), ast.Attribute | ast.Subscript) for one in uses):
        return None
    match stores:
        case [ast.Assign([ast.Name()], value)] if entries(value) is not None:
            return value
        case [ast.Assign([ast.Name()], ast.List([first, *_]) as value)]:
            return value if entries(first) is not None else None
    return None


def entries(node: ast.expr) -> list[tuple[Any, ast.expr]] | None:
    """The keys and values of a dict that is written out; the key of `**more` is None."""
    match node:
        case ast.Call(function, [], keywords) if dotted(function) in ("dict", "ConfigDict"):
            return [(one.arg, one.value) for one in keywords]
        case ast.Dict(keys, values) if all(isinstance(k, ast.Constant | None) for k in keys):
            return [(getattr(k, "value", None), v) for k, v in zip(keys, values, strict=True)]
    return None


class Values:
    """Another `trial` has other stand-ins: a result that is the same in both is no accident."""

    def __init__(self, file: PythonFile, trial: int, sections: dict[ast.expr, Any]) -> None:
        self.file, self.trial = file, trial
        self.sections = sections
        """What each expression that reads a dict or list from the config gives."""
        self._codes: dict[Any, str] = {}
        self._spellings: dict[str, str] = {}
        self._made: dict[tuple[ast.expr, str], Any] = {}

    def of(self, node: ast.expr, like: Any = None) -> Any:
        """The value of `node`. `like` is the value that it replaces, which tells its type."""
        node = literal_named(self.file, node) or node
        if node in self.sections:
            return self.sections[node]
        if isinstance(node, ast.Constant):
            if isinstance(node.value, float):
                self._spellings[repr(node.value)] = self.file.code(node)
            return node.value
        if (found := entries(node)) is not None:
            section: dict[Any, Any] = {}
            for key, value in found:
                if key is not None:
                    section[key] = self.of(value, like.get(key) if isinstance(like, dict) else None)
                elif isinstance(more := self.of(value, {}), dict):
                    section |= more
            return section
        if isinstance(node, ast.List | ast.Tuple) and ast.Starred not in map(type, node.elts):
            models = like if isinstance(like, list | tuple) and like else [None]
            items = [self.of(one, _like(one, models)) for one in node.elts]
            return items if isinstance(node, ast.List) else tuple(items)
        if (node, repr(type(like))) not in self._made:
            self._made[node, repr(type(like))] = self._stand_in(self._operand(node), like)
        return self._made[node, repr(type(like))]

    def now_stands_at(self, value: Any, target: str) -> None:
        """Later uses read a computed value from the config, and do not compute it again."""
        known = self._known(value)
        if known and not known.isidentifier() and not isinstance(value, list | tuple):
            self._name(value, target)

    def code(self, value: Any, indent: str = "", room: int = 0) -> str:
        """`value` as its author would write it, if it starts with `room` columns left."""
        if (known := self._known(value)) is not None:
            return known
        style, inner = self.file.style, indent + self.file.style.indent
        if isinstance(value, dict):
            if not all(isinstance(key, str) and key.isidentifier() for key in value):
                pairs = (f"{self.code(k)}: {self.code(v, indent, 999)}" for k, v in value.items())
                return f"{{{', '.join(pairs)}}}"
            space = max(style.width - len(inner), room - 6)
            items = [f"{k}={self.code(v, inner, space - len(k) - 2)}" for k, v in value.items()]
            return style.bracketed("dict", items, indent, room)
        if isinstance(value, list | tuple):
            items = [self.code(one, inner, style.width - len(inner) - 1) for one in value]
            flat = ", ".join(items)
            if isinstance(value, tuple):
                return f"({flat}{',' * (len(items) == 1)})"
            if (len(flat) + 2 <= room and "\n" not in flat) or not isinstance(
                value[0] if value else 0, dict
            ):
                return f"[{flat}]"
            return "[\n" + "".join(f"{inner}{item},\n" for item in items) + f"{indent}]"
        if isinstance(value, str):
            return self._text(value)
        return self._spellings.get(repr(value), repr(value))

    def _operand(self, node: ast.expr) -> str:
        code = self.file.code(node)
        needs_brackets = isinstance(node, ast.NamedExpr | ast.Yield) or (
            "\n" in code and not isinstance(node, ast.Call | ast.ListComp | ast.Subscript)
        )
        return f"({code})" if needs_brackets else code

    def _stand_in(self, code: str, like: Any) -> Any:
        serial = 2 * len(self._codes) + self.trial
        value: Any
        if isinstance(like, list | tuple) and like and not isinstance(like[0], dict):
            parts = [self._stand_in(f"{_atom(code)}[{i}]", one) for i, one in enumerate(like)]
            value = parts if isinstance(like, list) else tuple(parts)
            self._codes[repr(parts[::-1])] = f"{_atom(code)}[::-1]"
        elif isinstance(like, dict | list | tuple):
            raise Unknown
        elif isinstance(like, int) and not isinstance(like, bool):
            value = 1_000_003 + 1009 * serial
        else:
            value = (
                0.371_903 + serial / 9973 if isinstance(like, float) else f"\ue000{serial}\ue001"
            )
        self._name(value, code)
        return value

    def _name(self, value: Any, code: str) -> None:
        self._codes[repr(list(value) if isinstance(value, tuple) else value)] = code
        if isinstance(value, int):
            self._codes[repr(value + 1)] = f"{_atom(code)} + 1"

    def _known(self, value: Any) -> str | None:
        return self._codes.get(repr(list(value) if isinstance(value, tuple) else value))

    def _text(self, value: str) -> str:
        """Stand-ins may have become part of a longer text, such as a path under `data_root`."""

        def joined(text: str) -> str:
            parts = [part for part in _TOKEN.split(text) if part] or [""]
            codes = [self._known(part) or self.file.style.adapt(repr(part)) for part in parts]
            return " + ".join(map(_atom, codes)) if len(codes) > 1 else codes[0]

        folders = re.split("(?<=\ue001)/|(?<=.)/(?=\ue000)", value)
        if len(folders) == 1:
            return joined(value)
        return f"os.path.join({', '.join(map(joined, folders))})"


def _like(item: ast.expr, models: Any) -> Any:
    """Of the old items, the one of the same `type`, or else the first."""
    kind = getattr(dict(entries(item) or ()).get("type"), "value", _NOT_GIVEN)
    return next((m for m in models if isinstance(m, dict) and m.get("type") == kind), models[0])


def _atom(code: str) -> str:
    node = ast.parse(f"({code})", mode="eval").body
    is_atom = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant)
    return code if is_atom else f"({code})"
