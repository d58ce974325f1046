import ast
import posixpath
from collections.abc import Sequence

from codemods.mmdet import upstream
from codemods.mmdet.imports import CARRIED, imports_from, is_added, is_carried
from codemods.shared.support import add_support
from codemods.to_3.carry import package
from codemods.to_3.carry.carried_parts import CarriedParts, carried_parts, model_types
from codemods.to_3.carry.choice import (
    Carrying,
    carried_folder,
    carried_release,
    choose_release,
    mmdet_importers,
    what_to_carry,
)
from codemods.to_3.carry.needed_modules import NeededModules
from codemods.to_3.carry.reasons import Reason, Side
from codemods.to_3.plugin_code import classes_by_type
from migrate.api import (
    Codemod,
    Context,
    Example,
    PythonFile,
    Safety,
    Shape,
    resolved_configs,
    typed_dicts,
)

_SHOWN_REASONS = 3
#: Beside a carried model, these parts of mmdet are 3.3's even in the model's own files.
_DATA_SIDE = ("mmdet.datasets", "mmdet.apis", "mmdet.registry")
_REQUIREMENTS = ("matplotlib", "pycocotools", "scipy", "six", "terminaltables")
_HEAD = """
    from mmdet.models import HEADS, RetinaHead


    @HEADS.register_module()
    class ThinHead(RetinaHead):
        def {}(self, *args):
            pass
    """


class Carry(Codemod):
    """Copy into the project the mmdet 2.x modules that it cannot do without.

    A class that overrides or calls what 3.3 changed is not rewritten: half-converted heads train
    without complaint and give other numbers. The modules that it needs are copied to `mmdet2/`
    from the release it was written for, and ported with the fork codemods.

    If only the model needs them, it runs behind `DetectorAdapter` beside stock mmdet 3. If the
    data code or the training loop does too, the project is migrated as a fork of that copy. So is
    a fork of mmrotate. The wheel comes through pip and is cached; `--upstream DIR` works offline.
    """

    id = "carry-mmdet2"
    version = "3.0"
    examples = (
        Example(_HEAD.format("forward_single"), path="heads.py", shape=Shape.PLUGIN),
        Example(
            _HEAD.format("get_bboxes"),
            path="heads.py",
            shape=Shape.PLUGIN,
            origin="1.1",
            findings=(Safety.MANUAL,),
        ),
    )

    def run(self, context: Context) -> None:
        carrying = context.scan.fact(what_to_carry)
        if carrying is Carrying.BENEATH_FORK:
            _Carrying(context).beneath_fork()
        if context.project.shape is Shape.FORK:
            return
        parts = carried_parts(context)
        if carrying is Carrying.MODELS:
            _Carrying(context).models(parts)
        elif carrying is Carrying.EVERYTHING:
            _Carrying(context).everything(parts)
        elif not parts.reasons and not parts.configs:
            if context.project.shape is Shape.PLUGIN and not package.carried_version(context):
                context.describe_outcome("Native mmdet 3.3 code and configs; nothing is carried.")
        else:
            why = "so the whole project must stay on 2.x code"
            fix = "rewrite it for mmdet 3, or migrate the whole 2.x project in one run"
            if context.project.origin.major < 2:
                why = "and 1.x cannot be carried: it has no wheels"
                fix = "port it to mmdet 2.x by hand, then run again with --from and that release"
            for one in parts.reasons:
                context.report(
                    Safety.MANUAL, one.path, one.line, f"not migrated: {one.text}, {why}", fix
                )


class _Carrying:
    def __init__(self, context: Context) -> None:
        self.context = context
        inside = context.project.package_path
        self.folder = carried_folder(context)
        self.name = f"{context.project.package}.{CARRIED}" if inside else CARRIED
        self.needed = NeededModules(context.scan.fact(carried_release), classes_by_type(context))

    def models(self, parts: CarriedParts) -> None:
        context = self.context
        add_support(context, "detector_adapter")
        self.needed.has_data_side = False
        self.needed.add_name("mmdet.models.build_detector")
        for config in resolved_configs(context).values():
            if (types := model_types(config)) & parts.types:
                self.needed.add_types(types)
        self._add_earlier_imports()
        files = list(filter(None, map(context.python, sorted(parts.files))))
        lines = self._write(files, _DATA_SIDE)
        if package.MASKS in self.needed.sources():
            context.write(package.MASKS.replace("mmdet", self.folder, 1), package.SHARED_MASKS)
        context.describe_outcome(
            f"Model on 2.x code: {self._explain(lines, parts.reasons)}. {len(parts.configs)} "
            "config(s) run that 2.x code behind DetectorAdapter, with mmdet 3.3's data, runner "
            "and metrics. The rest is native 3.3."
        )

    def everything(self, parts: CarriedParts) -> None:
        context = self.context
        trains = (f.calls_named("train_detector") for f in context.python_files("train_detector"))
        scripts = {} if any(trains) else self._stock_scripts()
        for path, text in scripts.items():
            context.write(path, text)
            context.advise(f"Use {path} in place of mmdet's own, which reads 3.x configs only.")
        self._add_all_types()
        lines = self._write(
            [*mmdet_importers(context), *filter(None, map(context.python, scripts))]
        )
        reasons = [reason for reason in parts.reasons if reason.side is Side.DATA_OR_TRAINING]
        context.describe_outcome(
            f"Whole project on 2.x code: {self._explain(lines, reasons)}. It keeps its models, "
            "data code and scripts, and is migrated as a fork onto mmengine and mmcv 2."
        )

    def beneath_fork(self) -> None:
        self._add_all_types()
        self._add_earlier_imports()
        lines = self._write(mmdet_importers(self.context))
        self.context.describe_outcome(
            f"Fork with mmdet carried: {self._explain(lines)}. It keeps its 2.x models, data "
            "code and checkpoints, on mmengine and mmcv 2, and no longer needs mmdet installed."
        )

    def _stock_scripts(self) -> dict[str, str]:
        sources, root = self.needed.release.sources, posixpath.dirname(self.folder)
        names = [name for name in ("train", "test") if f"{upstream.TOOLS}/{name}.py" in sources]
        if not names:
            message = "this release's wheel has no train.py, and mmdet 3's cannot run 2.x data code"
            fix = "copy tools/train.py and test.py from that release into the project first"
            self.context.report(Safety.MANUAL, f"{self.folder}/__init__.py", 1, message, fix)
        # At the import root, so that Python finds the carried package beside them.
        paths = {name: posixpath.join(root, f"{name}_{CARRIED}.py") for name in names}
        return {paths[name]: sources[f"{upstream.TOOLS}/{name}.py"] for name in names}

    def _add_all_types(self) -> None:
        for config in resolved_configs(self.context).values():
            self.needed.add_types(str(part["type"]) for part in typed_dicts(config))

    def _add_earlier_imports(self) -> None:
        """What an earlier run carried stays."""
        for file in filter(is_carried, self.context.python_files(CARRIED)):
            if not is_added(file.path):
                self.needed.add_file(file, package=self.name)

    def _write(self, files: list[PythonFile], staying: tuple[str, ...] = ()) -> int:
        context, release = self.context, self.needed.release
        fix = "give the release that the project was written for with --from"
        paths = list(dict.fromkeys(file.path for file in files))
        for path in paths:
            context.edit(path, lambda file: package.skip_detours(file, release))
        for file in filter(None, map(context.python, paths)):
            for node, name in self.needed.add_file(file, staying):
                if not file.enclosing(node, ast.Try):
                    message = f"mmdet {release.version} has no {name}"
                    context.report(Safety.MANUAL, file.path, node, message, fix)
        for path in paths:
            context.edit(path, lambda file: package.repoint(file, self.name, staying))
        lines = package.write_package(context, self.needed, self.folder, self.name)
        if not staying:
            copied = [release.file(module) for module in self.needed.modules]
            names = [one for one in _REQUIREMENTS if any(imports_from(f, one) for f in copied)]
            command = f"pip install {' '.join(names)}"
            context.advise(f"Require what {self.name} imports; mmdet used to bring it.", command)
        top = f"{self.folder}/__init__.py"
        choice = context.scan.fact(choose_release)
        if release.version.split(".")[:2] != choice.version.split(".")[:2]:
            message = f"--upstream holds {release.version}, not {choice.version} ({choice.why})"
            context.report(Safety.REVIEW, top, 1, message, "check that the project ran on it")
        elif choice.is_guess and not context.upstream:
            context.report(Safety.REVIEW, top, 1, f"mmdet {release.version}: {choice.why}", fix)
        return lines

    def _explain(self, lines: int, reasons: Sequence[Reason] = ()) -> str:
        """Report each file's first reason, and sum up what was copied and why."""
        firsts = list({reason.path: reason for reason in reversed(reasons)}.values())[::-1]
        for reason in firsts:
            message = f"stays 2.x code, on {self.name}: {reason.text}"
            self.context.report(Safety.SAFE, reason.path, reason.line, message)
        texts = [reason.text for reason in firsts]
        more = len(texts) - _SHOWN_REASONS
        why = "; ".join(texts[:_SHOWN_REASONS]) + (f"; and {more} more" if more > 0 else "")
        copied = f"{lines:,} lines of mmdet {self.needed.release.version} are in {self.folder}/"
        return f"{copied} ({why})" if why else copied
