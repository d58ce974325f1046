"""mmdet 2.28 no longer hands a backbone its weights in `init_weights`."""

from codemods.to_3.plugin.backbones import BACKBONE, NEW_BACKBONE
from tests.helpers.projects import read_tree, upgrade, write_tree


def test_the_hop_to_2_alone_keeps_the_pretrained_weights(tmp_path):
    project = write_tree(
        tmp_path / "old", {"net.py": BACKBONE.format("", "self.depth = depth", "")}
    )
    upgrade(project, "--to", "2", "--from", "2.8")
    expected = write_tree(tmp_path / "new", {"net.py": NEW_BACKBONE})
    assert read_tree(project)["net.py"] == read_tree(expected)["net.py"]
