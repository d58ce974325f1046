"""Install commands in Dockerfiles, scripts and manuals."""

import re
from itertools import pairwise

from codemods.mmdet.stacks import Stack
from codemods.requirements.formats import with_new_indexes, with_new_python
from codemods.requirements.requirement import repinned_list
from codemods.shared.shell import Command, Script, Word

_VERBS = ("install", "create")
_INSTALLER = re.compile(r"(?:.*[/\\])?(?:(pip[\d.]*|mim)|conda|mamba|micromamba)(?:\.exe)?")
_TAKES_VALUE = re.compile(r"-[cnrfeipt]|--(?:name|channel|prefix|target|requirement|no-binary)")
_BOUND = re.compile(r"(?:,?[<>]=?\d[\w.]*)+")
_IMAGE_TAG = re.compile(r"(?m)^(FROM +pytorch/pytorch:)[\d.]+-cuda[\d.]+-cudnn\d+")


def install_commands(path: str, text: str, stack: Stack) -> str:
    script = Script(path, text if any(verb in text for verb in _VERBS) else "", *_VERBS)
    for command in script.commands:
        for position, (tool, verb) in enumerate(pairwise(command.words)):
            if verb.text in _VERBS and (found := _INSTALLER.fullmatch(tool.bare)):
                if script.is_prose and not all(map(_leads_command, command.words[:position])):
                    continue  # a sentence, whose other words are no packages
                command.words = [_with_bound(word, text) for word in command.words]
                _repin(command, position + 1, stack, conda=not found[1])
    return script.edited() if script.text else text


def _leads_command(word: Word) -> bool:
    return bool(re.fullmatch(r"sudo|RUN|uv|-m|python[\d.]*", word.text))


def _with_bound(word: Word, text: str) -> Word:
    """A shell reads the `>=1.0` of an unquoted requirement as a redirection; its author did not."""
    bound = _BOUND.match(text, word.end)
    return Word(word.text + bound[0], word.start, bound.end()) if bound else word


def _repin(command: Command, verb: int, stack: Stack, conda: bool) -> None:
    pairs = pairwise(command.words[verb:])
    words = [word for before, word in pairs if not _TAKES_VALUE.fullmatch(before.text)]
    results = repinned_list([word.bare for word in words], stack, conda)
    changed = {word: new for word, new in zip(words, results, strict=True) if new != [word.bare]}
    for word in command.words[verb + 1 :]:
        if word in changed:
            own = word.text[0] if word.text[0] in "'\"" else ""
            quotes = (own or '"' * bool(re.search("[<>;]", item)) for item in changed[word])
            new = " ".join(q + item + q for q, item in zip(quotes, changed[word], strict=True))
        else:
            new = with_new_python(word.text, stack)
            new = with_new_indexes(new, stack) if changed else new
        if new != word.text:
            command.replace(word, word, new)


def dockerfile(path: str, text: str, stack: Stack) -> str:
    text = _IMAGE_TAG.sub(rf"\g<1>{stack.image}", install_commands(path, text, stack))
    if re.search(r"(?m)^FROM +pytorch/pytorch:\$", text):
        versions = re.split("-cuda|-cudnn", stack.image)
        for name, value in zip(("PYTORCH", "CUDA", "CUDNN"), versions, strict=True):
            text = re.sub(rf"""(?m)^(ARG {name}=["']?)[\d.]+""", rf"\g<1>{value}", text)
    return with_new_python(text, stack)
