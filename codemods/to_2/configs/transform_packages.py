"""Stock transforms that need a package which mmdet does not install."""

from codemods.shared.declared_packages import declared_packages
from migrate.api import Config, ConfigCodemod, Context, Example, Safety, Shape, typed_dicts

PACKAGES = {"Albu": "albumentations", "InstaBoost": "instaboostfast", "Corrupt": "imagecorruptions"}
_CONFIG = "train_pipeline = [dict(type='InstaBoost')]\n"


class TransformPackages(ConfigCodemod):
    """Name the optional package that a config's transform needs, if no requirement declares it."""

    id = "transform-packages"
    version = "2.x"
    safety = Safety.REVIEW
    shapes = (Shape.CONFIGS, Shape.PLUGIN)
    examples = (
        Example(_CONFIG, path="configs/a.py", findings=(Safety.REVIEW,)),
        Example(_CONFIG, path="configs/a.py", given={"requirements.txt": "instaboostfast\n"}),
    )

    def rewrite(self, config: Config, context: Context) -> None:
        for step in typed_dicts(config):
            package = PACKAGES.get(step["type"])
            if package and package not in context.scan.fact(declared_packages):
                message = f"{step['type']} needs {package}, which the install commands do not bring"
                config.report(Safety.REVIEW, step, message, f"add {package} to the requirements")
