import posixpath
import re

from packaging.version import Version

from codemods.mmdet import upstream
from codemods.mmdet.release import Release
from codemods.shared.pruning import prune
from codemods.to_3.carry.choice import choose_release
from codemods.to_3.carry.outside_bases import (
    base_path,
    bases_in_checkouts,
    missing_bases,
    stated_bases,
)
from migrate.api import Codemod, Context, Example, PythonFile, Safety

_FIRST_WITH_CONFIGS = "2.15.0"


class CheckoutBases(Codemod):
    """Bring in the configs that `_base_` takes from an mmdetection checkout.

    Once that checkout moves to 3.x, or where it is absent, they would change or vanish. They are
    copied, with their own bases, from the project's release to `mmdet/` in its configs folder,
    and migrated with it. So is a missing base with the name of one of mmdet's usual configs; with
    `--upstream`, any that the release has.
    """

    id = "checkout-bases"
    version = "2.x"
    rescans = True
    examples = (
        Example("_base_ = './retinanet.py'\n", path="configs/small.py", origin="2.28"),
        Example(
            "_base_ = '../mmdetection/configs/retinanet_r50_fpn_1x.py'\n",
            path="configs/small.py",
            origin="1.1",
            findings=(Safety.MANUAL,),
        ),
    )

    def run(self, context: Context) -> None:
        wanting = bases_in_checkouts(context)
        if context.project.origin.major < 2:
            for path, found in wanting.items():
                message = "its base is in a checkout of mmdetection 1.x, which has no wheels"
                fix = "copy that base into the project, point `_base_` at it, and run again"
                context.report(Safety.MANUAL, path, next(iter(found)), message, fix)
        elif wanting:
            version = max(
                context.scan.fact(choose_release).version, _FIRST_WITH_CONFIGS, key=Version
            )
            release = upstream.obtain(context, version, "`_base_` points into its configs")
            for path in wanting:
                context.edit(path, lambda file: _bring_in(context, file, release))


def _bring_in(context: Context, file: PythonFile, release: Release) -> None:
    above = re.match(r"(.*?\bconfigs?)/", file.path)
    folder = posixpath.join(above[1] if above else posixpath.dirname(file.path), "mmdet")
    replaced = []
    for node, name in missing_bases(context, file).items():
        if f"{upstream.CONFIGS}/{name}" in release.sources:
            _copy(context, release, name, folder)
            base = posixpath.relpath(f"{folder}/{name}", posixpath.dirname(file.path) or ".")
            file.replace(node, file.style.adapt(repr(base)))
            replaced.append(node)
            message = f"the base {name} is now the one of mmdet {release.version}"
            context.report(Safety.REVIEW, file.path, node, message, "check that yours was unedited")
    prune(file, replaced, top_level=True)


def _copy(context: Context, release: Release, name: str, folder: str) -> None:
    text = release.sources.get(f"{upstream.CONFIGS}/{name}")
    if text is not None and not context.exists(path := f"{folder}/{name}"):
        credit = f"# From mmdet {release.version}. Copyright (c) OpenMMLab, Apache License 2.0.\n"
        context.write(path, credit + text)
        for base in stated_bases(PythonFile(path, text, "")).values():
            _copy(context, release, base_path(name, base), folder)
