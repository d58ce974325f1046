from . import data, models, training  # noqa: F401
