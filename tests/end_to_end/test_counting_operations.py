"""A plugin's script that used `forward_dummy` counts what it counted before."""

from tests.helpers.projects import FIXTURES, upgrade, write_tree

SCRIPT = """
    from mmcv import Config
    from mmcv.cnn import get_model_complexity_info
    from mmcv.runner import get_host_info
    from mmdet.models import build_detector

    model = build_detector(Config.fromfile('configs/detector.py').model).eval()
    if hasattr(model, 'forward_dummy'):
        model.forward = model.forward_dummy
    print(get_host_info(), get_model_complexity_info(model, (3, 64, 96), False, False))
    """


def test_a_two_stage_detector_has_as_many_operations(v2, v3, tmp_path):
    config = (FIXTURES / "verify/old/configs/detector.py").read_text()
    config = config.replace("WeightedRCNN", "FasterRCNN").replace("rpn_weight=0.5,", "")
    # On the CPU, only this form of the layer took the random boxes of mmdet 2.x.
    unaligned = config.replace("sampling_ratio=2", "sampling_ratio=2, aligned=False")
    write_tree(tmp_path, {"get_flops.py": SCRIPT, "configs/detector.py": unaligned})
    before = v2.run("get_flops.py", cwd=tmp_path).stdout.splitlines()[-1]
    upgrade(write_tree(tmp_path, {"configs/detector.py": config}))
    assert v3.run("get_flops.py", cwd=tmp_path).stdout.splitlines()[-1] == before
