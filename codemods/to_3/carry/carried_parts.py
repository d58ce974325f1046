"""Which of a plugin's files and configs stay on carried 2.x code, and which go native."""

import ast
import re
from dataclasses import dataclass

from codemods.mmdet.imports import CARRIED, imports_from, is_carried
from codemods.to_3.carry.needed_modules import built_types
from codemods.to_3.carry.reasons import Reason, Side, class_reasons, file_reasons, lacking_names
from codemods.to_3.native.choice import choose_native
from codemods.to_3.plugin_code import OwnClass, old_files, own_classes
from migrate.api import Config, Context, resolved_configs, typed_dicts

ADAPTER = "DetectorAdapter"
#: Stock parts that had gone by 2.28, so that the config codemods know no equal of them.
IRREPRODUCIBLE = frozenset({"TransformerHead"})
_NAMING_FIELDS = ("id", "attr", "name", "value")
_NOT_MODELS = {"DATASETS", "PIPELINES", "HOOKS", "RUNNERS", "OPTIMIZERS", "OPTIMIZER_BUILDERS"}
_HEADS = ("models.dense_heads", "models.roi_heads", "models.detectors", "models.seg_heads")


@dataclass(frozen=True)
class CarriedParts:
    reasons: tuple[Reason, ...]
    files: frozenset[str]
    """The files whose imports are to point at carried code."""
    types: frozenset[str]
    """A model that names one of these is carried."""
    configs: frozenset[str]
    """The configs with such a model that is not behind the adapter yet."""

    @property
    def needs_everything(self) -> bool:
        return any(reason.side is Side.DATA_OR_TRAINING for reason in self.reasons)


def model_types(config: Config) -> set[str]:
    types = [part["type"] for part in typed_dicts(config.get("model"))]
    return {*map(str, types), str(config.find("model.detector", ""))} - {""}


def carried_parts(context: Context) -> CarriedParts:
    old = frozenset(filter(context.selected, context.scan.fact(old_files)))
    classes, choice = own_classes(context), context.scan.fact(choose_native)
    reasons = [Reason(Side.MODEL, path, 1, why) for path, why in choice.refused.items()]
    reasons += [
        reason
        for own in classes
        if own.info.file.path in old
        for reason in class_reasons(context, own)
        if not (reason.side is Side.MODEL and choice.converts(own))
        if reason.side is Side.MODEL or not _is_unused(context, own)
    ]
    models = [own for own in classes if _is_model_code(own)]
    with_models = {own.info.file.path for own in models}
    for file in filter(None, map(context.python, sorted(old))):
        has_old_models = file.path in with_models and file.path not in choice.files
        reasons += file_reasons(context, file, has_old_models)

    configs = {p: c for p, c in resolved_configs(context).items() if "model" in c}
    named = {path: model_types(config) for path, config in configs.items()}
    own_types = {name for own in classes for name in own.registered}
    needing = {reason.path for reason in reasons}
    for path in filter(context.selected, configs):
        for name in sorted(named[path] & IRREPRODUCIBLE - own_types):
            reasons.append(Reason(Side.MODEL, path, 1, f"3.3 cannot reproduce {name}"))

    needing |= {own.info.file.path for own in models if is_carried(own.info.file)}
    files, types = _closure(context, models, named, needing)
    waiting = (p for p, names in named.items() if names & types and ADAPTER not in names)
    waiting = (p for p in waiting if not configs[p].has("train_dataloader"))
    return CarriedParts(
        tuple(reasons), files & old, types, frozenset(filter(context.selected, waiting))
    )


def _is_unused(context: Context, own: OwnClass) -> bool:
    """A type that nothing names is not worth the whole project; it gets a finding instead."""
    paths = [path for path in context.matching("*.py") if not path.endswith("__init__.py")]
    if not own.registered or not any(map(context.is_config, paths)):
        return False
    names = {own.info.name, *own.registered}
    inside = set(ast.walk(own.node))
    for path in paths:
        if any(name in (context.read(path) or "") for name in names) and (
            file := context.python(path)
        ):
            nodes = (node for node in ast.walk(file.tree) if node not in inside)
            if any(getattr(n, field, None) in names for n in nodes for field in _NAMING_FIELDS):
                return False
    option = re.compile(rf"(?m)^[^#\n]*type\W+({'|'.join(map(re.escape, names))})\b")
    commands = context.matching("*.sh", "*.md", "*.ipynb")
    return not any(option.search(context.read(path) or "") for path in commands)


def _is_model_code(own: OwnClass) -> bool:
    if own.registered:
        return not _NOT_MODELS.issuperset(own.registered.values())
    is_module = any(name.endswith("Module") for name in own.outside)
    return is_module or any(parent.is_in("models", "core") for parent in own.parents)


def _closure(
    context: Context, models: list[OwnClass], named: dict[str, set[str]], needing: set[str]
) -> tuple[frozenset[str], frozenset[str]]:
    """One model runs on one series, so what stands beside a carried part is carried too."""
    files = set(needing)
    while True:
        types = IRREPRODUCIBLE | {
            name for own in models if own.info.file.path in files for name in own.registered
        }
        carried = {name for names in named.values() if names & types for name in names}
        native = {name for names in named.values() if not names & types for name in names}
        more = set()
        for own in models:
            in_carried = bool(carried & own.registered.keys())
            # A backbone or loss that native configs use too can be lent to the carried model.
            has_protocol = _is_head(own) or context.scan.fact(choose_native).converts(own)
            is_lent = native & own.registered.keys() and not has_protocol
            inherits = any(one.file.path in files for one in own.lineage)
            if inherits or (in_carried and not is_lent and _needs_mmdet(own)):
                more |= {one.file.path for one in own.lineage}
        for file in filter(None, map(context.python, files)):
            built = set(built_types(file))  # such as the default of an argument
            more |= {own.info.file.path for own in models if built & own.registered.keys()}
            helpers = context.classes.imports(file).values()
            more |= {helper.path for helper in helpers if lacking_names(helper)}
        if more <= files:
            return frozenset(files), types
        files |= more


def _is_head(own: OwnClass) -> bool:
    return any(p.is_in(*_HEADS) and "roi_extractors" not in p.home for p in own.parents)


def _needs_mmdet(own: OwnClass) -> bool:
    return imports_from(own.info.file, "mmdet", CARRIED)


def needs_adapter(config: Config, context: Context) -> bool:
    """Whether its model has carried parts, and is not yet behind the adapter."""
    if not context.matching(f"*{CARRIED}/__init__.py") or not config.has("model.type"):
        return False
    types = model_types(config)
    return ADAPTER not in types and not types.isdisjoint(context.once(carried_parts).types)
