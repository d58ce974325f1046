"""The habits of a file's author, so that generated code reads as theirs."""

import re
from dataclasses import dataclass

STRING_OR_COMMENT = re.compile(
    r"""#.*|"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
)
_FIRST_INDENT = re.compile(r"^(?:def|class|if|for|with|try)\b.*:\n+([ \t]+)\S", re.M)


@dataclass(frozen=True)
class Style:
    quote: str
    indent: str
    width: int
    closes_on_own_line: bool
    """Wrapped brackets end on a line of their own, as black writes them."""

    @classmethod
    def of(cls, text: str) -> "Style":
        starts = [s[0] for s in STRING_OR_COMMENT.findall(text) if s[:3] not in ('"""', "'''")]
        quote = '"' if starts.count('"') > starts.count("'") else "'"
        indent = _FIRST_INDENT.search(text)
        like_black = quote == '"' or bool(re.search(r"\(\n.*\n[ \t]*\)", text))
        return cls(quote, indent[1] if indent else "    ", 88 if like_black else 79, like_black)

    def adapt(self, code: str, indent: str = "") -> str:
        """Restyle code that was written with single quotes and four spaces, and indent it."""
        code = STRING_OR_COMMENT.sub(lambda match: self._requote(match[0]), code)
        code = re.sub(r"(?m)^(?: {4})+", lambda match: self.indent * (len(match[0]) // 4), code)
        return re.sub(r"(?m)^(?=.)", indent, code)

    def bracketed(self, head: str, items: list[str], indent: str, room: int) -> str:
        """`head(items)`, wrapped if it is wider than `room`."""
        joined = ", ".join(items)
        if len(head) + len(joined) + 2 <= room and "\n" not in joined:
            return f"{head}({joined})"
        inner = indent + self.indent
        fits = len(inner) + len(joined) < self.width and "\n" not in joined
        body = joined if fits else f",\n{inner}".join(items)
        if self.closes_on_own_line:
            return f"{head}(\n{inner}{body}{'' if fits else ','}\n{indent})"
        return f"{head}(\n{inner}{body})"

    def _requote(self, token: str) -> str:
        plain = token[0] == "'" and not token.startswith("'''") and '"' not in token
        return f"{self.quote}{token[1:-1]}{self.quote}" if plain else token
