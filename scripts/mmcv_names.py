"""Write the table of mmcv 1.7 names that mmcv 2 lacks, from the installed packages.

    python scripts/mmcv_names.py OLD_PYTHON NEW_PYTHON > codemods/mmdet/mmcv_names.json

Each entry gives a name, its successor (null if it has none) and the modules that offered it.
"""

import importlib
import inspect
import json
import pkgutil
import subprocess
import sys
import warnings

# Where a successor is looked for, most fitting first.
HOMES = [
    *("mmengine.config", "mmengine.registry", "mmengine.fileio", "mmengine.utils"),
    *("mmengine.utils.dl_utils", "mmengine.logging", "mmengine.dist", "mmengine.model"),
    *("mmengine.model.weight_init", "mmengine.hooks", "mmengine.runner"),
    *("mmengine.runner.checkpoint", "mmengine.testing", "mmengine.utils.dl_utils.parrots_wrapper"),
    *("mmengine.utils.path", "mmengine.device", "mmcv.utils", "mmcv.cnn", "mmcv.ops"),
]
LAYER_REGISTRIES = [
    *("CONV_LAYERS", "NORM_LAYERS", "ACTIVATION_LAYERS", "PADDING_LAYERS", "UPSAMPLE_LAYERS"),
    *("PLUGIN_LAYERS", "DROPOUT_LAYERS", "POSITIONAL_ENCODING", "ATTENTION"),
    *("FEEDFORWARD_NETWORK", "TRANSFORMER_LAYER", "TRANSFORMER_LAYER_SEQUENCE"),
]
RENAMED = {
    **dict.fromkeys(LAYER_REGISTRIES, "mmengine.registry.MODELS"),
    "INITIALIZERS": "mmengine.registry.WEIGHT_INITIALIZERS",
    "MODULE_WRAPPERS": "mmengine.registry.MODEL_WRAPPERS",
    "check_ops_exist": "mmengine.utils.dl_utils.mmcv_full_available",
    "is_module_wrapper": "mmengine.model.is_model_wrapper",
}
# mmengine has these names, for something that takes other arguments or does another job.
FALSE_FRIENDS = {
    *("Runner", "save_checkpoint", "MMDistributedDataParallel", "LoggerHook", "EMAHook"),
    *("RUNNERS", "scatter", "init"),
}


def offered(packages):
    """For every module of the packages: its names, each with the module that defines it."""
    warnings.simplefilter("ignore")
    found = {}
    for package in map(importlib.import_module, packages):
        below = pkgutil.walk_packages(package.__path__, f"{package.__name__}.", lambda _: None)
        for name in [package.__name__, *(info.name for info in below)]:
            try:
                module = importlib.import_module(name)
            except Exception:  # needs hardware or a library that this runtime lacks
                found[name] = {}
                continue
            found[name] = {
                key: getattr(value, "__module__", None) if callable(value) else None
                for key, value in vars(module).items()
                if not key.startswith("__") and not inspect.ismodule(value)
            }
    return found


def is_own(name, origin):
    """Leave out what a module only imported from elsewhere, such as ``Optional``."""
    if origin is None:
        return name.isupper() or name in ("file_handlers", "logger_initialized")
    return origin.startswith("mmcv") or (name.startswith("_") and name[1].isupper())


def successor(name, new):
    if name in RENAMED or name in FALSE_FRIENDS:
        return RENAMED.get(name)
    return next((f"{home}.{name}" for home in HOMES if name in new[home]), None)


def table(old, new):
    modules = {}
    for module, names in sorted(old.items()):
        for name, origin in names.items():
            reexported = module in ("mmcv", "mmcv.utils") and origin is not None
            if (is_own(name, origin) or reexported) and name not in new.get(module, ()):
                modules.setdefault(name, []).append(module)
    rows = {name: [successor(name, new), *modules[name]] for name in sorted(modules)}
    # That a name went with its module needs no row.
    return {name: row for name, row in rows.items() if row[0] or any(one in new for one in row[1:])}


def main(arguments):
    if arguments[0] == "--list":
        print(json.dumps(offered(arguments[1:])))
        return

    def listing(python, *packages):
        command = [python, __file__, "--list", *packages]
        return json.loads(subprocess.check_output(command).splitlines()[-1])

    old, new = listing(arguments[0], "mmcv"), listing(arguments[1], "mmcv", "mmengine")
    lines = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in table(old, new).items())
    gone = json.dumps(sorted(old.keys() - new.keys()), indent=0)
    print(
        f'{{"version": 1, "removed_modules": {gone},\n"names": {{',
        ",\n".join(lines),
        "}}",
        sep="\n",
    )


if __name__ == "__main__":
    main(sys.argv[1:])
