"""A few made-up images with annotations, in the layouts of COCO, VOC and DOTA."""

from __future__ import annotations

import json
import pickle
from pathlib import Path
from typing import Any, Iterator, NamedTuple

import cv2
import numpy as np

# The last two are what datasets filter out: an image without objects, and a tiny one.
SIZES = ((213, 150), (190, 131), (140, 203), (157, 188), (160, 120), (40, 28))
EMPTY = 4
SHARES = ((0.06, 0.1, 0.4, 0.55), (0.35, 0.4, 0.55, 0.5), (0.62, 0.07, 0.2, 0.26))
CROWD = (0.05, 0.72, 0.25, 0.2)


class Thing(NamedTuple):
    label: int
    x: int
    y: int
    width: int
    height: int
    crowd: bool

    @property
    def corners(self) -> list[int]:
        right, bottom = self.x + self.width, self.y + self.height
        return [self.x, self.y, right, self.y, right, bottom, self.x, bottom]


def things(image: int, classes: int) -> Iterator[Thing]:
    width, height = SIZES[image]
    for index, (x, y, w, h) in enumerate(() if image == EMPTY else (*SHARES, CROWD)):
        box = int(x * width) + image, int(y * height), int(w * width), int(h * height)
        yield Thing((index + image) % classes, *box, index == len(SHARES))


def picture(image: int) -> Any:
    """Channels differ and nothing is symmetric or flat, so no swap, flip or tie goes unseen."""
    width, height = SIZES[image]
    noise = np.random.RandomState(image)
    rows, columns = np.mgrid[:height, :width]
    ramps = 30 + 150 * columns / width, 170 - 110 * rows / height, np.full(rows.shape, 190)
    pixels = np.stack(ramps, axis=-1)
    for one in things(image, 1):
        pixels[one.y : one.y + one.height, one.x : one.x + one.width] += noise.uniform(-45, 45, 3)
    blotches = cv2.resize(noise.normal(0, 18, (height // 6, width // 6, 3)), (width, height))
    return (pixels + blotches + noise.normal(0, 6, pixels.shape)).clip(0, 255).astype("uint8")


def detections(image: int, classes: int) -> tuple[Any, ...]:
    """Boxes, scores, labels and masks: from near hits to misses, so that every threshold counts."""
    width, height = SIZES[image]
    noise = np.random.RandomState(image)
    objects = list(things(image, classes)) or list(things(len(SIZES) - 1, classes))
    exact = np.array([[one.x, one.y, *one.corners[4:6]] for one in objects] * 3, "float32")
    sides = np.tile(exact[:, 2:] - exact[:, :2], 2)
    errors = noise.uniform(0, 0.3, (len(exact), 1)) * noise.uniform(-1, 1, exact.shape)
    boxes = (exact + sides * errors).clip(0, (width, height) * 2).astype("float32")
    labels = np.array([one.label for one in objects] * 3)
    labels[-2:] = (labels[-2:] + 1) % classes
    masks = np.zeros((len(boxes), height, width), "uint8")
    for mask, (left, top, right, bottom) in zip(masks, boxes.astype(int).tolist()):
        cv2.fillPoly(mask, [np.array([(left, top), (right, top), (right, bottom)])], 1)
    return boxes, noise.uniform(0.1, 1, len(boxes)).astype("float32"), labels, masks.astype(bool)


def write(folder: Path, names: list[str]) -> None:
    """Does nothing if the other stack has written here: both must read the same files."""
    if (folder / "coco.json").exists():
        return
    for part in ("JPEGImages", "Annotations", "masks", "dota"):
        (folder / "VOC2007" / part).mkdir(parents=True, exist_ok=True)
    base = folder / "VOC2007"
    for image, (width, height) in enumerate(SIZES):
        for suffix in ("jpg", "png"):
            cv2.imwrite(str(base / f"JPEGImages/{image}.{suffix}"), picture(image))
        cv2.imwrite(str(base / f"masks/{image}.png"), np.zeros((height, width), "uint8"))
        (base / f"Annotations/{image}.xml").write_text(_voc(image, names), encoding="utf-8")
        (base / f"dota/{image}.txt").write_text(_dota(image, names), encoding="utf-8")
    (base / "list.txt").write_text("".join(f"{image}\n" for image in range(len(SIZES))))
    proposals = [_proposals(image) for image in range(len(SIZES))]
    (folder / "proposals.pkl").write_bytes(pickle.dumps(proposals, protocol=2))
    rotated = [_rotated(image, len(names)) for image in range(len(SIZES)) if image != EMPTY]
    (folder / "rotated.pkl").write_bytes(pickle.dumps(rotated, protocol=2))
    (folder / "coco.json").write_text(json.dumps(_coco(names)))


def _coco(names: list[str]) -> dict[str, Any]:
    images, annotations = [], []
    for image, (width, height) in enumerate(SIZES):
        images.append(dict(id=image + 1, file_name=f"{image}.jpg", width=width, height=height))
        for index, one in enumerate(things(image, len(names))):
            annotations.append(
                dict(
                    id=10 * image + index + 1,
                    image_id=image + 1,
                    category_id=one.label + 1,
                    bbox=[one.x, one.y, one.width, one.height],
                    area=one.width * one.height,
                    iscrowd=int(one.crowd),
                    segmentation=[list(map(float, one.corners[:6]))],
                )
            )
    categories = [dict(id=number, name=name) for number, name in enumerate(names, 1)]
    return dict(info={}, images=images, annotations=annotations, categories=categories)


def _voc(image: int, names: list[str]) -> str:
    from xml.sax.saxutils import escape

    objects = (
        f"<object><name>{escape(names[one.label])}</name><difficult>{int(one.crowd)}</difficult>"
        f"<bndbox><xmin>{one.x + 1}</xmin><ymin>{one.y + 1}</ymin><xmax>{one.x + one.width}</xmax>"
        f"<ymax>{one.y + one.height}</ymax></bndbox></object>"
        for one in things(image, len(names))
    )
    size = "<size><width>{}</width><height>{}</height></size>".format(*SIZES[image])
    return f"<annotation>{size}{''.join(objects)}</annotation>"


def _dota(image: int, names: list[str]) -> str:
    return "".join(
        f"{' '.join(map(str, one.corners))} {names[one.label]} 0\n"
        for one in things(image, len(names))
    )


def _rotated(image: int, classes: int) -> dict[str, Any]:
    """CustomDataset's own format, with centre, sides and angle. 1.x counts labels from one."""
    objects = [one for one in things(image, classes) if not one.crowd]
    boxes = [
        (one.x + one.width / 2, one.y + one.height / 2, one.width, one.height, 0.4 * number - 0.3)
        for number, one in enumerate(objects)
    ]
    labels = np.array([one.label + 1 for one in objects], "int64")
    found = dict(bboxes=np.array(boxes, "float32"), labels=labels)
    found.update(bboxes_ignore=np.zeros((0, 5), "float32"), labels_ignore=labels[:0])
    return dict(filename=f"{image}.jpg", width=SIZES[image][0], height=SIZES[image][1], ann=found)


def _proposals(image: int) -> Any:
    corners = np.random.RandomState(image).uniform(0, 0.5, (30, 4)) + np.array([0, 0, 0.5, 0.5])
    return (corners * (SIZES[image] * 2)).astype("float32")
