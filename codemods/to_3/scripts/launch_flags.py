import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from codemods.mmdet.imports import imports_from
from codemods.shared.shell import Command, Script, Word, scripts
from codemods.to_3.scripts import options
from migrate.api import Codemod, Context, Example, Safety, Shape

_SCRIPT = re.compile(r"(?:^|[/\\])((?:\w+_)?(train|test)\.(?:py|sh))$")
_STOCK_NAMES = re.compile(r"(?:dist_|slurm_)?(?:train|test)\.(?:py|sh)")
_NO_VALIDATION = ("val_cfg=None", "val_dataloader=None", "val_evaluator=None")
_SWITCHES = {
    "--deterministic": ("randomness.deterministic=True",),
    "--diff-seed": ("randomness.diff_rank_seed=True",),
    "--no-validate": _NO_VALIDATION,
    "--format-only": ("test_evaluator.format_only=True",),
    "--gpu-collect": ("test_evaluator.collect_device=gpu",),
}
_VALUED = {
    "--seed": "randomness.seed",
    "--tmpdir": "",
    "--show-score-thr": "default_hooks.visualization.score_thr",
}
_EVAL_OPTIONS = dict(jsonfile_prefix="outfile_prefix", iou_thr="iou_thrs")
_REFUSED = {
    "--gpus": "choose GPUs with CUDA_VISIBLE_DEVICES, and use several through dist_train.sh",
    "--gpu-id": "choose the GPU with CUDA_VISIBLE_DEVICES",
    "--gpu-ids": "choose the GPU with CUDA_VISIBLE_DEVICES",
    "--fuse-conv-bn": "drop it; it only made testing a little faster",
}


class Launchers(Codemod):
    """Rewrite the flags and `--cfg-options` of commands that train or test.

    mmdet 3's scripts reject `--seed`, `--resume-from`, `--eval` and others, and accept old option
    paths only to ignore them. A project's own scripts keep their flags, so there only the paths
    change. Shell, Slurm, batch and PowerShell scripts, Makefiles, notebooks and the commands in
    Markdown files are covered, with the options that they hold in variables.
    """

    id = "launch-flags"
    version = "3.0"
    shapes = (Shape.PLUGIN, Shape.CONFIGS)
    examples = (
        Example(
            "python tools/train.py a.py --seed 7 --resume-from e.pth "
            "--cfg-options optimizer.lr=1\n",
            "python tools/train.py a.py --resume e.pth "
            "--cfg-options optim_wrapper.optimizer.lr=1 randomness.seed=7\n",
            path="run.sh",
        ),
        Example(
            "mim test mmdet a.py --checkpoint e.pth --eval bbox segm\n",
            "mim test mmdet a.py --checkpoint e.pth "
            "--cfg-options test_evaluator.metric=bbox,segm\n",
            path="run.sh",
        ),
        Example(
            "python tools/train.py a.py --cfg-options lr_config.step=8\n",
            path="run.sh",
            findings=(Safety.MANUAL,),
        ),
        Example(
            "python train.py a.py --seed 7\n",
            path="run.sh",
            given={"train.py": "import mmdet\n"},
        ),
    )

    def run(self, context: Context) -> None:
        for path in filter(context.selected, [*scripts(context), *context.matching("*.md")]):
            if "--" in (text := context.read(path) or ""):
                with context.guarding(path):
                    context.write(path, _rewritten(context, path, Script(path, text)))


@dataclass(frozen=True)
class Flag:
    """`--name`, `--name=value` or `--name value ...`."""

    name: str
    values: tuple[str, ...]
    words: tuple[Word, ...]


def _flags(words: list[Word]) -> Iterator[Flag]:
    starts = [index for index, word in enumerate(words) if word.text.startswith("--")]
    for start, end in pairwise([*starts, len(words)]):
        name, _, value = words[start].text.partition("=")
        values = [value] * bool(value) + [word.text for word in words[start + 1 : end]]
        yield Flag(name, tuple(values), tuple(words[start:end]))


def _rewritten(context: Context, path: str, script: Script) -> str:
    rewrites = [_Rewrite(context, path, script, command) for command in script.commands]
    for rewrite in rewrites:
        rewrite.run()
    # A variable may change only if each of its uses wants the same of it.
    while torn := [one for one in rewrites if one.command.edits and not one.agrees_with(rewrites)]:
        for one in torn:
            one.give_up()
    return script.edited()


class _Rewrite:
    def __init__(self, context: Context, path: str, script: Script, command: Command) -> None:
        self.context, self.path, self.script, self.command = context, path, script, command
        self.words = list(self._expanded(command.words, ()))
        self.added: list[str] = []
        self.is_exact = True

    def agrees_with(self, others: list["_Rewrite"]) -> bool:
        for variable in {word.variable for word in self.words} - {""}:
            wanted = self._edits_in(variable)
            alike = sum(other._edits_in(variable) == wanted for other in others)
            if wanted and alike < self.script.uses(variable):
                return False
        return self.is_exact

    def give_up(self) -> None:
        self.command.edits.clear()
        names = ", ".join(sorted({word.variable for word in self.words} - {""}))
        message = f"this command needs mmdet 3's options, and they cannot be moved out of {names}"
        self._report(self.command.words[0], message, "write the options out here, and run again")

    def _edits_in(self, variable: str) -> set[tuple[int, int, str]]:
        held = [word for word in self.words if word.variable == variable]
        return {e for e in self.command.edits if any(w.start <= e[0] <= w.end for w in held)}

    def _expanded(self, words: list[Word], within: tuple[str, ...]) -> Iterator[Word]:
        """A variable that holds options or a script counts as its words."""
        for word in words:
            name = self.script.held_by(word) or ""
            held = [one for value in self.script.variables.get(name, ()) for one in value]
            if name not in within and any(
                re.search("^--|=", w.text) or _SCRIPT.search(w.bare) for w in held
            ):
                yield from self._expanded(held, (*within, name))
            elif name not in within:
                yield word

    def run(self) -> None:
        index, is_stock = self._script()
        flags = list(_flags(self.words[index + 1 :])) if index >= 0 else []
        is_test = index >= 0 and "test" in re.split(r"[/\\]", self.words[index].text)[-1]
        lists = ("--cfg-options",) if is_test else ("--cfg-options", "--options")
        for flag in flags:
            if flag.name in lists:
                self._options(flag, is_stock)
            elif is_stock:
                self._flag(flag)
        if self.added:
            existing = next((flag for flag in flags if flag.name in lists), None)
            items = [word for word in existing.words if "=" in word.text] if existing else []
            last = items[-1] if items else existing.words[-1] if existing else None
            opening = [] if last else ["--cfg-options"]
            if last and last.variable:  # quotes are plain characters there
                self.is_exact &= self._is_certain(last) and not re.search(
                    "['\"]", "".join(self.added)
                )
            self.command.append(last or self.command.words[-1], " ".join([*opening, *self.added]))

    def _script(self) -> tuple[int, bool]:
        """Which word starts training or testing (-1 if none), and whether with mmdet's script."""
        words = [word.bare for word in self.words]
        if "mmseg" in words or re.search("mmseg|mmcls|mmdet3d", " ".join(words[:4])):
            return -1, False
        for index, word in enumerate(words):
            if word in ("train", "test") and words[index - 1 : index] == ["mim"]:
                return index, True
            if match := _SCRIPT.search(word):
                return self._classify(index, word, match[1])
        return -1, False

    def _classify(self, index: int, word: str, name: str) -> tuple[int, bool]:
        own = self.context.matching(name, f"*/{name}")
        if not own or re.search(r"(?i)mmdet", word):
            return (index, True) if _STOCK_NAMES.fullmatch(name) else (-1, False)
        nearest = max(own, key=lambda one: len(posixpath.commonprefix([one, self.path])))
        if name.endswith(".py"):
            file = self.context.scan.python(nearest)
            return (index if file and imports_from(file, "mmdet") else -1), False
        # A wrapper hands its arguments on to whatever it starts.
        words = [
            w.bare
            for c in Script(nearest, self.context.read(nearest) or "").commands
            for w in c.words
        ]
        inner = [word for word in words if word.endswith(".py")]
        scripts = [(word, match[1]) for word in inner if (match := _SCRIPT.search(word))]
        if scripts:
            return self._classify(index, *scripts[0])
        starts_mim = {("mim", "train"), ("mim", "test")}.intersection(pairwise(words))
        return (index, True) if starts_mim else (-1, False)

    def _options(self, flag: Flag, is_stock: bool) -> None:
        if is_stock and flag.name == "--options":
            self.command.replace(flag.words[0], flag.words[0], "--cfg-options")
        for word in flag.words[1:]:
            items = options.converted(word.text, not is_stock)
            if items is None:
                key = word.bare.partition("=")[0]
                self._report(word, f"mmdet 3 does not read {key}", f"see {options.successor(key)}")
            elif items != [word.text]:
                self.command.replace(word, word, " ".join(items))

    def _flag(self, flag: Flag) -> None:
        head, name = flag.words[0], flag.name
        taken = 1 if "=" in head.text else 2
        if name in ("--resume-from", "--auto-resume"):
            self.command.replace(head, head, head.text.replace(name, "--resume"))
        elif name in _SWITCHES:
            self._move(flag.words[:1], *_SWITCHES[name])
        elif name in _VALUED and flag.values:
            items = [f"{_VALUED[name]}={flag.values[0]}"] if _VALUED[name] else []
            self._move(flag.words[:taken], *items)
        elif name == "--eval" and flag.values:
            count = max(1, sum(bool(re.fullmatch(r"\w+", value)) for value in flag.values))
            metrics = ",".join(flag.values[:count])
            items = [] if metrics.lower() == "pq" else [f"test_evaluator.metric={metrics}"]
            self._move(flag.words[: taken + count - 1], *items)
        elif name in ("--eval-options", "--options"):
            words = [word for word in flag.words[1:] if "=" in word.text]
            pairs = [re.split(r"(\w+)(?==)", word.text, maxsplit=1) for word in words]
            items = [f"{q}test_evaluator.{_EVAL_OPTIONS.get(k, k)}{v}" for q, k, v in pairs]
            self._move(flag.words[: len(words) + 1], *items)
        elif name in _REFUSED and "mim" not in [word.bare for word in self.words]:
            self._report(head, f"mmdet 3's script rejects {name}", _REFUSED[name])

    def _move(self, words: tuple[Word, ...], *items: str) -> None:
        self.command.replace(words[0], words[-1], "")
        self.added += items
        self.is_exact &= self._is_certain(words[0]) and words[0].variable == words[-1].variable

    def _is_certain(self, word: Word) -> bool:
        """What a variable holds on only some ways through the script cannot leave it."""
        return len(self.script.variables.get(word.variable, ())) <= 1

    def _report(self, word: Word, message: str, fix: str) -> None:
        line = self.script.text.count("\n", 0, word.start) + 1
        safety = Safety.REVIEW if self.path.endswith(".md") else Safety.MANUAL
        self.context.report(safety, self.path, line, message, fix)
