"""Tell configs from code."""

import re

_FOLDER = re.compile(r"(^|/)(\w+_)?(configs?|cfgs?|confs?|_base_)(_\w+)?/", re.IGNORECASE)
# These start with a line break, which `re` finds many times faster than `^`.
_BASE = re.compile(r"\n_base_\s*=")
_SECTION = re.compile(
    r"\n(?:(model|data|optimizer|optim_wrapper|lr_config|runner|log_config|checkpoint_config"
    r"|train_dataloader|evaluation)\s*=\s*(dict\(|\{)|(train|test)_pipeline\s*=\s*\[)"
)
_ASSIGNMENT = re.compile(r"\n\w+\s*=")
_PROGRAM = re.compile(r"\n(class\s|if __name__|(from|import)\s+(torch|mmcv|mmdet)\b)")
_CODE = re.compile(r"\n(def\s|(import|from)\s+(?!os\b|copy\b|math\b))")
_TYPED = re.compile(r"\b(type|policy)['\"]?\s*[=:]")
_NEVER = ("__init__.py", "setup.py", "conf.py", "conftest.py", "version.py")


def looks_like_config(path: str, text: str) -> bool:
    """A cheap guess that does not parse. A file that `_base_` names is followed in any case."""
    if not path.endswith(".py") or path.rpartition("/")[2] in _NEVER:
        return False
    text = f"\n{text}"
    if _BASE.search(text):
        return True
    sections = len(_SECTION.findall(text))
    if sections and not _TYPED.search(text):
        sections = 0
    if _PROGRAM.search(text):
        return sections >= 4 and "__name__" not in text and "\nclass " not in text
    if _CODE.search(text):
        return sections >= (1 if _FOLDER.search(path) else 3)
    return sections > 0 or bool(_FOLDER.search(path) and _ASSIGNMENT.search(text))
