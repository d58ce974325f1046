import ast
from collections.abc import Iterator

from codemods.leftovers.guards import safety_of_failure
from codemods.mmdet.target import Target, parsed, short_name, target_of
from codemods.shared.renaming import outside_uses
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety, Shape

HINTS = {
    "mmcv.runner.parallel_test": "test with MMDistributedDataParallel, as tools/test.py does",
    "mmdet.ops": "use mmcv.ops, whose boxes have no extra pixel, or mmcv.cnn",
    "mmdet.models.anchor_heads": "port the class to mmdet.models.dense_heads",
    "numpy.asscalar": "call the array's .item()",
    "torch._six": "use Python's own equivalent",
    "torch.utils.ffi": "rebuild the extension with torch.utils.cpp_extension",
    **{f"torch.{name}": "use the torch.fft module" for name in ("rfft", "irfft", "ifft")},
    **{
        f"torch.{name}": "use its successor in torch.linalg, whose arguments differ"
        for name in ("gesv", "gels", "potrf", "potrs", "trtrs", "symeig", "eig", "solve", "lstsq")
    },
    **{f"scipy.misc.{name}": "use mmcv or Pillow" for name in ("imread", "imsave", "imresize")},
}
#: torch still has these names, as functions that only raise an error.
STUBS = ("torch.symeig", "torch.eig", "torch.solve", "torch.lstsq", "torch.matrix_rank")
_GONE = " is gone"
_MANUAL = (Safety.MANUAL,)


class RemovedApis(PythonCodemod):
    """Name each import and attribute that the target lacks, and each call that it refuses.

    The names are those of the real mmcv, mmengine, mmdet, torch, numpy and Python. An import under
    `try` counts too: its failure is swallowed, and surfaces elsewhere or never.
    """

    id = "removed-apis"
    version = "2.x"
    safety = Safety.MANUAL
    examples = (
        Example("import torch\n\nspectrum = torch.rfft(x, 2)\n", findings=_MANUAL),
        Example("def f():\n    from mmcv.runner import Hook\n", target=3, findings=_MANUAL),
        Example("def f():\n    from mmcv.runner import Hook\n"),
        Example("import mmcv as cv\n\ncv.impad(image, (8, 8))\n", findings=_MANUAL),
        Example("import numpy as np\n\nnp.float_\n", target=3, stack="onedl", findings=_MANUAL),
        Example("import numpy as np\n\nnp.float_\n", target=3),
        Example("import mmdet.ops\n", path="head.py", shape=Shape.PLUGIN, findings=_MANUAL),
        Example("import mmdet.ops\n"),
        Example("from mmcv.ops import ContextBlock, ConvWS2d, nms\n", findings=_MANUAL),
        Example(
            "try:\n    import torch._six\nexcept ImportError:\n    pass\n",
            target=3,
            findings=(Safety.REVIEW,),
        ),
        Example(
            """
            try:
                from collections import Sequence
            except ImportError:
                from collections.abc import Sequence
            """
        ),
        Example("import torch\n\nfound = hasattr(torch, 'npu') and torch.npu.is_available()\n"),
        Example("import torch\n\nif hasattr(torch, 'rfft'):\n    torch.rfft(x, 2)\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        target = target_of(context)
        found: dict[tuple[ast.AST, Safety], list[tuple[str, str]]] = {}
        for node, name in _library_uses(file, context, target):
            fault = _fault(file, node, name, target, context.project.package)
            if fault and (safety := safety_of_failure(file, node, target)):
                where = file.statement(node) if isinstance(node, ast.alias) else node
                found.setdefault((where, safety), []).append(fault)
        for (where, safety), faults in found.items():
            messages, fixes = (dict.fromkeys(column) for column in zip(*faults, strict=True))
            gone = ", ".join(one.removesuffix(_GONE) for one in messages)
            message = f"{gone} are gone" if len(messages) > 1 else faults[0][0]
            context.report(safety, file.path, where, message, "; ".join(fixes))


def _library_uses(
    file: PythonFile, context: Context, target: Target
) -> Iterator[tuple[ast.AST, str]]:
    imported = [pair for pair in file.imported() if not getattr(file.parent(pair[0]), "level", 0)]
    tops = {name.partition(".")[0] for _, name in imported} & {*target.modules, "scipy"}
    own = (context.classes.module(top, file.path) for top in tops)
    tops -= {one.package for one in own if one}
    imported = [(alias, name) for alias, name in imported if name.partition(".")[0] in tops]
    yield from imported
    failed = tuple(f"{name}." for _, name in imported if target.missing_part(name))
    attributes = list(outside_uses(file, tuple(tops)))
    patched = {name for node, name in attributes if not isinstance(node.ctx, ast.Load)}
    # What the file asks for with `hasattr` may come from a vendor's build, as `torch.npu` does.
    asked = (call.args for call in file.calls_named("hasattr") if len(call.args) == 2)
    failed += tuple(f"{file.qualified(on)}.{getattr(word, 'value', '')}." for on, word in asked)
    for node, name in attributes:
        is_excused = name in patched or f"{name}.".startswith(failed)
        if name.partition(".")[0] in tops and not is_excused:
            yield node, name
    called = {a.asname or a.name: name for a, name in imported if short_name(name) in target.calls}
    for call in file.nodes(ast.Call) if called else ():
        name = called.get(getattr(call.func, "id", ""), "")
        if name and file.qualified(call.func) == name and not target.missing_part(name):
            yield call.func, name


def _fault(
    file: PythonFile, node: ast.AST, name: str, target: Target, fork: str | None
) -> tuple[str, str] | None:
    """A message and its fix. `fork` is the package that the project has its own copy of."""
    if missing := name if name in STUBS else target.missing_part(name):
        # An attribute is met again as the inner part of a longer chain; an import is not.
        is_first = missing == name or isinstance(node, ast.alias)
        return (missing + _GONE, _hint(target, missing, name, fork)) if is_first else None
    call, known = file.parent(node), target.calls.get(short_name(name), ())
    if not isinstance(call, ast.Call) or call.func is not node or not known:
        return None
    if name.rpartition(".")[0] not in target.modules or any(_fits(call, parsed(p)) for p in known):
        return None
    parameters = known[0].replace("=0", "=...").replace(",", ", ")
    return f"{name} does not take these arguments any more", f"it takes ({parameters})"


def _hint(target: Target, missing: str, name: str, fork: str | None) -> str:
    bare = name.rpartition(".")[2]
    homes = [one for one in target.homes(bare) if one.partition(".")[0] != fork]
    if missing not in HINTS and homes:
        return f"see whether {homes[0]}.{bare} does the same"
    return HINTS.get(missing, f"replace it with what {target.title}'s stack offers")


def _fits(call: ast.Call, parameters: ast.arguments) -> bool:
    positional = [one.arg for one in (*parameters.posonlyargs, *parameters.args)]
    named = {one.arg for one in call.keywords}
    given = sum(not isinstance(one, ast.Starred) for one in call.args)
    unknown = named - {None, *positional, *(one.arg for one in parameters.kwonlyargs)}
    required = positional[given : len(positional) - len(parameters.defaults)]
    is_spread = None in named or given < len(call.args)
    return (
        (given <= len(positional) or bool(parameters.vararg))
        and (not unknown or bool(parameters.kwarg))
        and (is_spread or named.issuperset(required))
    )
