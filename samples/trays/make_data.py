"""Write four pictures of trays, their annotations, and weights for the backbone."""
import os

import cv2
import numpy as np
import torch

os.makedirs('data', exist_ok=True)
random = np.random.RandomState(0)
lines = []
for index in range(4):
    image = random.randint(0, 60 + 30 * index, (60, 100, 3)).astype(np.uint8)
    bolt, nut = (5 + 4 * index, 6, 33 + 4 * index, 30), (56, 20 + index, 84, 48 + index)
    cv2.rectangle(image, bolt[:2], bolt[2:], (250, 40, 40), -1)
    cv2.rectangle(image, nut[:2], nut[2:], (40, 40, 250), -1)
    cv2.imwrite(f'data/{index}.png', image)
    boxes = [f'{name}:' + ','.join(map(str, box))
             for name, box in (('bolt', bolt), ('nut', nut), ('pile', (2, 40, 30, 58)))]
    lines.append(' '.join([f'{index}.png 100 60', *boxes]))
with open('data/trays.txt', 'w') as stream:
    stream.write('\n'.join(lines))
stem = random.randn(8, 3, 8, 8).astype(np.float32) / 20
torch.save({'stages.0.weight': torch.from_numpy(stem)}, 'data/backbone.pth')
