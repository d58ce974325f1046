import ast

from codemods.mmdet.methods import SERVED
from codemods.shared.support import add_support
from codemods.to_3.plugin.base import ClassCodemod
from codemods.to_3.plugin.datasets import is_dataset
from codemods.to_3.plugin_code import OwnClass, members, own_classes, self_uses
from migrate.api import Context, Example, PythonFile, dotted

_META = {"CLASSES": "classes", "PALETTE": "palette"}


class Datasets(ClassCodemod):
    """Give a dataset `METAINFO`, and a parent that still calls its 2.x methods.

    3.x never calls `load_annotations`, `get_ann_info`, `_parse_ann_info` or `_filter_imgs`, and
    renaming them loses the boxes. A class that has one of them inherits from the support module
    `datasets`, whose classes are 3.x datasets that build their data list with those methods.
    """

    id = "plugin-datasets"
    triggers = ("Dataset",)
    examples = (
        Example(
            """
            from mmdet.datasets import CocoDataset


            class Trays(CocoDataset):
                CLASSES = ('bolt', 'nut')

                def load_annotations(self, ann_file):
                    return read(ann_file, self.CLASSES)
            """,
            """
            from mmdet_compat.datasets import CocoDataset


            class Trays(CocoDataset):
                METAINFO = dict(classes=('bolt', 'nut'))

                def load_annotations(self, ann_file):
                    return read(ann_file, self.metainfo['classes'])
            """,
            path="trays.py",
        ),
        Example("class Trays(torch.utils.data.Dataset):\n    CLASSES = ()\n", path="trays.py"),
    )

    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None:
        if not is_dataset(own):
            return
        _metainfo(own, file)
        family = [one for one in own_classes(context) if one.descends_from(own)]
        touched = {name for one in family for name, _ in members(one.node)}
        touched |= {use.attr for one in family for use in self_uses(one.node)}
        for alias, name in file.imported():
            is_parent = name.startswith("mmdet.") and name in map(file.qualified, own.node.bases)
            if is_parent and alias.name == "CocoDataset" and touched & SERVED[alias.name]:
                file.move_import(alias, f"{add_support(context, 'datasets')}.{alias.name}")


def _metainfo(own: OwnClass, file: PythonFile) -> None:
    stated = {name: one for name, one in members(own.node) if name in _META}
    values = {
        n: one.value for n, one in stated.items() if isinstance(one, ast.Assign | ast.AnnAssign)
    }
    in_body = [
        n for one in own.node.body if not isinstance(one, ast.FunctionDef) for n in ast.walk(one)
    ]
    reread = any(
        isinstance(n, ast.Name) and n.id in _META and type(n.ctx) is ast.Load for n in in_body
    )
    if stated and not any(name == "METAINFO" for name, _ in members(own.node)):
        *others, last = stated.values()
        items = [f"{_META[n]}={n if reread else file.code(v)}" for n, v in values.items() if v]
        if "CLASSES" not in stated:
            items.insert(0, f"{file.code(own.node.bases[0])}.METAINFO")
        room = file.style.width - len(file.indent(last))
        code = file.style.bracketed("METAINFO = dict", items, file.indent(last), room)
        if reread:
            file.insert_after(last, f"METAINFO = dict({', '.join(items)})")
        else:
            file.replace(last, code)
            for one in others:
                file.remove(one)
    for use in file.nodes(ast.Attribute, own.node):
        holder = dotted(use.value)
        if use.attr in _META and holder:
            stored = "_metainfo" if isinstance(use.ctx, ast.Store) else "metainfo"
            section = stored if holder == "self" else "METAINFO"
            file.replace(use, file.style.adapt(f"{holder}.{section}['{_META[use.attr]}']"))
