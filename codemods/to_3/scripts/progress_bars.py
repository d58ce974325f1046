import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.to_3.scripts.variables import definition, free_name
from migrate.api import Context, Example, PythonFile, Shape, dotted, keyword, last_name

_POSITIONS = {"track_iter_progress": 0, "track_progress": 1, "track_parallel_progress": 1}
_LISTERS = ("list", "tuple", "sorted", "range", "listdir", "list_from_file", "readlines", "split")


class ProgressBars(OwnCodeCodemod):
    """Tell a progress bar the length of what may not be a list.

    mmcv's took anything with a length. mmengine's refuses a video, a dataset, a loader, an array
    and a dict, unless it comes in a pair with its length.
    """

    id = "progress-bars"
    version = "3.0"
    shapes = (Shape.PLUGIN, Shape.FORK)
    triggers = tuple(_POSITIONS)
    examples = (
        Example(
            """
            import mmcv

            mmcv.track_progress(save, dataset)
            for frame in mmcv.track_iter_progress(mmcv.VideoReader(path)):
                save(frame)
            """,
            """
            import mmcv

            mmcv.track_progress(save, (dataset, len(dataset)))
            tasks = mmcv.VideoReader(path)
            for frame in mmcv.track_iter_progress((tasks, len(tasks))):
                save(frame)
            """,
        ),
        Example("import mmcv\n\nnames = sorted(found)\nmmcv.track_progress(save, names)\n"),
        Example("import mmcv\n\npair = (lines, 9)\nmmcv.track_progress(save, pair)\n"),
        Example("from mine import track_progress\n\ntrack_progress(save, dataset)\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named(*_POSITIONS):
            tasks = keyword(call, "tasks", _POSITIONS[last_name(call.func) or ""])
            is_mmcvs = (file.qualified(call.func) or "").startswith("mmcv.")
            if is_mmcvs and tasks and not _is_sequence(file, tasks):
                _add_length(file, call, tasks)


def _is_sequence(file: PythonFile, node: ast.expr) -> bool:
    if given := definition(file, node):
        node = given.value
    is_listed = isinstance(node, ast.Call) and last_name(node.func) in _LISTERS
    return is_listed or isinstance(node, ast.List | ast.ListComp | ast.Tuple)


def _add_length(file: PythonFile, call: ast.Call, tasks: ast.expr) -> None:
    name, loop = file.code(tasks), file.parent(call)
    if isinstance(loop, ast.Call) and dotted(loop.func) == "enumerate":
        loop = file.parent(loop)
    is_named = bool(dotted(tasks))
    if isinstance(loop, ast.For) and not is_named:  # a list of a video would fill the memory
        name, is_named = free_name(file, "tasks"), True
        file.insert_before(loop, f"{name} = {file.code(tasks)}")
    file.replace(
        tasks,
        f"({name}, len({name}))" if is_named else f"list({name})",
    )
