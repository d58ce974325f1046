import pytest

from migrate.source.text import line_after_edit
from tests.helpers.projects import upgrade
from tests.helpers.small_fork import small_fork

OLD = "import numpy as np\n\n\ndef f(x):\n    s = 'é'; y = x.cuda()\n    return np.int, np.e\n"
NEW = (
    "import numpy as np\n\nfrom mmdet.compat.devices import to_device\n\n\n"
    "def f(x):\n    s = 'é'; y = to_device(x)\n    return int, np.e\n"
)
WAYS_TO_SAVE = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "coding line": lambda text: f"# -*- coding: gbk -*-\n{text}".encode("gbk"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feed": lambda text: text.replace("def f", "# \f\ndef f").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "one odd ending": lambda text: text.replace("f(x):\n", "f(x):\r\n").encode(),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_a_file_keeps_the_way_it_was_saved(tmp_path, way):
    save = WAYS_TO_SAVE[way]
    path = small_fork(tmp_path, {"mmdet/f.py": save(OLD)}) / "mmdet/f.py"
    path.chmod(0o751)
    upgrade(tmp_path, "--to", "2")
    assert path.read_bytes() == save(NEW)
    assert path.stat().st_mode & 0o777 == 0o751


def test_lines_are_followed_through_an_edit():
    old, new = "a\nb\nc\nd\n", "new\na\nB\nd\n"
    assert [line_after_edit(old, new, line) for line in (1, 2, 4)] == [2, 3, 4]
