"""Finding a fork's detector classes."""

from migrate.api import ClassInfo, Context


def base_detectors(context: Context) -> list[ClassInfo]:
    """The roots of the detector hierarchy: usually the one `BaseDetector`."""
    classes = context.classes
    roots = [
        info
        for info in classes
        if {"forward", "forward_train"} <= info.methods.keys()
        and (info.name == "BaseDetector" or "/detectors/" in info.file.path)
    ]
    return [info for info in roots if not any(one in roots for one in classes.lineage(info)[1:])]


def detectors(context: Context) -> list[ClassInfo]:
    roots = [info.name for info in base_detectors(context)]
    return [
        info for info in context.classes if context.classes.inherits(info, "BaseDetector", *roots)
    ]
