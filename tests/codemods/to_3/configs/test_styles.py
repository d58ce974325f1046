"""Configs as people write them, with the real loaders as the oracle.

mmcv loads each config and we write its values out plainly. Migrated, the config and that plain
copy must give mmengine the same settings. This is done twice, the second time with other
environment variables and with `flag` switched on, before and after the one migration.
"""

import ast
import json
import re
import shutil
from textwrap import dedent

import pytest

from migrate.config.overrides import agrees
from tests.helpers.projects import FIXTURES, copy_sample, read_tree, upgrade, write_tree

ENVIRONMENTS = [
    {"ROOT": "data/pets"},
    {"ROOT": "/mnt/x", "FAST": "1", "BATCH": "6", "EPOCHS": "30", "MODE": "adam", "FROM": "e.pth"},
]
STEPS = """[
        dict(type='LoadImageFromFile'),
        dict(type='LoadAnnotations', with_bbox=True),
        dict(type='Resize', img_scale=size, keep_ratio=True),
        dict(type='RandomFlip', flip_ratio=0.5),
        dict(type='Normalize', mean=[120, 100, 80], std=[40, 20, 10]),
        dict(type='Pad', size_divisor=32),
        dict(type='DefaultFormatBundle'),
        dict(type='Collect', keys=['img', 'gt_bboxes', 'gt_labels']),
    ]"""
ADAM = "optimizer = dict(_delete_=True, type='AdamW', lr=0.001)"
#: Each follows `_base_ = './retina_pets.py'`.
CHILDREN = {
    "join": "import os\ndata = dict(val=dict(ann_file=os.path.join('a', 'v.json')))",
    "join_alias": "import os.path as osp\ndata = dict(train=dict(img_prefix=osp.join('a', '')))",
    "join_from": "from os.path import join\nr = 'a'\ndata = dict(val=dict(ann_file=join(r, 'v')))",
    "home": "import os\ndata = dict(val=dict(ann_file=os.path.expanduser('~/v.json')))",
    "cwd": "import os\nr = os.getcwd()\ndata = dict(test=dict(ann_file=f'{r}/t.json'))",
    "environ": "import os\nr = os.environ['ROOT']\ndata = dict(val=dict(ann_file=r + '/v.json'))",
    "environ_root": "import os\ndata = dict(val=dict(data_root=os.environ['ROOT']))",
    "environ_percent": "import os\nwork_dir = 'runs/%s' % os.environ.get('MODE', 'sgd')",
    "environ_number": "import os\ndata = dict(samples_per_gpu=int(os.getenv('BATCH', 2)))",
    "environ_rate": "import os\nn = int(os.getenv('BATCH', '2'))\noptimizer = dict(lr=0.01 * n)",
    "environ_length": """
        import os
        epochs = int(os.environ.get('EPOCHS', 12))
        runner = dict(max_epochs=epochs)
        lr_config = dict(step=[epochs * 2 // 3, epochs - 1], warmup_iters=epochs * 10)
    """,
    "environ_cosine": """
        import os
        runner = dict(max_epochs=int(os.getenv('EPOCHS', 12)))
        lr_config = dict(_delete_=True, policy='CosineAnnealing', min_lr=0)
    """,
    "environ_resume": "import os\nload_from = 'w.pth'\nresume_from = os.getenv('FROM')",
    "environ_set": "import os\nos.environ['SEEN'] = '1'\ndata = dict(samples_per_gpu=3)",
    "environ_heir": "_base_ = './environ.py'\ndata = dict(test=dict(ann_file={{_base_.r}}))",
    "length_heir": "_base_ = './environ_length.py'\nlr_config = dict(gamma=0.5)",
    "cores": "import os\ndata = dict(workers_per_gpu=min(4, os.cpu_count()))",
    "path": "import pathlib\nr = pathlib.Path('a')\ndata = dict(val=dict(ann_file=str(r / 'v')))",
    "path_class": """
        from pathlib import Path
        data = dict(val=dict(img_prefix=(Path.home() / 'pets').as_posix()))
        del Path
    """,
    "deepcopy": """
        import copy
        one = dict(type='CocoDataset', ann_file='a.json', img_prefix='a/')
        two = copy.deepcopy(one)
        two['ann_file'] = 'b.json'
        data = dict(val=one, test=two)
    """,
    "deepcopy_steps": f"""
from copy import deepcopy
size = (200, 100)
steps = {STEPS}
large = deepcopy(steps)
large[2]['img_scale'] = (400, 200)
large.insert(3, dict(type='RandomCrop', crop_size=(50, 60)))
data = dict(train=dict(pipeline=large))
    """,
    "function": f"""
def steps(size):
    return {STEPS}

data = dict(train=dict(pipeline=steps((300, 200))))
    """,
    "function_split": """
        import os


        def split(name, **more):
            root = os.environ['ROOT']
            return dict(ann_file=f'{root}/{name}.json', img_prefix=f'{root}/{name}/', **more)


        data = dict(train=split('train', filter_empty_gt=False), val=split('val'))
    """,
    "function_scalar": "def rate(n=2):\n    return 0.01 * n\noptimizer = dict(lr=rate(n=4))",
    "function_changes": """
        def enlarge(section, by):
            section['samples_per_gpu'] *= by
        data = dict(samples_per_gpu=2)
        enlarge(data, 4)
    """,
    "lambda": "at = lambda name: 'a/' + name\ndata = dict(val=dict(ann_file=at('v.json')))",
    "loop": """
        data = dict()
        for name in ('train', 'val', 'test'):
            data[name] = dict(ann_file=name + '.json', classes=('fox',))
    """,
    "loop_break": """
        drops = []
        for epoch in range(3, 99, 3):
            if epoch > 10:
                break
            drops.append(epoch)
        lr_config = dict(step=drops)
    """,
    "loop_while": "n = 1\nwhile n < 9:\n    n *= 2\ndata = dict(samples_per_gpu=n)",
    "comprehension": "data = {name: dict(img_prefix=name + '/') for name in ['train', 'val']}",
    "update": "data = dict(samples_per_gpu=1)\ndata.update(workers_per_gpu=3)",
    "if_variable": """
        flag = False
        if flag:
            batch = 1
        else:
            batch = 4
        data = dict(samples_per_gpu=batch)
    """,
    "if_arms": f"""
        flag = False
        # which optimizer
        if flag:  # for transformers
            {ADAM}
        else:
            optimizer = dict(lr=0.5)
    """,
    "if_only": "flag = False\nif flag:\n    fp16 = dict(loss_scale=512.)",
    "if_not": "flag = False\nif not flag: runner = dict(max_epochs=50)",
    "if_late": """
        data = dict(
            samples_per_gpu=8,
            train=dict(ann_file='annotations/train.json', img_prefix='images/train/'),
            val=dict(ann_file='v.json'))
        flag = False
        if flag:
            data['samples_per_gpu'] = 1
            data['train']['ann_file'] = 'few.json'
            log_config = dict(interval=1)
    """,
    "if_environ": """
        import os
        if os.getenv('FAST'):
            runner = dict(max_epochs=1)
            evaluation = dict(interval=5)
    """,
    "if_in_environ": "import os\nif 'FAST' in os.environ:\n    data = dict(workers_per_gpu=3)",
    "elif": f"""
        import os
        mode = os.getenv('MODE', 'sgd')
        if mode == 'sgd':
            optimizer = dict(lr=0.3)
        elif mode == 'adam':
            {ADAM}
        else:
            raise ValueError(mode)
    """,
    "if_twice": """
        import os
        flag = False
        if flag:
            data = dict(samples_per_gpu=1)
            if os.getenv('FAST'):
                checkpoint_config = dict(interval=9)
        if not flag:
            lr_config = dict(step=[3])
    """,
    "if_step": f"""
flag = False
size = (200, 100)
train_pipeline = {STEPS}
if flag:
    train_pipeline.insert(3, dict(type='RandomCrop', crop_size=(50, 60)))
data = dict(train=dict(pipeline=train_pipeline))
    """,
    "if_in_function": """
        flag = False
        def split(name):
            if flag:
                return dict(ann_file='few.json', filter_empty_gt=False)
            return dict(ann_file=name + '.json')
        data = dict(train=split('train'))
    """,
    "if_heir": "_base_ = './if_arms.py'\nrunner = dict(max_epochs=3)",
    "choice": "flag = False\ndata = dict(samples_per_gpu=1 if flag else 8)",
    "choice_section": "flag = False\nfp16 = dict(loss_scale=8.) if flag else None",
    "choice_environ": "import os\nlr_config = dict(step=[1] if os.getenv('FAST') else [8, 11])",
}
PARTS = "'./_base_/retina.py', './_base_/pets.py'"
NAMES = "('retina', 'pets', 'schedule')"
BASES = {
    "variable": "name = './retina_pets.py'\n_base_ = name",
    "sum": "folder = './'\n_base_ = [folder + 'retina_pets.py']",
    "f_string": "kind = 'pets'\n_base_ = f'./retina_{kind}.py'",
    "format": "_base_ = './retina_{}.py'.format('pets')",
    "join": "import os\n_base_ = os.path.join('.', 'retina_pets.py')",
    "path": "import pathlib\n_base_ = str(pathlib.Path('.') / 'retina_pets.py')",
    "comprehension": f"_base_ = [f'./_base_/{{one}}.py' for one in {NAMES}]",
    "added": f"_base_ = [{PARTS}]\n_base_ += ['./_base_/schedule.py']",
    "appended": f"_base_ = [{PARTS}]\n_base_.append('./_base_/schedule.py')",
    "loop": f"_base_ = []\nfor one in {NAMES}:\n    _base_.append('./_base_/' + one + '.py')",
    "annotated": "_base_: str = './retina_pets.py'",
    "twice": "_base_ = './retina_voc.py'\n_base_ = './retina_pets.py'",
    "last": "seed_of_run = 1\n_base_ = './retina_pets.py'",
    "folder": "_base_ = '{{ fileDirname }}/retina_pets.py'",
    "chosen": "v = 0\nif v:\n  _base_ = 'voc.py'\n  n = 1\nelse:\n  _base_ = 'retina_pets.py'",
    "yaml": "_base_ = './child.yaml'",
}
DATA_FILES = {
    "child.yaml": """
        # a small run
        _base_: ./retina_pets.py
        work_dir: 'runs/#1'  # stays
        data:
          samples_per_gpu: 5  # fits
          val: &few
            ann_file: few.json
          test: *few
        lr_config: {step: [2, 3]}
    """,
    "steps.yml": """
        _base_: [./retina_pets.py]
        data:
          train:
            pipeline:
            - type: LoadImageFromFile
            - {type: LoadAnnotations, with_bbox: true}
            - type: Resize
              img_scale: !!python/tuple [300, 200]
            - {type: Normalize, mean: [120, 100, 80], std: [40, 20, 10]}
            - {type: Pad, size_divisor: 32}
            - {type: Collect, keys: [img, gt_bboxes, gt_labels]}
    """,
    "child.json": '{\n  "_base_": "./child.yaml",\n  "optimizer": {"lr": 0.25}\n}\n',
}
FILES = {
    **{
        f"{name}.py": "_base_ = './retina_pets.py'\n" * ("_base_ =" not in text)
        + dedent(text).strip()
        + "\n"
        for name, text in CHILDREN.items()
    },
    **{f"base_{name}.py": f"{text}\noptimizer = dict(lr=0.7)\n" for name, text in BASES.items()},
    **DATA_FILES,
}
SETTINGS = (
    *("model", "optim_wrapper", "param_scheduler", "train_cfg", "default_hooks", "log_processor"),
    *("train_dataloader", "val_dataloader", "test_dataloader", "val_evaluator", "test_evaluator"),
    *("load_from", "resume", "work_dir", "data", "optimizer", "lr_config", "runner", "fp16"),
)


def load_twice(runtime, root, folder, names):
    for index in range(len(ENVIRONMENTS)):
        shutil.copytree(root / "configs", folder / f"{index}/configs")
    for path in folder.glob("1/configs/*.py"):
        path.write_text(re.sub("^flag = False", "flag = True", path.read_text(), flags=re.M))
    arguments = (folder / "out.json", json.dumps(ENVIRONMENTS), folder, *names)
    runtime.run(FIXTURES / "configs/load.py", *arguments, cwd=folder.parent)
    loaded = json.loads((folder / "out.json").read_text())
    return {name: ast.literal_eval(text) for name, text in loaded.items()}


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    root = copy_sample("plain-configs", tmp_path_factory.mktemp("styles"))
    write_tree(root / "configs", FILES)
    before = shutil.copytree(root, root.parent / "before")
    return before, root, upgrade(root)["findings"]


def without_defaults(value):
    """A child spells out what it cannot delete, which a plain copy leaves unsaid."""
    if not isinstance(value, dict):
        return value
    unsaid = {"val_interval": 1, "bgr_to_rgb": False}
    # A config that resumes only in some environments has this hook in all of them.
    unsaid["old_checkpoints"] = {"type": "mmdet_compat.old_checkpoints.OldCheckpointHook"}
    return {k: without_defaults(v) for k, v in value.items() if v != unsaid.get(k)}


def test_each_style_gives_mmengine_what_its_plain_copy_does(migrated, v2, v3, tmp_path):
    before, after, _ = migrated
    plain = {}
    for name, values in load_twice(v2, before, tmp_path / "old", FILES).items():
        assert "error" not in values, (name, values)
        plain[name] = "plain_" + re.sub(r"\W", "_", name) + ".py"
        text = "".join(f"{key} = {value!r}\n" for key, value in values.items())
        write_tree(tmp_path / "copies/configs", {plain[name]: text})
    upgrade(tmp_path / "copies")
    shutil.copytree(after / "configs", tmp_path / "copies/configs", dirs_exist_ok=True)

    new = load_twice(v3, tmp_path / "copies", tmp_path / "new", [*FILES, *plain.values()])
    wrong = {}
    for name, copy in plain.items():
        ours, theirs = without_defaults(new[name]), without_defaults(new[f"0/{copy}"])
        assert "train_dataloader" in theirs, copy
        for key in ("error", *SETTINGS):
            if not agrees(ours.get(key), theirs.get(key)):
                wrong[name, key] = ours.get(key), theirs.get(key)
    assert not wrong, "\n".join(f"{key}: {pair}"[:700] for key, pair in list(wrong.items())[:30])


def test_no_style_is_left_to_a_person(migrated):
    usual = ("mixed precision", "mmengine can load the weights")
    found = {(f["path"], f["safety"], f["message"]) for f in migrated[2]}
    assert [one[:2] for one in found if not one[2].startswith(usual)] == [
        ("configs/base_chosen.py", "review")
    ], found


def test_a_second_run_changes_nothing_and_two_hops_equal_one(migrated, tmp_path):
    before, after, _ = migrated
    root = shutil.copytree(before, tmp_path / "hops")
    upgrade(root, "--to", "2")
    upgrade(root)
    assert upgrade(root)["files"] == []
    assert read_tree(root / "configs") == read_tree(after / "configs")


def test_an_arm_that_could_not_be_kept_is_named(tmp_path):
    root = copy_sample("plain-configs", tmp_path)
    base = "_base_ = './retina_pets.py'\n"
    files = {
        "varying.py": base + "n = 1\nn += 1\nif n > 4:\n    optimizer = dict(lr=3)\n",
        "opens.py": base
        + "n = 0\nrunner = dict(max_epochs=1)\nif n:\n    optimizer = dict(lr=open('lr').read())\n",
        "long.py": base + "long = False\nif long:\n    lr_config = dict(warmup_iters=9)\n",
        "heir.py": "_base_ = './long.py'\nlr_config = dict(step=[5])\n",
    }
    write_tree(root / "configs", files)
    assert [(f["path"], f["safety"], f["old_line"]) for f in upgrade(root)["findings"]] == [
        ("configs/heir.py", "review", 1),
        ("configs/opens.py", "manual", 4),
        ("configs/varying.py", "manual", 4),
    ]


def test_a_project_of_one_yaml_file_keeps_its_comments(tmp_path):
    text = """
        # the detector
        model: {type: RetinaNet, backbone: {type: ResNet, depth: 18}}  # small
        optimizer:
          type: SGD
          lr: 0.1  # for '#8' devices
    """
    write_tree(tmp_path, {"configs/a.yaml": text, "configs/other.yaml": "optimizer: {lr: 1}\n"})
    upgrade(tmp_path)
    assert (tmp_path / "configs/other.yaml").read_text() == "optimizer: {lr: 1}\n"
    assert (tmp_path / "configs/a.yaml").read_text().splitlines() == [
        *dedent(text).strip().splitlines()[:2],
        "# for '#8' devices",
        "optim_wrapper:",
        "  type: OptimWrapper",
        "  optimizer:",
        "    type: SGD",
        "    lr: 0.1",
    ]
