import ast
from dataclasses import dataclass

from codemods.shared.config_uses import Access, accesses
from codemods.to_3.plugin_code import PLUGIN, is_native
from codemods.to_3.scripts.variables import always_precedes, definition, free_name, reads
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety, dotted, keyword

_SCRIPT = """
    from mmdet.apis import train_detector
    from mmdet.datasets import build_dataset
    from mmdet.models import build_detector

    cfg.seed = 7
    cfg.gpu_ids = range(1)
    datasets = [build_dataset(cfg.data.train)]
    model = build_detector(cfg.model)
    model.init_weights()
    {}
    train_detector(model, datasets, cfg, distributed=False, validate=True)
    model.eval()
    """
_FIRST_GPU = ("range(1)", "range(0, 1)", "[0]", "(0,)")


class ScriptTraining(PythonCodemod):
    """Train with `Runner.from_cfg` where a script only built the config's model and dataset.

    A script that changes the model or dataset first, or starts several processes, keeps calling
    `train_detector`, which then comes from the support code and takes its objects as they are.
    """

    id = "script-training"
    version = "3.0"
    shapes = PLUGIN
    triggers = ("train_detector", "set_random_seed")
    examples = (
        Example(
            _SCRIPT.format("model.CLASSES = names"),
            """
            from mmengine.runner import Runner

            cfg.randomness = dict(seed=7)
            runner = Runner.from_cfg(cfg)
            model = runner.train()
            model.CLASSES = names
            model.eval()
            """,
            path="train.py",
        ),
        Example(_SCRIPT.format("model.neck.requires_grad_(False)"), path="train.py"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if not is_native(context, file):
            return
        for call in _calls(file, "train_detector"):
            if training := _plain_training(file, context, call):
                _use_runner(file, context, training)
        seeding = _calls(file, "set_random_seed")
        # With `deterministic`, mmengine's forbids more operators than mmdet's did.
        if all(_is_off(keyword(call, "deterministic", 1)) for call in seeding):
            for alias, name in file.imported():
                if seeding and name.startswith("mmdet.") and alias.name == "set_random_seed":
                    file.move_import(alias, "mmengine.runner.set_random_seed")


@dataclass(frozen=True)
class _Training:
    call: ast.Call
    cfg: str
    settings: list[Access]
    model: ast.Assign
    preparations: list[ast.stmt]
    dataset: ast.Assign | None


def _calls(file: PythonFile, name: str) -> list[ast.Call]:
    found = ((call, file.qualified(call.func) or "") for call in file.nodes(ast.Call))
    return [call for call, one in found if one.startswith("mmdet.") and one.endswith(f".{name}")]


def _is_off(node: ast.expr | None) -> bool:
    return node is None or ast.unparse(node) in ("False", "None", "{}", "dict()")


def _plain_training(file: PythonFile, context: Context, call: ast.Call) -> _Training | None:
    model, data, cfg = (keyword(call, n, i) for i, n in enumerate(("model", "dataset", "cfg")))
    extras = (keyword(call, n, i) for i, n in ((3, "distributed"), (5, "timestamp"), (6, "meta")))
    is_simple = type(file.parent(call)) is ast.Expr and all(one.arg for one in call.keywords)
    if not (
        is_simple and isinstance(model, ast.Name) and data and cfg and all(map(_is_off, extras))
    ):
        return None
    built, loaded = definition(file, model), definition(file, data)
    settings = [one for one in accesses(file, context) if dotted(one.root) == dotted(cfg)]
    source = loaded.value if loaded else data
    source = source.elts[0] if isinstance(source, ast.List) and len(source.elts) == 1 else source
    if not built or not _builds(file, built.value, "build_detector", ("model",), settings):
        return None
    if not _builds(file, source, "build_dataset", ("data", "train"), settings):
        return None
    if file.statement(call) not in file.block(built):
        return None

    def precedes(node: ast.expr, start: ast.expr) -> bool:
        return file.span(start) < file.span(node) < file.span(call)

    for one in settings:
        is_stale = precedes(one.root, built.value) and one.path[0] == "model"
        is_stale |= precedes(one.root, source) and one.path[:2] == ("data", "train")
        if is_stale and file.statement(one.root) not in (built, loaded) and _changes(file, one):
            return None
        gpus = _stored(file, one) if one.path == ("gpu_ids",) else None
        if gpus and ast.unparse(gpus) not in _FIRST_GPU:
            return None
        is_later = file.span(one.root) > file.span(call)
        if is_later and one.path[:2] == ("data", "val") and not _always_validates(call):
            return None
    uses = [file.statement(use) for use in reads(file, built) if precedes(use, built.value)]
    if not all(one in file.block(built) and _only_prepares(one, model.id) for one in uses):
        return None
    looks = (use for use in reads(file, loaded) if precedes(use, source)) if loaded else ()
    if not all(_only_looks(file, use) for use in looks):
        return None
    return _Training(call, file.code(cfg), settings, built, uses, loaded)


def _builds(
    file: PythonFile, node: ast.expr, builder: str, path: tuple[str, ...], settings: list[Access]
) -> bool:
    if not isinstance(node, ast.Call) or node not in _calls(file, builder):
        return False
    paths = {one.steps[-1].node: one.path for one in settings}
    given = [paths.get(one) for one in (*node.args, *(one.value for one in node.keywords))]
    return given[:1] == [path] and {*given[1:]} <= {("train_cfg",), ("test_cfg",)}


def _changes(file: PythonFile, access: Access) -> bool:
    statement = file.statement(access.root)
    return any(access.root in ast.walk(one) for one in getattr(statement, "targets", ()))


def _stored(file: PythonFile, access: Access) -> ast.expr | None:
    """The value in `cfg.key = value`, also where that is one of several in a statement."""
    node, statement = access.steps[-1].node, file.statement(access.root)
    match statement:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if node in targets:
            return values[targets.index(node)]
    return statement.value if isinstance(statement, ast.Assign) and _changes(file, access) else None


def _always_validates(call: ast.Call) -> bool:
    return getattr(keyword(call, "validate", 4), "value", None) is True


def _only_prepares(statement: ast.stmt, model: str) -> bool:
    match statement:
        case ast.Assign([ast.Attribute(ast.Name(name), "CLASSES" | "PALETTE" | "cfg")]):
            return name == model
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "init_weights" | "train"), [], [])):
            return name == model
    return False


def _only_looks(file: PythonFile, node: ast.AST) -> bool:
    match above := file.parent(node):
        case ast.Subscript(ctx=ast.Load()):
            return _only_looks(file, above)
        case ast.Attribute(attr="CLASSES" | "PALETTE", ctx=ast.Load()):
            return True
        case ast.Call(ast.Name("len" | "print")) | ast.FormattedValue() | ast.Expr():
            return True
    return False


def _use_runner(file: PythonFile, context: Context, training: _Training) -> None:
    call, cfg, statement = training.call, training.cfg, file.statement(training.call)
    is_used = any(
        file.statement(use) not in (statement, *training.preparations)
        for use in reads(file, training.model)
    )
    kept = [one for one in training.preparations if is_used and isinstance(one, ast.Assign)]
    gone = [training.model, *training.preparations]
    if training.dataset:
        users = {file.statement(use) for use in reads(file, training.dataset)}
        gone += [training.dataset] if users <= {statement, *gone} - {*kept} else []
    for one in gone:
        file.remove(one, comments=True)

    lines = [*_seeding(file, training), *_validation(file, training)]
    _drop_device_settings(file, context, training)
    runner = free_name(file, "runner", "trainer")
    result = f"{file.code(training.model.targets[0])} = " if is_used else ""
    lines.append(f"{runner} = {file.require('mmengine.runner.Runner')}.from_cfg({cfg})")
    lines.append(f"{result}{runner}.train()")
    file.replace_statement(statement, "\n".join([*lines, *map(file.code, kept)]))

    initialised = any(file.calls_named("init_weights", within=one) for one in training.preparations)
    if not initialised and context.project.origin.release >= (2, 12):
        message = "the runner initialises the weights, which this script did not ask for"
        fix = "nothing, if `load_from` holds every weight; others now start as the config says"
        context.report(Safety.REVIEW, file.path, call, message, fix)


def _seeding(file: PythonFile, training: _Training) -> list[str]:
    """The runner seeds everything anew: at random, unless `randomness` says how."""
    cfg, uses = training.cfg, [one for one in training.settings if one.path == ("seed",)]
    stores = [one for one in uses if one.steps[0].is_stored]
    match [file.statement(one.root) for one in uses]:
        case [ast.Assign([ast.Attribute()], value) as only] if stores:
            file.replace(only, f"{cfg}.randomness = dict(seed={file.code(value)})")
            return []
    if stores:
        return [f"{cfg}.randomness = dict(seed={cfg}.get('seed'))"]
    for call in reversed(_calls(file, "set_random_seed")):
        statement, seed = file.statement(call), keyword(call, "seed", 0)
        has_run = call.lineno < training.call.lineno
        if seed and has_run and not uses and always_precedes(file, statement, training.call):
            return [f"{cfg}.randomness = dict(seed={file.code(seed)})"]
    return []


def _validation(file: PythonFile, training: _Training) -> list[str]:
    cfg, wanted = training.cfg, keyword(training.call, "validate", 4)
    off = f"{cfg}.val_cfg = {cfg}.val_dataloader = {cfg}.val_evaluator = None"
    match wanted:
        case None | ast.Constant():
            return [] if _always_validates(training.call) else [off]
        case ast.UnaryOp(ast.Not(), operand):
            return [f"if {ast.unparse(operand)}:", f"    {off}"]
    return [f"if {ast.unparse(ast.UnaryOp(ast.Not(), wanted))}:", f"    {off}"]


def _drop_device_settings(file: PythonFile, context: Context, training: _Training) -> None:
    for key in ("gpu_ids", "device"):
        uses = [one for one in training.settings if one.path == (key,)]
        for one in uses if all(use.steps[0].is_stored for use in uses) else ():
            statement, value = file.statement(one.root), _stored(file, one)
            if getattr(value, "value", None) == "cpu":
                message = "the runner takes a GPU whenever it sees one; `cfg.device` is not read"
                fix = "to stay on the CPU, set CUDA_VISIBLE_DEVICES to an empty value"
                context.report(Safety.REVIEW, file.path, statement, message, fix)
            if getattr(statement, "targets", None) == [one.steps[0].node]:
                file.remove(statement)
