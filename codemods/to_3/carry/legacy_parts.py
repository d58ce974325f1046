from codemods.mmdet.imports import LEGACY
from codemods.to_3.carry.legacy_copies import choose_copies, existing_copies
from codemods.to_3.carry.lost_parts import needs
from codemods.to_3.plugin_code import PLUGIN
from migrate.api import Codemod, Context, Example, Safety

_HEAD = """
    from mmdet.models import HEADS, {0}


    @HEADS.register_module()
    class ThinHead({0}):
        pass
    """


class LegacyParts(Codemod):
    """With `--native`, copy the few stock parts that a head needs and 3.3 has dropped or rebuilt.

    A head that extends 2.x's DETRHead, say, cannot stand on 3.3's, which has lost the transformer.
    Those definitions alone go to `mmdet_legacy/`, named `LegacyX`, and are rewritten for 3.3 with
    the project's own. Parameters keep their names. If the head cannot be native even then, nothing
    is copied, and it is carried.
    """

    id = "legacy-parts"
    version = "2.x"
    shapes = PLUGIN
    rescans = True
    examples = (
        Example(_HEAD.format("RetinaHead"), path="heads.py", origin="2.28", native=True),
        Example(_HEAD.format("DETRHead"), path="heads.py", origin="2.28"),
        Example(
            _HEAD.format("DETRHead"),
            path="heads.py",
            given={f"{LEGACY}/__init__.py": ""},
            origin="2.28",
            native=True,
            findings=(Safety.REVIEW,),
        ),
    )

    def run(self, context: Context) -> None:
        if {*existing_copies(context)}.difference(context.workspace.changed()):
            for path in context.scan.fact(needs):
                message = f"it needs parts that 3.3 lacks, and none are added to {LEGACY}/ later"
                fix = "undo the earlier run, and migrate the whole project at once"
                context.report(Safety.REVIEW, path, 1, message, fix)
        copying, refused = context.scan.fact(choose_copies)
        for path, why in refused.items():
            context.report(Safety.SAFE, path, 1, f"copies of what 3.3 lacks would not help: {why}")
        for path, found in copying.wanted.items() if copying else ():
            names = ", ".join(sorted(one.name for one in found))
            message = f"it now uses copies in {LEGACY}/ of what 3.3 has dropped or rebuilt: {names}"
            context.report(Safety.SAFE, path, 1, message)
        if copying:
            copying.write(context)
