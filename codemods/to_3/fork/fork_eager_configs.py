import re
import sys

from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Shape, dotted, keyword

_IMPORT = re.compile(r"^[ \t]*(?:import|from) +(\w+)", re.M)
LOADER = "cfg = Config.fromfile(path)\n"


class EagerConfigs(OwnCodeCodemod):
    """Keep running a fork's configs as plain Python where some of them import a package.

    One such import makes mmengine read the file lazily: it then refuses `_base_`, and calls such
    as `np.arange(3)`.
    """

    id = "fork-eager-configs"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = ("Config.fromfile",)
    examples = (
        Example(
            LOADER,
            "cfg = Config.fromfile(path, lazy_import=False)\n",
            given={"configs/a.py": "import numpy\n\nmodel = dict(type='RPN', x=numpy.pi)\n"},
        ),
        Example(LOADER, given={"configs/a.py": "import os\n\nmodel = dict(type='RPN')\n"}),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named("fromfile") if context.fact(_configs_import) else ():
            loads_config = (dotted(call.func) or "").endswith("Config.fromfile")
            if loads_config and keyword(call, "lazy_import") is None:
                with file.edit_call(call) as edit:
                    edit.set("lazy_import", "False")


def _configs_import(context: Context) -> bool:
    configs = filter(context.is_config, context.matching("*.py"))
    imported = {name for path in configs for name in _IMPORT.findall(context.read(path) or "")}
    return not imported <= sys.stdlib_module_names
