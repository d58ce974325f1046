"""Which of a plugin's transforms the support code can serve."""

import ast

from codemods.to_3.plugin_code import OwnClass
from migrate.api import PythonFile, dotted

#: Keys of 2.x's `results` that the support module cannot show.
_UNSERVED = {"ann_info", "seg_prefix", "proposal_file", "mix_results", "img_norm_cfg", "img_metas"}
_PACKERS = (".DataContainer", ".DC", ".to_tensor")
_BUILDERS = (".Compose", ".PIPELINES.build", ".build_from_cfg")


def strings(own: OwnClass) -> set[str]:
    nodes = (node for one in own.lineage for node in ast.walk(one.node))
    return {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}


def unserved_key(own: OwnClass) -> str | None:
    """What a transform works on that a 3.x pipeline cannot give it, if anything."""
    if keys := sorted(strings(own) & _UNSERVED):
        return f"`{keys[0]}`"
    for file, call in ((i.file, c) for i in own.lineage for c in i.file.nodes(ast.Call, i.node)):
        if _callee(file, call).endswith(_BUILDERS):
            return "nested 2.x transforms"
        match file.parent(call) if _callee(file, call).endswith(_PACKERS) else None:
            case ast.Assign([ast.Subscript(slice=ast.Constant(str(key)))]):
                if key == "img" or key.startswith("gt_"):
                    return f"`{key}` as a packed tensor"
    return None


def _callee(file: PythonFile, call: ast.Call) -> str:
    return f".{file.qualified(call.func) or dotted(call.func)}"
