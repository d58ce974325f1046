"""A project gets only the support code that it uses, and more of it when it needs more."""

from tests.helpers.projects import copy_sample, upgrade, write_tree

FIELD = "from mmcv.parallel import DataContainer\n\nfield = DataContainer(1)\n"
BATCH = "from mmcv.parallel import collate\n\nbatching = collate\n"


def migrated(folder):
    upgrade(write_tree(folder, {"requirements.txt": "mmdet==2.28.2\n", "field.py": FIELD}))
    return folder / "mmdet_compat" / "containers.py"


def test_unused_definitions_and_their_imports_are_left_out(tmp_path):
    text = migrated(tmp_path).read_text()
    assert "class DataContainer" in text
    assert "def collate" not in text
    assert "default_collate" not in text
    assert upgrade(tmp_path)["files"] == []


def test_a_definition_comes_back_when_a_later_file_needs_it(tmp_path):
    module = migrated(tmp_path)
    upgrade(write_tree(tmp_path, {"batch.py": BATCH}))
    for part in ("class DataContainer", "def collate", "def _merge", "import default_collate"):
        assert part in module.read_text()


def test_a_fork_keeps_what_it_uses_and_what_a_support_module_passes_on(tmp_path):
    project = copy_sample("twin-heads", tmp_path)
    upgrade(project)
    operators = (project / "mmdet/compat/operators.py").read_text()
    assert "def nms(" in operators
    assert "def top_pool(" not in operators
    assert "import deform_roi_pooling" in operators
    assert "def deform_roi_pooling(" in (project / "mmdet/compat/deform_pool.py").read_text()


def test_an_edited_module_is_left_alone_and_what_it_lacks_is_named(tmp_path):
    module = migrated(tmp_path)
    module.write_text(edited := module.read_text() + "# mine\n")
    report = upgrade(write_tree(tmp_path, {"batch.py": BATCH}))
    assert module.read_text() == edited
    assert [(one["codemod"], one["path"]) for one in report["findings"]] == [
        ("missing-modules", "batch.py")
    ]
