"""Finding the commands in scripts, Makefiles and manuals, and editing their words in place."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

import tree_sitter
import tree_sitter_bash

from migrate.api import Context

SHELL = ("*.sh", "*.bash", "*.zsh", "*.slurm", "*.sbatch", "*.pbs", "*.job")
MAKEFILES = ("*Makefile", "*makefile", "*.mk")
PIPELINES = ("*.travis.yml", "*.gitlab-ci.yml", "*.github/workflows/*", "*.circleci/*.yml")
_HISTORY = re.compile(r"change_?(?:log|s)|history|news|release", re.I)
_STARTS_SHELL = re.compile(r"#!.*\b(?:ba|z|da|k)?sh\b")
_LOGICAL_LINE = re.compile(r"(?:\\\n|.)+")
_USE = r"""\$(?:{0})\b|\$\{{(?:{0})(?:\[[@*]\])?\}}|\$\((?:{0})\)|%(?:{0})%"""
_PROSE = (("`", "\n"), (r"<\w[\w./ -]*>|[][]", "_"), (r"^[ \t]*[$>] ", " "))
#: For each other language: what to overwrite so that bash reads its commands, and with what.
_AS_BASH = {
    ".bat": (
        (r"(?i)^[ \t@]*(?:rem\b|::).*|^[ \t]*@", " "),
        (r"\\", "/"),
        (r"\^$", "\\"),
        ("[()']", "_"),
    ),
    ".ps1": ((r"(?s)<#.*?#>", " "), (r"\\", "/"), ("`$", "\\"), (r"^[ \t]*&", " ")),
    ".mk": ((r"(?<=^\t)[@+-]+", " "),),
    ".md": _PROSE,
    ".rst": _PROSE,
    ".yml": ((r"^[ \t]*(?:- +)?(?:[\w-]+: +)?", " "),),
    "": (),
}
_ASSIGNMENTS = {
    ".bat": r'(?im)^[ \t_]*set +"?(\w+)=(.*?)"?$',
    ".mk": r"(?m)^(?:export +)?(\w+) *[:?+]?= *((?:\\\n|[^#\n])*)",
    ".ps1": r"""(?m)^[ \t]*\$(\w+) *\+?= *["'](.*)["'] *$""",
}


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    variable: str = ""
    """The variable in whose value it stands, if not in the command itself."""

    @property
    def bare(self) -> str:
        return self.text.replace('"', "").replace("'", "")


@dataclass
class Command:
    words: list[Word]
    edits: list[tuple[int, int, str]] = field(default_factory=list)

    def replace(self, first: Word, last: Word, text: str) -> None:
        """An empty text also takes the space, or the line continuation, before the words."""
        self.edits.append((first.start, last.end, text))

    def append(self, after: Word, text: str) -> None:
        self.edits.append((after.end, after.end, f" {text}"))


def scripts(context: Context) -> list[str]:
    """The project's files of commands, those without an extension among them."""
    plain = (path for path in context.paths if "." not in posixpath.basename(path))
    started = (path for path in plain if _STARTS_SHELL.match(context.workspace.first_line(path)))
    return sorted({*context.matching(*SHELL, *MAKEFILES, "*.bat", "*.cmd", "*.ps1"), *started})


def manuals(context: Context) -> list[str]:
    """The documents that tell readers what to run; a change log tells what once was."""
    paths = context.matching("*.md", "*.rst")
    return [path for path in paths if not _HISTORY.match(posixpath.basename(path))]


class Script:
    def __init__(self, path: str, text: str, *words: str) -> None:
        """With `words`, a line that is read by itself is passed over unless it has one of them."""
        self.text, self._language = text, _language(path)
        self.is_prose = self._language in (".md", ".rst")
        self.commands: list[Command] = []
        self.variables: dict[str, list[list[Word]]] = {}
        """The words of each value that is assigned to a variable."""
        self._bash = text
        for pattern, filler in _AS_BASH.get(self._language, ()):
            self._bash = _overwritten(self._bash, pattern, filler)
        if self._language == ".sh":
            self._read(0, len(text))
            return
        # Line by line, so that what bash cannot read spoils nothing else.
        assignment = re.compile(_ASSIGNMENTS.get(self._language, "(?!)"))
        for line in _LOGICAL_LINE.finditer(self._bash):
            if given := assignment.match(self._bash, *line.span()):
                self._assign(given[1], self._words_in(*given.span(2)))
            elif not words or any(word in line[0] for word in words):
                self._read(*line.span())

    def held_by(self, word: Word) -> str | None:
        """The variable that this word stands for, if it is nothing but that."""
        names = (
            n
            for n in self.variables
            if re.fullmatch(_USE.format(re.escape(n)), word.text.strip('"'))
        )
        return next(names, None)

    def uses(self, variable: str) -> int:
        code = re.sub(r"(?m)^[ \t]*#.*", "", self.text)
        return len(re.findall(_USE.format(re.escape(variable)), code))

    def edited(self) -> str:
        """A removed word that opened a line leaves the break to the word that follows it."""
        text = self.text
        merged: list[tuple[int, int, str]] = []
        for start, end, new in sorted({one for command in self.commands for one in command.edits}):
            while not new and self._bash.endswith((" ", "\t", "\\\n"), 0, start):
                start -= 2 if self._bash[start - 1] == "\n" else 1
            if merged and start <= merged[-1][1] and not (new or merged[-1][2]):
                start = merged.pop()[0]
            merged.append((start, end, new))
        for start, end, new in reversed(merged):
            breaks = list(re.finditer(r"[ \t]*\\\n[ \t]*", self._bash[start:end]))
            if not new and breaks and (rest := re.match(r" +(?=--)", text[end:])):
                new, end = text[start:end][slice(*breaks[-1].span())], end + rest.end()
            text = text[:start] + new + text[end:]
        return text

    def _read(self, start: int, end: int) -> None:
        for node, offset in self._nodes(start, end):
            if node.type == "command":
                words = self._words(node, offset)
                self.commands.append(Command(words))
                for flag, word in pairwise(words):
                    if flag.text in ("-c", "-lc", "--wrap") and word.text[0] in "'\"":
                        self._read(word.start + 1, word.end - 1)
            elif node.type == "variable_assignment":
                self._read_assignment(node, offset)

    def _read_assignment(self, node: tree_sitter.Node, offset: int) -> None:
        name = self._word(node, offset).text.partition("=")[0].removesuffix("+")
        value, words = node.child_by_field_name("value"), []
        if value and value.type == "array":
            items = (one for one in value.named_children if one.type != "comment")
            words = [self._word(one, offset) for one in items]
        elif value:
            whole, inset = self._word(value, offset), value.type in ("string", "raw_string")
            words = self._words_in(whole.start + inset, whole.end - inset)
        self._assign(name, words)
        above = node.parent
        while above and above.type == "declaration_command":
            above = above.parent
        if above and above.type not in ("program", "compound_statement", "do_group"):
            self._assign(name, [])  # it may not run

    def _assign(self, name: str, words: list[Word]) -> None:
        held = [Word(one.text, one.start, one.end, name) for one in words]
        self.variables.setdefault(name, []).append(held)

    def _words_in(self, start: int, end: int) -> list[Word]:
        """A value, split as the arguments of a command would be."""
        commands = (pair for pair in self._nodes(start, end, "x ") if pair[0].type == "command")
        return next((self._words(*pair)[1:] for pair in commands), [])

    def _nodes(
        self, start: int, end: int, head: str = ""
    ) -> Iterator[tuple[tree_sitter.Node, int]]:
        # One byte a character, so that the parser's offsets are the text's.
        source = (head + self._bash[start:end]).encode("ascii", "replace")
        pending = [_parser().parse(source).root_node]
        while pending:
            node = pending.pop()
            yield node, start - len(head)
            pending += reversed(node.named_children)

    def _words(self, command: tree_sitter.Node, offset: int) -> list[Word]:
        nodes = [
            *command.children_by_field_name("name"),
            *command.children_by_field_name("argument"),
        ]
        above = command.parent
        for redirect in above.children_by_field_name("redirect") if above else ():
            nodes += redirect.children_by_field_name("destination")[1:]
        return [self._word(node, offset) for node in nodes if node.end_byte > node.start_byte]

    def _word(self, node: tree_sitter.Node, offset: int) -> Word:
        start, end = offset + node.start_byte, offset + node.end_byte
        return Word(self.text[start:end], start, end)


def _overwritten(text: str, pattern: str, filler: str) -> str:
    return re.sub(pattern, lambda match: re.sub(".", lambda _: filler, match[0]), text, flags=re.M)


def _language(path: str) -> str:
    name = posixpath.basename(path).lower()
    if name.endswith("makefile"):
        return ".mk"
    suffix = posixpath.splitext(name)[1].replace(".cmd", ".bat").replace(".yaml", ".yml")
    return "" if "dockerfile" in name else suffix if suffix and suffix in _AS_BASH else ".sh"


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
