"""A fork's own test, which imports a config as a module, passes after either hop."""

import pytest

from tests.helpers.projects import copy_sample, upgrade, write_tree

OWN_TEST = """
    import copy
    import importlib

    import mmcv

    from mmdet.models import build_detector


    def parts(name):
        found = importlib.import_module('configs.' + name)
        assert found.total_epochs == 2 and found.data['imgs_per_gpu'] > 0
        return copy.deepcopy(found.model), mmcv.Config(dict(found.test_cfg))


    model, test_cfg = parts('twin_heads')
    test_cfg.score_thr = 0.75
    detector = build_detector(model, test_cfg=test_cfg)
    print(detector.train_cfg, detector.test_cfg.score_thr, detector.test_cfg.nms.iou_thr)
"""


@pytest.mark.parametrize("target", [2, 3])
def test_settings_that_a_test_passes_itself_still_count(v2, v3, tmp_path, target):
    project = write_tree(copy_sample("twin-heads", tmp_path), {"tests/test_parts.py": OWN_TEST})
    upgrade(project, "--to", target)
    result = {2: v2, 3: v3}[target].run("tests/test_parts.py", cwd=project)
    assert result.stdout.splitlines()[-1] == "None 0.75 0.5"
