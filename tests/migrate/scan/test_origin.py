"""Telling upstream's definitions from edited ones and from a project's own."""

import ast

import pytest
from packaging.version import Version

from migrate.api import Context, Origin, Project, Shape
from migrate.scan.origin import definitions, fingerprint
from migrate.workspace import Workspace
from migrate.workspace.files import list_files
from tests.helpers.projects import upgrade, write_tree

AREA = "def area(box, pad=1):\n    wide = box[2] - box[0] + pad\n    return wide * box[3]\n"


def hashed(text):
    return fingerprint(ast.parse(text).body[0])


def scanned(root, release="2.28"):
    project = Project(root, Shape.PLUGIN, Version(release), 2)
    return Context(project, Workspace(root, list_files(root)), 3, "official")


def test_the_hash_is_the_one_that_the_table_was_made_with():
    assert hashed(AREA) == "b2254f420e4d"


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("wide", "width", True),
        (":\n", ':\n    """Says more."""\n    # and more\n', True),
        ("+ pad", "+ (\n        pad)", True),
        ("pad=1", "pad=0", False),
        ("pad", "margin", False),
        ("+ pad", "- pad", False),
        ("box[2] - box[0]", "box[0] - box[2]", False),
        ("def area", "@cached\ndef area", False),
    ],
)
def test_only_what_code_does_counts(old, new, is_same):
    assert (hashed(AREA.replace(old, new)) == hashed(AREA)) is is_same


def test_definitions_are_found_under_conditions_but_not_inside_functions():
    text = "try:\n  class A:\n    def b(self):\n      def c(): ...\nexcept E:\n  def d(): ...\n"
    assert [name for name, _ in definitions(ast.parse(text))] == ["A", "A.b", "d"]


def test_a_copy_of_upstream_is_stock_but_for_what_was_edited(tmp_path, v2):
    text = (v2.site_packages / "mmdet/models/necks/fpn.py").read_text()
    edited = text.replace("return tuple(outs)", "return tuple(outs[::-1])")
    context = scanned(write_tree(tmp_path, {"copy.py": text, "mine.py": edited}))
    context.write("copy.py", "")  # the answer is about the project as it was found
    assert context.origin("copy.py", "FPN") is Origin.STOCK
    origins = [context.origin("mine.py", name) for name in ("FPN", "FPN.__init__", "FPN.forward")]
    assert origins == [Origin.EDITED, Origin.STOCK, Origin.EDITED]


@pytest.mark.parametrize(("release", "origin"), [("2.11", Origin.OWN), ("2.20", Origin.EDITED)])
def test_a_name_that_upstream_took_later_is_the_projects_own(tmp_path, release, origin):
    write_tree(tmp_path, {"swin.py": "class SwinTransformer:\n    depth = 3\n"})
    assert scanned(tmp_path, release).origin("swin.py", "SwinTransformer") is origin


def test_what_only_a_codemod_edited_is_still_stock_in_the_next_run(tmp_path, v2):
    stock = (v2.site_packages / "mmdet/.mim/tools/train.py").read_text()
    upgrade(write_tree(tmp_path, {"train.py": stock}), "--to", "2")
    edited = dict(definitions(ast.parse((tmp_path / "train.py").read_text())))["parse_args"]
    assert fingerprint(edited) != fingerprint(dict(definitions(ast.parse(stock)))["parse_args"])
    assert scanned(tmp_path).origin("train.py", "parse_args") is Origin.STOCK


def test_the_scan_keeps_the_text_as_found_and_cannot_be_edited(tmp_path):
    context = scanned(write_tree(tmp_path, {"a.py": "class Old: ...\n"}))
    context.write("a.py", "class New: ...\n")
    assert context.scan.fact(lambda scan: [one.name for one in scan.classes]) == ["Old"]
    with pytest.raises(RuntimeError, match="cannot be edited"):
        context.scan.write("a.py", "")
