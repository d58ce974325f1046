"""Comments, docstrings and the names of locals never change what a migration does."""

import ast
import random
import re
import shutil

from tests.helpers.projects import copy_sample, read_tree, upgrade

SUFFIX = "_zq"
#: Words that a search of the text would take for code.
BAIT = (
    "import mmengine",
    "from mmdet.registry import MODELS",
    "from mmcv.runner import Runner, OptimizerHook",
    "import mmseg",
    "from mmdet.models.anchor_heads import AnchorHead",
    "if __name__ == '__main__': train_detector(model)",
    "self.init_weights(pretrained) and @HEADS.register_module(force=True)",
    "dist.all_reduce(loss); find_unused_parameters=True; device_ids=[0]",
    "cfg.evaluation, cfg.data.train, cfg.resume_from, cfg.total_epochs",
    "_base_ = 'other.py'; anchor_scales=[8]; pipeline=[]; type='SSDHead'",
    "train_dataloader = dict(); optim_wrapper = dict(); samples_per_gpu=2",
    "x.cuda(); torch.cuda.is_available(); np.float; apex amp.scale_loss",
    "DataContainer unwrap batch_processor train_step CUDAExtension",
    "mmdet==2.5.0 mmcv-full==1.0.5 mmdet_compat mmdet2",
)


def disguise(text, chance):
    tree, lines = ast.parse(text), text.splitlines(keepends=True)
    for name in sorted(renamed_locals(tree), key=lambda n: (n.lineno, n.col_offset), reverse=True):
        line, end = lines[name.lineno - 1].encode(), name.end_col_offset
        lines[name.lineno - 1] = (line[:end] + SUFFIX.encode() + line[end:]).decode()
    above = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and chance.random() < 0.4:
            above[first_line(node)] = f"# {chance.choice(BAIT)}\n"
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and node.body:
            starts_line = first_line(node.body[0]) != getattr(node, "lineno", 0)
            if starts_line and ast.get_docstring(node) is None:
                above[first_line(node.body[0])] = '"""{}"""\n'.format(
                    "\n".join(["", *chance.sample(BAIT, 3), ""])
                )
    for number, addition in above.items():
        line = lines[number - 1]
        lines[number - 1] = re.match(r"[ \t]*", line)[0] + addition + line
    return "".join(lines)


def first_line(node):
    return min(one.lineno for one in (node, *getattr(node, "decorator_list", ())))


def renamed_locals(tree):
    """Every use of each variable that an outermost function assigns."""
    classes = [one for one in tree.body if isinstance(one, ast.ClassDef)]
    for function in (one for holder in (tree, *classes) for one in holder.body):
        if isinstance(function, ast.FunctionDef):
            nodes = list(ast.walk(function))
            names = [one for one in nodes if isinstance(one, ast.Name)]
            local = {one.id for one in names if isinstance(one.ctx, ast.Store)}
            local -= {one.arg for one in nodes if isinstance(one, ast.arg)}
            local -= {n for one in nodes if isinstance(one, ast.Global) for n in one.names}
            yield from (one for one in names if one.id in local)


def meaning(path, data):
    if not path.endswith(".py"):
        return data
    tree = ast.parse(data)
    for node in ast.walk(tree):
        if isinstance(getattr(node, "body", None), list):
            node.body = [one for one in node.body if not is_idle(one)]
    return ast.unparse(tree).replace(SUFFIX, "")


def is_idle(statement):
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass)


def outcome(project, options):
    report = upgrade(project, *options)
    findings = sorted((one["path"], one["codemod"], one["safety"]) for one in report["findings"])
    return {path: meaning(path, data) for path, data in read_tree(project).items()}, findings


def test_the_plan_stays_the_same_apart_from_the_edits(tmp_path, sample):
    name, options = sample
    plain = copy_sample(name, tmp_path)
    copies = [shutil.copytree(plain, tmp_path / str(seed)) for seed in range(2)]
    files, findings = outcome(plain, options)
    for seed, project in enumerate(copies):
        chance = random.Random(seed)
        for path in sorted(project.rglob("*.py")):
            # `async=True` does not parse before it is migrated.
            text = path.read_bytes().decode().replace("async=", f"async{SUFFIX}=")
            path.write_bytes(disguise(text, chance).replace(f"async{SUFFIX}=", "async=").encode())
        new_files, new_findings = outcome(project, options)
        for path in {*files, *new_files}:
            assert new_files.get(path) == files.get(path), path
        assert new_findings == findings
