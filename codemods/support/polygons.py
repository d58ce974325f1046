"""The polygon kernels of the DOTA tools in plain Python. A polygon is x and y of four corners."""

from typing import Any, List, Sequence, Set, Tuple

Points = List[Tuple[float, float]]

VectorDouble = list


def iou_poly(first: Sequence[float], second: Sequence[float]) -> float:
    """The corners may go round either way, and need not be convex. Two empty polygons give 1."""
    one, other = _corners(first), _corners(second)
    shared = 0.0
    # Where `other` is concave, one of its two triangles runs backwards and counts against it.
    for triangle in (other[:3], [other[0], *other[2:]]):
        if size := _area(triangle):
            part = _area(_clipped(one, triangle if size > 0 else triangle[::-1]))
            shared += part if size > 0 else -part
    union = _area(one) + _area(other) - shared
    return shared / union if union else 1.0


def poly_nms(dets: Any, threshold: float) -> Any:
    """From a tensor with rows of polygon and score, the kept indices in the order of the input."""
    order = dets[:, 8].sort(descending=True).indices
    polygons = dets[order, :8].detach().cpu()
    corners, rows = polygons.reshape(-1, 4, 2), polygons.tolist()
    low, high = corners.min(1).values, corners.max(1).values
    kept = []
    gone: Set[int] = set()
    for index, polygon in enumerate(rows):
        if index not in gone:
            kept.append(index)
            is_near = ((low <= high[index]) & (high >= low[index])).all(1)
            near = (one for one in is_near.nonzero()[:, 0].tolist() if one > index)
            gone |= {one for one in set(near) - gone if iou_poly(polygon, rows[one]) > threshold}
    return order[kept].sort().values


def _corners(polygon: Sequence[float]) -> Points:
    points = [(float(polygon[index]), float(polygon[index + 1])) for index in range(0, 8, 2)]
    return points if _area(points) >= 0 else points[::-1]


def _edges(points: Points) -> Any:
    return zip(points, points[1:] + points[:1])


def _area(points: Points) -> float:
    return sum(x * next_y - y * next_x for (x, y), (next_x, next_y) in _edges(points)) / 2


def _clipped(points: Points, triangle: Points) -> Points:
    for (ax, ay), (bx, by) in _edges(triangle):
        inside = []
        for (x, y), (next_x, next_y) in _edges(points):
            here = (bx - ax) * (y - ay) - (by - ay) * (x - ax)
            there = (bx - ax) * (next_y - ay) - (by - ay) * (next_x - ax)
            if here >= 0:
                inside.append((x, y))
            if here * there < 0:
                share = here / (here - there)
                inside.append((x + share * (next_x - x), y + share * (next_y - y)))
        points = inside
    return points
