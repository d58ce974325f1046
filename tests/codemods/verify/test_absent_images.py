"""The probes on a data set from before pipelines, whose images are not there."""

from tests.helpers.projects import REPOSITORY

SCRIPT = """
import torch
from codemods.verify.probes import conditions, datasets

for images in ('.', 'absent/'):
    source = dict(type='CocoDataset', ann_file='a.json', img_prefix=images)
    print(datasets.available(dict(data=dict(test=source)))['test'])
dataset = torch.utils.data.Dataset()
dataset.img_scales = [(2000, 1000)]
conditions.Conditions().shrink_images(dataset)
print(dataset.img_scales)
"""


def test_it_gets_synthetic_images_of_a_small_size(v3, tmp_path):
    (tmp_path / "a.json").touch()
    output = v3.run("-c", SCRIPT, cwd=tmp_path, env={"PYTHONPATH": str(REPOSITORY)}).stdout
    assert output.splitlines()[-3:] == ["own", "synthetic", "[(400, 200)]"]
