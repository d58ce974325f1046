"""A codemod's reference text, made from its docstring and examples."""

import difflib
from typing import Any

from migrate.codemod import Codemod, Example
from migrate.testing import example_text


def facts(codemod: Codemod) -> dict[str, Any]:
    return {
        "id": codemod.id,
        "version": codemod.version,
        "safety": codemod.safety.value,
        "shapes": [shape.value for shape in codemod.shapes],
        "summary": codemod.summary,
    }


def describe(codemod: Codemod) -> str:
    shapes = ", ".join(shape.value for shape in codemod.shapes)
    parts = [
        f"## {codemod.id}",
        f"Version {codemod.version}; {codemod.safety.value}; for {shapes}.",
        codemod.description,
        *map(_example, codemod.examples),
    ]
    return "\n\n".join(parts) + "\n"


def _example(example: Example) -> str:
    changes = {path: (example.given.get(path, ""), text) for path, text in example.then.items()}
    shown = {example.path: (example.before, example.after or example.before), **changes}
    findings = ", ".join(dict.fromkeys(safety.value for safety in example.findings))
    note = f", with a finding ({findings})" if findings else ""
    blocks = []
    for path, texts in shown.items():
        old, new = (example_text(text or "").splitlines() for text in texts)
        lines = [line[0] + line[2:] for line in difflib.ndiff(old, new) if line[0] != "?"]
        title = f"`{path}` {'is left alone' if old == new else 'changes'}{note}:"
        blocks.append("\n".join([title, "", "```diff", *(line.rstrip() for line in lines), "```"]))
        note = ""
    return "\n\n".join(blocks)
