from codemods.shared.support import support_package, support_type
from codemods.to_3.config_helpers import ON_STOCK_MMDET, is_old
from codemods.to_3.scripts.run_files import mentions
from migrate.api import Config, ConfigCodemod, Context, Example

_CONFIG = "model = dict()\ndata = dict()\noptim_wrapper = dict()\n"


class WorkDirFiles(ConfigCodemod):
    """Keep writing `latest.pth` and the `.log.json` file where the project reads them.

    mmengine writes `last_checkpoint` and `TIME/vis_data/scalars.json` instead, in other formats.
    """

    id = "work-dir-files"
    version = "3.0"
    shapes = ON_STOCK_MMDET
    examples = (
        Example(
            _CONFIG,
            f"""{_CONFIG}default_hooks = dict(
    latest_link=dict(type='mmdet_compat.work_dir.LatestLinkHook'),
    json_log=dict(type='mmdet_compat.work_dir.JsonLogHook', name='None'))
""",
            path="configs/a.py",
            given={
                "test.sh": "mim test mmdet a.py --checkpoint $RUN/latest.pth\n",
                "plot.py": "rows = open('work/None.log.json')\n",
            },
        ),
        Example(_CONFIG, path="configs/a.py", given={"a.py": "'Not latest.pth'  # latest.pth\n"}),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        if config.is_fragment or "optim_wrapper" not in config or not is_old(config):
            return
        found = context.scan.fact(mentions)
        if any(one.is_latest and not one.is_in_manual for one in found):
            hook = support_type(context, "work_dir.LatestLinkHook")
            config.put("default_hooks.latest_link", dict(type=hook))
        if logs := [one.text for one in found if one.is_in_code and one.is_json_log]:
            options = dict(type=support_type(context, "work_dir.JsonLogHook"))
            # That is its name after a `train_detector` that was given no timestamp.
            options |= dict(name="None") if any("None.log" in one for one in logs) else {}
            config.put("default_hooks.json_log", options)
        if config.has("default_hooks.latest_link") or logs:
            context.advise(
                f"Configs now name hooks in {support_package(context)}, which write the files that "
                "your scripts read. To train, put the project on the path:",
                "export PYTHONPATH=$PWD",
            )
