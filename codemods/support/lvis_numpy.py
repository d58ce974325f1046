"""The last release of lvis evaluates with ``np.float``, which numpy removed in 1.24."""

import numpy as np

vars(np).setdefault("float", float)
