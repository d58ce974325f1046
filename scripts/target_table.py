"""Write down what a real runtime has, for the leftover check. Run it on each of them:

    for name in v2 v3 onedl; do
        $MMDET_RUNTIMES/$name/bin/python scripts/target_table.py codemods/mmdet/targets/$name.json
    done

codemods/mmdet/target.py reads the tables, and says what each section means.
"""

import dis
import importlib
import importlib.util
import inspect
import json
import pkgutil
import re
import sys
import warnings
from collections import defaultdict
from pathlib import Path

TOOLBOXES = ("mmcv", "mmengine", "mmdet", "mmrotate")
# Only modules whose names are the same on every platform and in every build.
LIBRARIES = """
    torch torch.nn torch.nn.functional torch.nn.init torch.nn.parallel torch.nn.modules torch.optim
    torch.nn.modules.utils torch.nn.modules.batchnorm torch.nn.utils torch.autograd torch.onnx
    torch.utils torch.utils.data torch.utils.data.dataloader torch.utils.model_zoo torch._utils
    torchvision torchvision.models torchvision.models.resnet torchvision.ops torchvision.ops.misc
    numpy numpy.random numpy.linalg scipy.misc
    asyncio base64 collections collections.abc fractions inspect platform
"""
REGISTRIES = {
    "models": "MODELS TASK_UTILS BBOX_ASSIGNERS BBOX_SAMPLERS BBOX_CODERS PRIOR_GENERATORS",
    "datasets": "DATASETS",
    "transforms": "TRANSFORMS PIPELINES",
    "hooks": "HOOKS",
}
CONFIG_READERS = ".mim/tools/train.py .mim/tools/test.py apis/train.py utils/setup_env.py"


def modules_of(package):
    """Those that need a package which the runtime lacks are left out, and so are not checked."""
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", ()), f"{package.__name__}."):
        if not found.name.endswith((".configs", "._ext", ".testing")):
            try:
                module = importlib.import_module(found.name)
            except Exception:
                continue
            yield from modules_of(module)


def names_in(module):
    names = {
        *dir(module),
        *(m.name for m in pkgutil.iter_modules(vars(module).get("__path__", ()))),
    }
    for lazy in ("__deprecated_attrs__", "_deprecated_attrs", "_lazy_modules"):
        names.update(vars(module).get(lazy, ()))
    return " ".join(sorted(name for name in names if not name.startswith("__")))


def parameters(function):
    """As Python source, with 0 for each default."""
    try:
        # A decorator may add parameters, as that of mmdet's losses does.
        adds = inspect.isfunction(function) and function.__code__.co_argcount > 1
        signature = inspect.signature(function, follow_wrapped=not adds)
    except (TypeError, ValueError):
        return "*args,**kwargs"
    plain = [
        one.replace(annotation=one.empty, default=one.empty if one.default is one.empty else 0)
        for one in signature.parameters.values()
    ]
    return str(inspect.Signature(plain))[1:-1].replace(" ", "")


def call_parameters(thing):
    function = thing.__init__ if inspect.isclass(thing) else thing
    # Such a decorator also takes the arguments' former names.
    if "deprecated_api_warning" in function_source(function):
        return "*args,**kwargs"
    return parameters(thing)


def function_source(function):
    return inspect.getsource(function) if hasattr(function, "__wrapped__") else ""


def members(cls):
    """Its own methods with their parameters, and its attributes with None."""
    found = {}
    for name, member in vars(cls).items():
        function = getattr(member, "__func__", member)
        if inspect.isfunction(function):
            steps = dis.get_instructions(inspect.unwrap(function))
            found = {s.argval: None for s in steps if s.opname == "STORE_ATTR"} | found
        if not name.startswith("__"):
            found[name] = parameters(member) if inspect.isfunction(member) else None
    return found


def arguments(cls):
    """What the constructor names, and with `**kwargs` what any ancestor's does; None for any."""
    names, closed = set(), False
    for parent in cls.__mro__[:-1]:
        if "__init__" not in vars(parent):
            continue
        if parent.__name__ == "Module":
            break
        if "deprecated_api_warning" in function_source(parent.__init__):
            names.update(re.findall(r"'(\w+)':", function_source(parent.__init__).split("def ")[0]))
        own = list(inspect.signature(parent.__init__).parameters.values())[1:]
        names |= {p.name for p in own if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
        if all(p.kind is not p.VAR_KEYWORD for p in own):
            closed = True
            if parent is next(one for one in cls.__mro__ if "__init__" in vars(one)):
                break
    return " ".join(sorted(names)) if closed else None


def short_name(thing):
    return f"{thing.__module__.partition('.')[0]}.{thing.__name__}"


def definitions(modules):
    for module in modules:
        for thing in list(vars(module).values()):
            is_definition = inspect.isclass(thing) or inspect.isfunction(thing)
            if is_definition and thing.__module__ == module.__name__:
                yield thing


def registered(modules, registry_names):
    """mmrotate's own registries in 1.x are for projects that we do not move to stock classes."""
    return {
        name: arguments(cls)
        for module in modules
        if not module.__name__.startswith("mmrotate")
        for registry in map(vars(module).get, registry_names.split())
        for name, cls in getattr(registry, "module_dict", {}).items()
        if inspect.isclass(cls) and not cls.__module__.startswith("torch")
    }


def config_keys(site):
    paths = (site / "mmdet" / path for path in CONFIG_READERS.split())
    texts = [path.read_text() for path in paths if path.exists()]
    if "mmengine" in sys.modules:
        texts.append(inspect.getsource(sys.modules["mmengine.runner"].Runner.from_cfg))
    pattern = r"\b(?:cfg|config)(?:\.get\(\s*'|\['|\.)(\w+)\b(?!\()"
    return " ".join(sorted(set(re.findall(pattern, "\n".join(texts)))))


def flags(script):
    calls = re.findall(r"add_argument\(((?:\s*'[\w-]+',?)+)", script.read_text())
    return " ".join(sorted(re.findall(r"--[\w-]+", " ".join(calls))))


def main(destination):
    warnings.simplefilter("ignore")
    installed = [importlib.import_module(n) for n in TOOLBOXES if importlib.util.find_spec(n)]
    modules = [module for package in installed for module in modules_of(package)]
    site = Path(sys.modules["mmdet"].__file__).parents[1]
    calls, classes, parents = defaultdict(set), defaultdict(dict), defaultdict(list)
    for thing in definitions(modules):
        calls[short_name(thing)].add(call_parameters(thing))
        for cls in thing.__mro__[:-1] if inspect.isclass(thing) else ():
            if short_name(cls) not in classes or cls is thing:
                classes[short_name(cls)].update(members(cls))
                parents[short_name(cls)] += map(short_name, cls.__mro__[1:-1])
    libraries = [importlib.import_module(name) for name in LIBRARIES.split()]
    table = {
        "modules": {module.__name__: names_in(module) for module in (*modules, *libraries)},
        "calls": {name: sorted(found) for name, found in calls.items()},
        "members": classes,
        "ancestors": {name: " ".join(dict.fromkeys(found)) for name, found in parents.items()},
        "registered": {group: registered(modules, names) for group, names in REGISTRIES.items()},
        "keys": config_keys(site),
        "flags": {job: flags(site / f"mmdet/.mim/tools/{job}.py") for job in ("train", "test")},
    }
    compact = {"sort_keys": True, "separators": (",", ":")}
    rows = (f'"{name}":{json.dumps(section, **compact)}' for name, section in table.items())
    destination.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
