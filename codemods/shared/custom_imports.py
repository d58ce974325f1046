"""Having a config import the modules that register its types."""

from codemods.shared.support import add_support, support_package
from migrate.api import Config, Context


def add_optional_import(config: Config, context: Context, support_module: str) -> None:
    """For a module that replaces a stock class. A config that imported nothing runs without it."""
    imported_nothing = not config.get("custom_imports") and not config.whole.get("custom_imports")
    add_custom_import(config, context, support_module)
    if imported_nothing:
        config.put("custom_imports.allow_failed_imports", True)
        context.advise(
            f"Some configs now import {support_package(context)}, which mends stock classes. "
            "Where it cannot be imported they only warn, so put the project on the path:",
            "export PYTHONPATH=$PWD",
        )


def add_custom_import(config: Config, context: Context, support_module: str) -> None:
    import_in_config(config, add_support(context, support_module))


def import_in_config(config: Config, module: str) -> None:
    imports = config.find("custom_imports.imports", [])
    imports = [imports] if isinstance(imports, str) else imports
    if module in imports:
        return
    if isinstance(imports, list) and imports is config.find("custom_imports.imports"):
        imports.append(module)
    else:
        config.put("custom_imports.imports", [*imports, module])
