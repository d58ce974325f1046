import sys

from codemods.shared.config_uses import is_config
from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, Shape, keyword

LOADER = "cfg = Config.fromfile(path)\n"


class EagerConfigs(OwnCodeCodemod):
    """Keep running a fork's configs as plain Python where some of them import a package.

    One such import makes mmengine read the file lazily: it then refuses `_base_`, and calls such
    as `np.arange(3)`.
    """

    id = "fork-eager-configs"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = ("fromfile",)
    examples = (
        Example(
            LOADER,
            "cfg = Config.fromfile(path, lazy_import=False)\n",
            given={"configs/a.py": "import numpy\n\nmodel = dict(type='RPN', x=numpy.pi)\n"},
        ),
        Example(LOADER, given={"configs/a.py": "import os\n\nmodel = dict(type='RPN')\n"}),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named("fromfile") if context.once(_configs_import) else ():
            if is_config(file, context, call) and keyword(call, "lazy_import") is None:
                with file.edit_call(call) as edit:
                    edit.set("lazy_import", "False")


def _configs_import(context: Context) -> bool:
    paths = filter(context.is_config, context.matching("*.py"))
    importing = (context.python(path) for path in paths if "import" in (context.read(path) or ""))
    imported = {name.split(".")[0] for file in importing if file for _, name in file.imported()}
    return not imported <= sys.stdlib_module_names
