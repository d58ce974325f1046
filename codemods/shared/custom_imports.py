"""Having a config import the modules that register its types."""

from codemods.shared.support import add_support
from migrate.api import Config, Context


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
