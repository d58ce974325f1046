"""Write four pictures of bolts and nuts, annotated in COCO's format."""
import json
import os

import cv2
import numpy as np

os.makedirs('data', exist_ok=True)
random = np.random.RandomState(0)
names = [dict(id=1, name='bolt'), dict(id=2, name='nut')]
coco = dict(info={}, images=[], annotations=[], categories=names)
for index in range(4):
    width = 100 - 20 * (index % 2)
    image = random.randint(0, 90, (60, width, 3)).astype(np.uint8)
    for category, (x, y) in enumerate([(5 + 4 * index, 6), (48, 20 + index)], 1):
        image[y:y + 26, x:x + 28, category] = 250
        coco['annotations'].append(dict(
            id=2 * index + category, image_id=index, category_id=category,
            bbox=[x, y, 28, 26], area=28 * 26, iscrowd=0))
    cv2.imwrite(f'data/{index}.png', image)
    coco['images'].append(dict(id=index, file_name=f'{index}.png', width=width, height=60))
with open('data/parts.json', 'w') as stream:
    json.dump(coco, stream)
