"""Anchor-free heads asked their parent for points, until prior generators came."""

from codemods.to_3.native.parts import Parts, stock_member
from codemods.to_3.plugin_code import is_super
from migrate.api import PythonFile

_ALL, _SINGLE = "get_points", "_get_points_single"
_GET_POINTS = '''
def get_points(self, featmap_sizes, dtype, device, flatten=False):
    """Get the points of each level."""
    return [
        self._get_points_single(size, stride, dtype, device, flatten)
        for size, stride in zip(featmap_sizes, self.strides)
    ]
'''
_GRID = '''
def _grid(self, featmap_size, stride, dtype, device, flatten=False):
    """Get the row and the column of each cell of a level."""
    ranges = [torch.arange(side, device=device) for side in featmap_size]
    grids = torch.meshgrid([one.to(dtype) for one in ranges], indexing='ij')
    return [one.flatten() if flatten else one for one in grids]
'''


def keep_points(file: PythonFile, parts: Parts) -> None:
    for part, node in parts.in_file(file):
        owner = (stock_member("v2", part.stock("v2"), _SINGLE) or ("",))[0]
        calls = [] if part.owner(_ALL) else file.calls_named(_ALL, within=node)
        if owner and calls and part.owner(_SINGLE):
            file.insert_after(node.body[-1], _GET_POINTS)
        elif owner == "mmdet.FCOSHead":
            for call in (one for one in calls if len(one.args) + len(one.keywords) == 3):
                file.replace(call.func, "self.prior_generator.grid_priors")
        singles = file.calls_named(_SINGLE, within=node)
        upward = [one.func for one in singles if is_super(getattr(one.func, "value", one))]
        if upward and owner == "mmdet.AnchorFreeHead" and not part.owner(_SINGLE, node.name):
            file.require("torch")
            file.insert_after(node.body[-1], _GRID)
            for method in upward:
                file.replace(method, "self._grid")
