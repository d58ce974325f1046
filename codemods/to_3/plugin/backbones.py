"""How a plugin's backbone takes pretrained weights."""

import ast

from codemods.to_3.plugin_code import OwnClass

BACKBONE = """
    from mmdet.models.builder import BACKBONES


    @BACKBONES.register_module()
    class PatchNet(nn.Module):
        def __init__(self, depth{}):
            super().__init__()
            {}

        def init_weights(self, pretrained=None):
            {}load(self, pretrained)
    """

NEW_BACKBONE = BACKBONE.format(
    ", pretrained=None",
    "self.pretrained = pretrained\n            self.depth = depth",
    "pretrained = pretrained or self.pretrained\n            ",
)


def mentions_pretrained(function: ast.FunctionDef | None) -> bool:
    """As a parameter, a keyword, an attribute or a key."""
    names = ("arg", "attr", "value")
    nodes = ast.walk(function) if function else ()
    return any(getattr(node, name, None) == "pretrained" for node in nodes for name in names)


def takes_pretrained(own: OwnClass) -> bool:
    """Whether the project's code loads the weights that its constructor is told of."""
    return any(mentions_pretrained(one.methods.get("__init__")) for one in own.lineage)
