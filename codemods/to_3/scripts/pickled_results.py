import ast
import posixpath

from codemods.shared.support import use_support
from codemods.to_3.plugin_code import PLUGIN, is_native
from codemods.to_3.scripts.run_files import mentions
from codemods.to_3.scripts.variables import definition, reads
from migrate.api import (
    Context,
    Example,
    PythonCodemod,
    PythonFile,
    Safety,
    keyword,
    last_name,
    resolved_configs,
    typed_dicts,
)

_LOADERS = ("mmcv.load", "mmcv.fileio.load", "pickle.load", "pandas.read_pickle")
_READERS = ("evaluate", "format_results", "eval_map", "show_result", "show_result_pyplot")
_BOX_COLUMNS = ("(:, 4)", "(:, -1)", "(:, :4)", "(:, 0:4)")
_TWO = {"configs/a.py": "model = dict(bbox_head=dict(type='RetinaHead', num_classes=2))\n"}
_SCORING = "import mmcv\n\nfound = mmcv.load(path)\ndataset.evaluate(found)\n"


class PickledResults(PythonCodemod):
    """Read what `test.py --out` pickled as one array a class, as before.

    mmdet 3 writes a dict for each image. A pickle counts as results if a command writes it with
    `--out`, or the script scores it, draws it or takes columns of boxes from it. Old files still
    load.
    """

    id = "pickled-results"
    version = "3.0"
    shapes = PLUGIN
    triggers = ("load", "read_pickle")
    examples = (
        Example(
            _SCORING,
            """
            import mmcv

            from mmdet_compat.results import from_dump

            found = from_dump(mmcv.load(path), num_classes=2)
            dataset.evaluate(found)
            """,
            path="score.py",
            given=_TWO,
        ),
        Example(_SCORING, path="score.py", findings=(Safety.MANUAL,)),
        Example(
            "import pickle\n\nprint(pickle.load(open('out/a.pkl', 'rb')))\n",
            """
            import pickle

            from mmdet_compat.results import from_dump

            print(from_dump(pickle.load(open('out/a.pkl', 'rb')), num_classes=2))
            """,
            path="show.py",
            given={**_TWO, "test.sh": "python tools/test.py a.py a.pth --out $RUN/a.pkl\n"},
        ),
        Example("import mmcv\n\nprint(mmcv.load('names.pkl'))\n", path="names.py", given=_TWO),
        Example(_SCORING.replace("path", "'a.json'"), path="score.py", given=_TWO),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        loads = file.calls(*_LOADERS) if is_native(context, file) else []
        for call in (one for one in loads if _loads_results(file, context, one)):
            counts = context.scan.fact(_class_counts)
            if len(counts) == 1:
                count = min(counts) - (context.scan.project.reached < 2)  # the background
                start, end = file.span(call)
                file.splice(start, start, f"{use_support(context, file, 'results.from_dump')}(")
                file.splice(end, end, f", num_classes={count})")
            else:
                message = "if `test.py --out` wrote this, it now holds a dict for each image"
                fix = "read `pred_instances`, with `bboxes`, `scores` and `labels`, of each"
                context.report(Safety.MANUAL, file.path, call, message, fix)


def _loads_results(file: PythonFile, context: Context, call: ast.Call) -> bool:
    above, name = file.parent(call), _file_name(file, keyword(call, "file", 0))
    if isinstance(above, ast.Call) and last_name(above.func) == "from_dump":
        return False
    if name.endswith((".json", ".yml", ".yaml")) or _is_written_here(file, name):
        return False
    written = (one.text for one in context.scan.fact(mentions) if one.flag == "--out")
    if name and name in map(posixpath.basename, written):
        return True
    if not isinstance(above, ast.Assign) or file.enclosing(call, ast.ClassDef):
        return False
    takers = (file.enclosing(use, ast.Call) for use in reads(file, above))
    columns = (ast.unparse(one.slice) for one in file.nodes(ast.Subscript))
    return any(one and last_name(one.func) in _READERS for one in takers) or any(
        one in _BOX_COLUMNS for one in columns
    )


def _is_written_here(file: PythonFile, name: str) -> bool:
    targets = (keyword(call, "file", 1) for call in file.calls_named("dump"))
    return bool(name) and name in (_file_name(file, one) for one in targets)


def _file_name(file: PythonFile, node: ast.expr | None) -> str:
    """As much of its end as is written out."""
    match node:
        case ast.Constant(str(text)):
            return posixpath.basename(text)
        case ast.JoinedStr([*_, last]) | ast.BinOp(right=last):
            return _file_name(file, last)
        case ast.Call(function, [first, *_] as given):
            return _file_name(file, given[-1] if last_name(function) == "join" else first)
        case ast.Name(name):
            blocks = (one for one in file.ancestors(node) if isinstance(one, ast.With))
            for item in (item for block in blocks for item in block.items):
                if getattr(item.optional_vars, "id", None) == name:
                    return _file_name(file, item.context_expr)
            found = definition(file, node)
            return _file_name(file, found.value) if found else ""
    return ""


def _class_counts(scan: Context) -> set[int]:
    """A dump does not say how many classes its model has."""
    configs = (one for one in resolved_configs(scan).values() if not one.is_fragment)
    heads = (part for one in configs for part in typed_dicts(one.get("model")))
    return {part["num_classes"] for part in heads if isinstance(part.get("num_classes"), int)}
