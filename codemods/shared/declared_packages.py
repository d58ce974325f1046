"""Which packages a project says that it needs."""

import re

from migrate.api import Context

REQUIREMENTS = ("*requirements*.txt", "*requirements*.in", "*constraints*.txt")
SETUP_SCRIPTS = ("setup.py", "*/setup.py")
ENVIRONMENTS = ("*env*.yml", "*env*.yaml", "*conda*.yml", "*conda*.yaml")
DOCKERFILES = ("*Dockerfile*", "*.dockerfile")


def declared_packages(context: Context) -> set[str]:
    """Every word in the files that declare requirements; generous, to raise no false alarm."""
    words = set()
    places = (*REQUIREMENTS, *ENVIRONMENTS, *DOCKERFILES, "*setup.cfg", "*pyproject.toml")
    for path in context.matching(*places, *SETUP_SCRIPTS):
        text = re.sub(r"(?m)^\s*(#|known_\w+ *=).*", "", context.read(path) or "")
        pattern = r"""['"]([A-Za-z][\w-]*)""" if path.endswith(".py") else r"[A-Za-z][\w-]*"
        words |= {word.lower().replace("_", "-") for word in re.findall(pattern, text)}
    return words
