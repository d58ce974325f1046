"""`async=True`."""

import ast
import io
import tokenize
from itertools import pairwise

from migrate.api import Context, Example, TextCodemod


class AsyncKeyword(TextCodemod):
    """Rename the argument `async=` to `non_blocking=`.

    `async` became a keyword in Python 3.7, so such a file no longer parses. It is mended by its
    tokens, first, so that the other codemods can read it.
    """

    id = "async-keyword"
    version = "2.x"
    patterns = ("*.py",)
    examples = (
        Example("x = x.cuda(async=True)\n", "x = x.cuda(non_blocking=True)\n"),
        Example("async def main():\n    print('async=True')\n"),
        Example("print 'Python 2 is left whole', x.cuda(async=True)\n"),
    )

    def rewrite(self, path: str, text: str, context: Context) -> str:
        if "async" not in text or context.python(path):
            return text
        lines = text.split("\n")
        try:
            tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
            for token, following in reversed(list(pairwise(tokens))):
                if token.string == "async" and following.string in ("=", ",", ")"):
                    row, column = token.start
                    line = lines[row - 1]
                    lines[row - 1] = f"{line[:column]}non_blocking{line[token.end[1] :]}"
            ast.parse(mended := "\n".join(lines))
        except (SyntaxError, tokenize.TokenError, RecursionError, MemoryError):
            return text  # the engine names the file and the cause
        return mended
