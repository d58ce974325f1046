"""Print the arguments of every class that mmdet 3.3 registers, as JSON. Run it on that runtime:

python scripts/signatures.py > codemods/mmdet/signatures.json
"""

import contextlib
import inspect
import json
import sys


def arguments(cls):
    """What the constructor names, and with `**kwargs` what any ancestor's does; None for any."""
    names, closed = set(), False
    for parent in cls.__mro__[:-1]:
        if "__init__" not in vars(parent):
            continue
        if parent.__name__ == "Module":
            break
        parameters = list(inspect.signature(parent.__init__).parameters.values())[1:]
        names |= {p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
        if all(p.kind is not p.VAR_KEYWORD for p in parameters):
            closed = True
            if parent is next(one for one in cls.__mro__ if "__init__" in vars(one)):
                break
    return " ".join(sorted(names)) if closed else None


def main():
    with contextlib.redirect_stdout(sys.stderr):
        import mmcv.cnn.bricks.transformer
        import mmcv.ops  # noqa: F401
        from mmdet import registry
        from mmdet.utils import register_all_modules

        register_all_modules()
    groups = {
        "models": (registry.MODELS, registry.TASK_UTILS),
        "datasets": (registry.DATASETS,),
        "transforms": (registry.TRANSFORMS,),
        "hooks": (registry.HOOKS,),
    }
    table = {
        group: {
            name: arguments(cls)
            for child in children
            for one in (child.parent, child)
            for name, cls in one.module_dict.items()
            if inspect.isclass(cls) and not cls.__module__.startswith("torch")
        }
        for group, children in groups.items()
    }
    print(json.dumps({"version": 1, **table}, indent=0, sort_keys=True))


if __name__ == "__main__":
    main()
