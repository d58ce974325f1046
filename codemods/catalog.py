"""Every built-in codemod, phase by phase, in the order in which they run.

A codemod lives in its phase's folder, in a file named after its id.
"""

from importlib import import_module

from codemods.symptoms import SYMPTOMS
from migrate.api import Codemod
from migrate.schedule import Phase

__all__ = ["CODEMODS", "SYMPTOMS"]


def _phase(name: str, folder: str, ids: str) -> Phase:
    codemods = []
    for one in ids.split():
        module = import_module(f"codemods.{folder}.{one.replace('-', '_')}")
        # An earlier class with the same id is a step of the last one.
        *_, codemod = (kind for kind in vars(module).values() if getattr(kind, "id", None) == one)
        codemods.append(codemod)
    return Phase(name, tuple(codemods))


SYNTAX = _phase("syntax", "libraries", "async-keyword")
# Part of the hop to 2: no config codemod can read a config without its bases.
BASES = _phase("bases", "to_3.carry", "checkout-bases")
LAYOUT = _phase(
    "layout", "to_2.layout", "vendored-mmcv checkout-imports overlay-package overlay-imports"
)
# Before the libraries, which mend the copies too.
LEGACY = _phase("legacy parts", "to_3.carry", "legacy-parts")
# Before the libraries: the code around the operators that goes need not be mended.
OPERATORS = _phase(
    "operators",
    "to_2.operators",
    """compiled-operators known-operators custom-kernels setup-extensions dead-sources
    kernel-sources kernel-flags version-file""",
)
LIBRARIES = _phase(
    "libraries",
    "libraries",
    """removed-names changed-calls relu-outputs integer-means coco-api taken-names config-access
    local-rank torch-arithmetic byte-flags index-devices lvis-numpy""",
)
TRAINING_CODE = _phase(
    "training code",
    "to_2.training",
    """train-step epoch-runner loss-keys collective-calls manual-all-reduce freeze-before-wrapping
    unwrap-containers""",
)
DEVICES = _phase("devices", "to_2.training", "ddp-wrapper gloo-launch cpu-fallback")
REQUIREMENTS_2 = _phase("requirements for 2", "requirements", "pins-2 undeclared-imports")
CONFIGS_2 = _phase(
    "configs for 2",
    "to_2.configs",
    "config-keys cosine-policy transform-packages unused-parameters",
)
# The heads are how the first five know a 1.x config, so they change after them.
STOCK_CONFIGS = _phase(
    "stock configs",
    "to_2.stock",
    """stock-own-classes stock-differences stock-early-spellings stock-evaluation stock-rpn-nms
    stock-dense-heads stock-roi-heads stock-roi-layers stock-nms-threshold stock-backbones
    stock-necks stock-ssd-neck stock-transforms stock-paramwise-options stock-pipelines""",
)
# Part of the hop to 2. After the configs, which say whether a model has a `roi_head`.
SCRIPTS_2 = _phase("scripts for 2", "to_3.scripts", "scripts-of-1x initial-weights")
# After the configs, which say whether it is needed.
RECOMPUTATION = _phase("recomputation", "to_2.training", "gradient-checkpoints")

LITERAL_BASES = _phase("literal bases", "to_3.carry", "literal-bases")
CARRY = _phase("carry", "to_3.carry", "carry-mmdet2")
INTERFACES = _phase("interfaces", "to_3.native", "native-interfaces")
# In whichever hop is the last: a carried mmdet may still hand the weights over as before.
BACKBONES = _phase("backbones", "to_3.plugin", "pretrained-backbone")
# The same: a carried model keeps its own release. Among the config codemods of the hop to 3, this
# one of 2.x would split their step, and each config would be edited twice.
RELEASE = _phase("release", "to_3.models", "changed-since-release")
PLUGIN_CLASSES = _phase(
    "plugin classes",
    "to_3.plugin",
    """training-copy apex-parts plugin-transforms plugin-datasets shared-backbones
    wrapping-detectors plugin-hooks name-collisions optimizer-constructors""",
)
SCRIPTS = _phase(
    "scripts",
    "to_3.scripts",
    """pickled-results progress-bars script-training script-inference script-batches script-objects
    dummy-forward script-settings launch-flags renamed-run-files""",
)
# After the above, which know classes and functions by their old names.
PLUGIN_NAMES = _phase("plugin names", "to_3.plugin", "mmdet-names plugin-mmcv-names")
NOTEBOOKS = _phase("notebooks", "to_3.scripts", "notebooks")
CARRIED_SETTINGS = _phase(
    "carried settings",
    "to_3.carry",
    "fork-placeholders runner-patches adapter-type adapter-config carried-spellings",
)
PLUGIN_SETTINGS = _phase(
    "plugin settings",
    "to_3.plugin",
    "renamed-types pretrained-argument dataset-evaluation apex-settings",
)
# mmcv-names is last: the others know mmcv's runner and hooks by their old names.
FORK_CODE = _phase(
    "fork code",
    "to_3.fork",
    """fork-old-spellings fork-runner fork-training-hooks fork-resume-flag fork-config-reads
    fork-group-timeout fork-model-zoo fork-eager-configs fork-torch-load fork-precision
    mmcv-names""",
)
FORK_SETTINGS = _phase(
    "fork settings", "to_3.fork", "fork-own-parts fork-dataloaders fork-validation"
)
# Several of these tell an old config by its `data` or `runner`, so those keys move late.
MODELS = _phase(
    "models",
    "to_3.models",
    """config-placeholders pretrained model-arguments restructured-models changed-heads
    yolox-resizing""",
)
TRAINING = _phase(
    "training",
    "to_3.training",
    """custom-hooks old-checkpoints environment optim-wrapper param-scheduler default-hooks
    work-dir-files train-loop unfreezing-hooks""",
)
DATA = _phase("data", "to_3.data", "stock-data-faults pipelines evaluators dataloaders lvis-metric")
CHECKPOINTS_2 = _phase(
    "checkpoints for 2", "checkpoints", "checkpoint-heads checkpoint-softmax-rpn checkpoint-layers"
)
CHECKPOINTS_3 = _phase("checkpoints for 3", "checkpoints", "checkpoint-rebuilt-detectors")
PORTABLE = _phase("portable stack", "to_3.portable", "portable-checkpoints portable-operators")
# After the configs, which say what support code the project can do without.
NATIVE = _phase("native", "to_3.plugin", "native-calls native-optimizers")
FINISH = _phase("finish", "to_3.finish", "unused-support")
# Last, so that the report ends with the install commands.
REQUIREMENTS_3 = _phase("requirements for 3", "requirements", "pins-3")

LEFTOVERS = _phase(
    "leftovers",
    "leftovers",
    """removed-apis missing-modules uncalled-overrides unfit-classes fork-loose-ends unread-keys
    moved-key-reads rejected-pins rejected-flags""",
)

CODE_2 = (SYNTAX, OPERATORS, LIBRARIES, TRAINING_CODE, DEVICES)
TO_2 = (
    *(BASES, LAYOUT, LEGACY, *CODE_2, REQUIREMENTS_2),
    *(CONFIGS_2, STOCK_CONFIGS, SCRIPTS_2, RECOMPUTATION, CHECKPOINTS_2),
)
TO_3 = (
    *(LITERAL_BASES, INTERFACES, BACKBONES, RELEASE),
    *(PLUGIN_CLASSES, SCRIPTS, PLUGIN_NAMES, CARRIED_SETTINGS, PLUGIN_SETTINGS),
    *(FORK_CODE, FORK_SETTINGS, MODELS, TRAINING, DATA, CHECKPOINTS_3),
    *(NATIVE, PORTABLE, FINISH, NOTEBOOKS, REQUIREMENTS_3),
)
CODEMODS: list[type[Codemod]] = [
    codemod for phase in (*TO_2, CARRY, *TO_3, LEFTOVERS) for codemod in phase.codemods
]
