import ast

from migrate.api import Codemod, Context, Example, PythonFile, Safety, computed_bases


class LiteralBases(Codemod):
    """Write out a `_base_` that is built from variables, or in several steps.

    mmcv ran the file and then looked at `_base_`. mmengine evaluates its first assignment alone,
    before anything else is defined.
    """

    id = "literal-bases"
    version = "3.0"
    examples = (
        Example(
            """
            common = '../_base_'
            _base_ = [f'{common}/retina.py']
            _base_ += [common + '/schedule.py']
            """,
            """
            common = '../_base_'
            _base_ = ['../_base_/retina.py', '../_base_/schedule.py']
            """,
            path="configs/retina/small.py",
        ),
        Example(
            """
            depth = 50
            if depth > 50:
                _base_ = './deep.py'
            else:
                _base_ = './usual.py'
            model = dict(backbone=dict(depth=depth))
            """,
            """
            depth = 50
            _base_ = './usual.py'
            model = dict(backbone=dict(depth=depth))
            """,
            path="configs/either.py",
            findings=(Safety.REVIEW,),
        ),
        Example("_base_ = [f'./{part}.py' for part in ('net', 'data')]\n", path="configs/a.py"),
    )

    def run(self, context: Context) -> None:
        for path in filter(context.selected, context.matching("*.py")):
            if context.is_config(path):
                context.edit(path, lambda file: _write_out(file, context))


def _write_out(file: PythonFile, context: Context) -> None:
    names = computed_bases(file)
    if names is None:
        return
    # `{{_base_.key}}` reads a base's setting, and stays.
    uses = [one for one in file.nodes(ast.Name) if one.id == "_base_"]
    parts = {file.statement(one) for one in uses if not file.enclosing(one, ast.Set)}
    *earlier, last = (one for one in file.tree.body if not parts.isdisjoint(ast.walk(one)))
    for statement in earlier:
        _remove(file, statement, parts)
    items = [repr(str(name)) for name in names]
    text = f"_base_ = {items[0] if len(items) == 1 else '[' + ', '.join(items) + ']'}"
    if len(text) > file.style.width and len(items) > 1:
        text = "\n".join(["_base_ = [", *(f"    {one}," for one in items), "]"])
    if _only_builds_base(last, parts):
        file.replace_statement(last, text)
    else:
        file.insert_before(last, text)
        _remove(file, last, parts)
    if any(
        isinstance(node, ast.If | ast.IfExp) for one in (*earlier, last) for node in ast.walk(one)
    ):
        message = (
            "`_base_` is written out as it reads today; mmengine cannot choose it by a variable"
        )
        context.report(Safety.REVIEW, file.path, last, message, "keep a config for each choice")


def _inner(statement: ast.stmt) -> list[ast.stmt]:
    return [*getattr(statement, "body", ()), *getattr(statement, "orelse", ())]


def _only_builds_base(statement: ast.stmt, parts: set[ast.stmt]) -> bool:
    inner = _inner(statement)
    return all(_only_builds_base(one, parts) for one in inner) if inner else statement in parts


def _remove(file: PythonFile, statement: ast.stmt, parts: set[ast.stmt]) -> None:
    if _only_builds_base(statement, parts):
        file.remove(statement)
    else:
        for one in _inner(statement):
            _remove(file, one, parts)
