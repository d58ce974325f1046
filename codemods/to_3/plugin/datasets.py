"""Which of a plugin's datasets the support code can serve."""

import ast

from codemods.to_3.plugin_code import OwnClass, parameters, self_uses

_OLD_ARGUMENTS = {"classes", "img_prefix", "seg_prefix", "filter_empty_gt", "file_client_args"}


def is_dataset(own: OwnClass) -> bool:
    return any(name.startswith("mmdet") and name.endswith("Dataset") for name in own.outside)


def unserved_construction(own: OwnClass) -> ast.FunctionDef | None:
    """A constructor that 3.x's arguments do not fit, or that edits the list after loading it."""
    constructor = own.info.methods.get("__init__")
    if constructor is None:
        return None
    names = {getattr(node, "arg", None) for node in ast.walk(constructor)}
    names |= {node.value for node in ast.walk(constructor) if isinstance(node, ast.Constant)}
    edits = any(use.attr == "data_infos" for use in self_uses(constructor))
    fits = constructor.args.kwarg and names.isdisjoint(_OLD_ARGUMENTS) and not edits
    return None if fits and "self" in parameters(constructor) else constructor
