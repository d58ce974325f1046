"""The comment `# migrate: ignore[ID]`, which silences a finding on its own line or the next."""

import re

from migrate.plan import Finding

_COMMENT = re.compile(r"#\s*migrate:\s*ignore(?:\[([^\]]*)\])?")


def is_silenced(finding: Finding, text: str) -> bool:
    if "migrate:" not in text:
        return False
    *above, own = ["", *text.split("\n")[: finding.line]]
    comments = [_COMMENT.search(own), _COMMENT.match(above[-1].lstrip()) if above else None]
    return any(
        comment[1] is None or finding.codemod in map(str.strip, comment[1].split(","))
        for comment in filter(None, comments)
    )
