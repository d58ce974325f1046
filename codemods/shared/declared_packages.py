"""Which packages a project says that it needs."""

import ast
import re

from migrate.api import Context

REQUIREMENTS = ("*requirement*.txt", "*requirement*.in", "*constraints*.txt", "*reqs.txt")
SETUP_SCRIPTS = ("setup.py", "*/setup.py")
ENVIRONMENTS = ("*env*.yml", "*env*.yaml", "*conda*.yml", "*conda*.yaml")
DOCKERFILES = ("*Dockerfile*", "*.dockerfile")

DISTRIBUTIONS = {
    "pylab": "matplotlib",
    "mpl_toolkits": "matplotlib",
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "google": "protobuf",
    "dateutil": "python-dateutil",
}
# The install command for the target stack brings these.
PART_OF_THE_STACK = {
    *("torch", "torchvision", "numpy", "mmcv", "mmengine", "mmdet", "mmrotate", "cv2", "PIL"),
    *("yaml", "addict", "packaging", "setuptools", "pkg_resources", "distutils", "pycocotools"),
}


def declared_packages(context: Context) -> set[str]:
    """Every word in the files that declare requirements; generous, to raise no false alarm."""
    words = []
    places = (*REQUIREMENTS, *ENVIRONMENTS, *DOCKERFILES, "*setup.cfg", "*pyproject.toml")
    for path in context.matching(*places):
        text = re.sub(r"(?m)(^|\s)#.*|^\s*known_\w+ *=.*", "", context.read(path) or "")
        words += re.findall(r"[A-Za-z][\w-]*", text)
    for file in filter(None, map(context.python, context.matching(*SETUP_SCRIPTS))):
        values = (n.value for n in file.nodes(ast.Constant) if type(file.parent(n)) is not ast.Expr)
        words += [re.split(r"[^\w-]", value)[0] for value in values if isinstance(value, str)]
    return {word.lower().replace("_", "-") for word in words}
