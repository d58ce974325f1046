"""Failures of code or configs that meet a newer library than they were written for."""

from migrate.api import Symptom

_MIGRATE = "Run `migrate upgrade` on the project, and install what its report ends with."

SYMPTOMS = [
    Symptom(
        r"MMCV==\S+ is used but incompatible|MM(Engine|Detection)==\S+ is used but incompatible",
        "AssertionError: MMCV==2.2.0 is used but incompatible. Please install mmcv>=2.0.0rc4, "
        "<2.2.0.",
        "A version guard refuses the installed library. mmdet 2.x needs mmcv-full 1.x, and mmdet "
        "3.3.0 needs an mmcv below 2.2.0.",
        "Install the versions that the report of `migrate upgrade` ends with. It also updates the "
        "project's own guards.",
        ("pins-3",),
    ),
    Symptom(
        r"No module named 'mmcv\._ext'|mmcv/_ext\S*: undefined symbol",
        "ModuleNotFoundError: No module named 'mmcv._ext'",
        "The installed mmcv has no compiled operators, or they were built for another torch.",
        "Uninstall mmcv, mmcv-full and mmcv-lite, then install the one that the report names, "
        "built for your torch and CUDA.",
        ("pins-3",),
    ),
    Symptom(
        r"No module named 'mmcv\.\w|cannot import name '\w+' from 'mmcv\b"
        r"|module 'mmcv[\w.]*' has no attribute",
        "ModuleNotFoundError: No module named 'mmcv.runner'",
        "The code was written for an older mmcv. mmcv 2 gave its runner, configs, registries and "
        "file helpers to mmengine, and dropped the containers.",
        _MIGRATE,
        ("mmcv-names",),
    ),
    Symptom(
        r"No module named 'mmengine'",
        "ModuleNotFoundError: No module named 'mmengine'",
        "The project is migrated to 3, and this environment still has the old stack.",
        "Install what the report of `migrate upgrade` ends with, in a new environment.",
        ("pins-3",),
    ),
    Symptom(
        r"No module named 'mmdet\.version'",
        "ModuleNotFoundError: No module named 'mmdet.version'",
        "In mmdet 1.x setup.py writes version.py, and it has not been run.",
        "Run `migrate upgrade`, which writes the file.",
        ("version-file",),
    ),
    Symptom(
        r"cannot import name '\w+_(cuda|cpu|ext)' from|THC/THC\.h: No such file|AT_CHECK.*declared",
        "ImportError: cannot import name 'deform_conv_cuda' from partially initialized module "
        "'mmdet.ops.dcn'",
        "The fork's compiled operators are not built, and their source does not compile on "
        "current torch.",
        "Run `migrate upgrade`, which replaces the stock operators by exact ones on mmcv.",
        ("compiled-operators",),
    ),
    Symptom(
        r"No module named 'mmdet\.(core|ops|models\.(builder|registry|\w+_heads)|datasets\.\w+)"
        r"|cannot import name '\w+' from 'mmdet\b",
        "ModuleNotFoundError: No module named 'mmdet.core'",
        "The code was written for an older mmdet than the one that is imported.",
        f"{_MIGRATE} If the project ships its own mmdet/, uninstall the stock one.",
        ("mmdet-names",),
    ),
    Symptom(
        r"module 'numpy' has no attribute '(int|float|bool|object|long|str)_?'"
        r"|module 'collections' has no attribute|cannot import name '\w+' from 'collections'"
        r"|No module named 'torch\._six'",
        "AttributeError: module 'numpy' has no attribute 'int'.",
        "The code uses an alias that numpy, Python or torch has removed.",
        _MIGRATE,
        ("removed-names",),
    ),
    Symptom(
        r"compiled using NumPy 1\.x cannot be run in|numpy\.dtype size changed",
        "A module that was compiled using NumPy 1.x cannot be run in",
        "torch or another compiled package is older than numpy 2.",
        "Install 'numpy<2', or migrate with --stack portable.",
        ("pins-3",),
    ),
    Symptom(
        r"FormatCode\(\) got an unexpected keyword argument 'verify'",
        "TypeError: FormatCode() got an unexpected keyword argument 'verify'",
        "mmcv 1.7.1 and earlier print configs with an argument that yapf has removed.",
        "Install 'yapf<=0.40.1'.",
        ("pins-2",),
    ),
    Symptom(
        r"No module named 'pkg_resources'",
        "ModuleNotFoundError: No module named 'pkg_resources'",
        "torch 2.1 and mmengine 0.10 import a module that setuptools has removed.",
        "Install 'setuptools<80'.",
        ("pins-3",),
    ),
    Symptom(
        r"indices should be either on cpu or on the same device",
        "RuntimeError: indices should be either on cpu or on the same device as the indexed tensor",
        "A tensor on the CPU is indexed by one on the GPU, which torch allowed up to 1.12.",
        "Run `migrate upgrade`. If this line remains, add .cpu() to its index.",
        ("index-devices",),
    ),
    Symptom(
        r"no kernel image is available for execution",
        "CUDA error: no kernel image is available for execution on the device",
        "This build of torch or mmcv has no kernels for your GPU.",
        "For a new GPU, migrate with --stack portable and run `migrate env`.",
        ("pins-3",),
    ),
    Symptom(
        r"Weights only load failed",
        "_pickle.UnpicklingError: Weights only load failed.",
        "From torch 2.6 torch.load refuses anything but tensors unless it is told otherwise, and "
        "mmengine's checkpoints hold more.",
        "Migrate with --stack portable or onedl, which read them. For your own torch.load of a "
        "file that you trust, pass weights_only=False.",
        ("fork-torch-load", "portable-checkpoints"),
    ),
    Symptom(
        r"'Config(Dict)?' object has no attribute '(data|lr_config|optimizer|total_epochs|workflow"
        r"|resume_from|dist_params|checkpoint_config|evaluation)'|is no longer read: set ",
        "AttributeError: 'ConfigDict' object has no attribute 'data'",
        "The code and the config are on different sides of the move to mmengine's keys.",
        "Run `migrate upgrade` on the whole project again, so that files added since are "
        "migrated too. Overrides on the command line need the new keys.",
        ("fork-config-reads", "fork-dataloaders"),
    ),
    Symptom(
        r"train_dataloader, train_cfg, and optim_wrapper should be either all None"
        r"|test_dataloader, test_cfg, and test_evaluator should be either all None"
        r"|object has no attribute '(train|val|test)_dataloader'",
        "ValueError: train_dataloader, train_cfg, and optim_wrapper should be either all None or "
        "not None, but got train_dataloader=None",
        "mmengine was given a config with the keys of mmdet 2.x or 1.x.",
        "Run `migrate upgrade` on the config.",
        ("dataloaders",),
    ),
    Symptom(
        r"is not in the [\w: -]+ registry",
        "KeyError: 'DefaultFormatBundle is not in the mmdet::transform registry.'",
        "The config names a class that this mmdet has dropped or renamed, or whose module was "
        "never imported.",
        f"{_MIGRATE} For a class of your own, list its module in custom_imports.",
    ),
    Symptom(
        r"is already registered in",
        "KeyError: 'SwinTransformer is already registered in model at mmdet.models.backbones.swin'",
        "The project registers a class under a name that mmdet has since taken.",
        f"{_MIGRATE} force=True would replace the stock class for every other config too.",
        ("name-collisions",),
    ),
]
