import re

from codemods.to_3.config_helpers import ON_STOCK_MMDET
from codemods.to_3.scripts.run_files import Mention, mentions
from migrate.api import Codemod, Context, Example, Safety

_OLD_BEST = re.compile(r"\bbest_(\d+_)?(bbox_|segm_|mAP|AP\d|AR@|PQ)")
_REVIEW = (Safety.REVIEW,)


class RenamedRunFiles(Codemod):
    """Name each mention of a file that a run now writes under another name.

    It is not rewritten, because it may mean the file of a run that is over.
    """

    id = "renamed-run-files"
    version = "3.0"
    safety = Safety.REVIEW
    shapes = ON_STOCK_MMDET
    reruns = False
    examples = (
        Example("load(f'work/best_bbox_mAP_epoch_{n}.pth')\n", path="a.py", findings=_REVIEW),
        Example("python analyze_logs.py $RUN/*.log.json\n", path="a.sh", findings=_REVIEW),
        Example("`mim test mmdet a.py -C work/latest.pth`\n", path="README.md", findings=_REVIEW),
        Example("print(scores['best_bbox_mAP'], 'work/latest.pth')\n", path="a.py"),
    )

    def run(self, context: Context) -> None:
        for one in context.scan.fact(mentions):
            if context.selected(one.path) and (change := _change(one)):
                context.report(Safety.REVIEW, one.path, one.line, *change)


def _change(one: Mention) -> tuple[str, str] | None:
    """A message and its fix. `work-dir-files` serves code and scripts with the other old names."""
    fix = "change the name, unless it means the file of an old run"
    if _OLD_BEST.search(one.text) and (".pth" in one.text or "_epoch_" in one.text):
        return "new runs add the metric's prefix to this name: `best_coco_bbox_mAP_...`", fix
    if one.is_json_log and not one.is_in_code:
        return "new runs log to `TIME/vis_data/scalars.json`, with other keys", fix
    if one.is_latest and one.is_in_manual:
        return "mmengine names the newest checkpoint in the text file `last_checkpoint`", fix
    return None
