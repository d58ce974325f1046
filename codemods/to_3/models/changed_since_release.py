from codemods.mmdet.imports import CARRIED
from codemods.mmdet.release_changes import LAST_CHANGED, ReleaseChange, changes_since
from codemods.mmdet.signatures import is_own_class
from codemods.to_3.carry.carried_parts import needs_adapter
from codemods.to_3.config_helpers import ON_STOCK_MMDET, is_old, native_model
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, typed_dicts

_CONFIG = """
    model = dict(bbox_head=dict(type='YOLOV3Head', loss_wh=dict(type='CIoULoss')))
    runner = dict(max_epochs=12)
"""
_CARRIED = {
    f"{CARRIED}/__init__.py": "",
    "net.py": f"""
        from {CARRIED}.models import DETECTORS


        @DETECTORS.register_module()
        class Net:
            pass
        """,
}


class ChangedSinceRelease(ConfigCodemod):
    """Name the stock parts that compute otherwise than in the project's release of mmdet.

    Later 2.x releases changed a few losses and heads, and 3.3 has kept those changes. `migrate
    verify` cannot show them if its old interpreter has the later release too.
    """

    id = "changed-since-release"
    version = LAST_CHANGED
    safety = Safety.REVIEW
    shapes = ON_STOCK_MMDET
    examples = (
        Example(_CONFIG, path="configs/early.py", origin="2.15.1", findings=(Safety.REVIEW,)),
        Example(_CONFIG, path="configs/late.py", origin="2.16.0"),
        Example(
            _CONFIG.replace("bbox_head=", "type='Net', bbox_head="),
            path="configs/carried.py",
            origin="2.15.1",
            given=_CARRIED,
        ),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if not is_old(config.whole) or needs_adapter(config, context):
            return
        origin = context.project.origin
        changes = changes_since(origin)
        for part in typed_dicts(native_model(config)):
            for change in changes:
                if not (_runs(change, part["type"], context) and change.shows_in(part, config)):
                    continue
                message = f"since mmdet {change.release}, {change.what}"
                if change.is_slight:
                    config.report(Safety.SAFE, part, f"{message}; a few boxes can differ")
                    continue
                fix = "compare a short training run, or register a copy of the old class"
                if not origin.minor:
                    fix += "; if the project ran on a later release, name that with --from"
                config.report(Safety.REVIEW, part, f"{message}, so the losses differ", fix)


def _runs(change: ReleaseChange, kind: str, context: Context) -> bool:
    """Whether a type is the stock class, or a subclass that leaves the changed method to it."""
    if not is_own_class(kind, context):
        return kind in change.types
    classes = context.classes
    return any(
        base.startswith("mmdet.") and base.rpartition(".")[2] in change.types
        for own in classes.named(kind)
        if all(one.methods.keys().isdisjoint(change.methods) for one in classes.lineage(own))
        for base in classes.outside_bases(own)
    )
