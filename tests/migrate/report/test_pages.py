"""The review page and the batch index, in a real browser."""

import json

import pytest

from tests.helpers.browser import chromium
from tests.helpers.projects import copy_sample, migrate, write_tree
from tests.helpers.small_fork import CODE, CONFIG, small_fork

ATTACK = "\"'><img src=x onerror=alert(1)>{{7*7}}&q=#"
CLOSING = "</script></td><script>document.title='taken'</script>"
FAR = "".join(f"kept_{number} = {number}\n" for number in range(80))
TWO_CAUSES = f"import mmcv\nimport numpy as np\n\nsize = np.int(np.pi)\n{FAR}mmcv.load('x')\n"
SCHEDULE = "optimizer = dict(type='SGD', lr=0.02)\nlr_config = dict(policy='step', step=[1])\n"
FILES = {
    "tools/two.py": TWO_CAUSES,
    "tools/crlf.py": b"\xef\xbb\xbf" + TWO_CAUSES.replace("\n", "\r\n").encode(),
    "tools/plot.py": f"{FAR}import seaborn\n",
    f"tools/{ATTACK}.py": f"import torch\n{CODE}torch.rfft({CLOSING!r})\n",
    f"configs/{ATTACK}.py": CONFIG.replace("=2", f"={CLOSING!r}"),
    "configs/seven.py": f"{CONFIG.replace('=2', '=7')}{SCHEDULE}total_epochs = 2\n",
}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as one:
        yield one


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    migrate("upgrade", small_fork(folder / ATTACK, FILES), "--report", folder / "page.html")
    return folder / "page.html"


def test_hostile_names_and_strings_stay_text(browser, page):
    browser.open(page)
    assert browser.texts("h2")[:2] == ["Changes in behaviour", "Needs a person"]
    for title in (f"tools/{ATTACK}.py:4", "Files", "Config differences"):
        browser.follow(title)
        if title == "Config differences":
            browser.choose("config", f"configs/{ATTACK}.py")
        assert CLOSING in browser.texts("main")[0]
        assert len(browser.texts("img, script, link")) == 2  # the data, and the page's script
    assert browser.ask("document.title") == f"Migration of {ATTACK}"


def test_a_finding_shows_its_lines_and_its_link_survives_reload_back_and_forward(browser, page):
    browser.open(page, "#view=findings&safety=review")
    assert "import seaborn" in browser.texts(".finding .named")
    browser.follow("tools/plot.py:81")
    for move in ("location.reload()", "history.back()", "history.forward()"):
        with browser.changing_view():
            browser.ask(move)
        if "back" in move:
            assert browser.ask("safety.value") == "review"
            continue
        assert browser.texts(".target") == ["import seaborn"]
        assert 0 < browser.ask("document.querySelector('.target').getBoundingClientRect().y") < 900
        assert "seaborn is imported" in browser.texts(".note")[0]


def test_a_scroll_that_ends_late_does_not_hide_the_line_that_was_asked_for(browser, page):
    browser.open(page, "#view=findings&safety=review")
    with browser.changing_view():
        browser.ask(
            "location.hash = 'view=file&path=tools/plot.py&line=81';"
            "dispatchEvent(new Event('scrollend'))"
        )
    assert 0 < browser.ask("document.querySelector('.target').getBoundingClientRect().y") < 900


@pytest.mark.parametrize("path", ["tools/two.py", "tools/crlf.py"])
def test_each_hunk_has_its_own_cause_and_marks_what_changed(browser, page, path):
    browser.open(page, f"#view=file&path={path}")
    assert browser.texts(".cause a")[-2:] == ["removed-names", "mmcv-names"]
    assert browser.texts(".removed mark")[-2:] == ["np.", "mmcv"]
    browser.follow("removed-names")
    summary, why = browser.texts(".reason h2, .why")[:2]
    explained = migrate("explain", "removed-names").stdout.replace("`", "")
    assert summary.removeprefix("removed-names ") in explained
    assert why in explained
    assert set(browser.texts(".cause a")) == {"removed-names"}


def test_a_selection_keeps_to_one_side(browser, page):
    browser.open(page, "#view=file&path=tools/two.py")
    for side, expected, other in (("old", "np.int(", "= int("), ("new", "= int(", "np.int(")):
        boxes = f"[...document.querySelectorAll('.on-{side}')].map(e => e.getBoundingClientRect())"
        corners = browser.ask(f"{boxes}.map(box => [box.right - 60, box.y + 8])")
        browser.ask("getSelection().empty()")
        browser.drag(corners[0], corners[-1])
        selected = browser.ask("getSelection().toString()")
        assert (expected in selected, other in selected) == (True, False)
        assert "\nkept_0 = 0\nkept_1 = 1\n" in selected


def test_a_button_copies_one_side_of_a_file(browser, page):
    browser.call(
        "Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"]
    )
    browser.open(page, "#view=file&path=tools/two.py")
    browser.ask("document.querySelector('button').click()")
    assert browser.ask("navigator.clipboard.readText()") == TWO_CAUSES


def test_a_chosen_config_shows_its_own_values_and_curve(browser, page):
    browser.open(page, "#view=configs")
    browser.choose("config", "configs/seven.py")
    (row,) = (text for text in browser.texts(".change") if "imgs_per_gpu" in text)
    assert row == "moved" + "data.imgs_per_gpu" + "7" + "train_dataloader.batch_size" + "7"
    points = browser.ask("[...document.querySelectorAll('polyline')].map(e => e.points.length)")
    assert (len(points), min(points) > 100) == (2, True)
    browser.choose("config", "configs/rpn.py")
    assert browser.texts("polyline") == []


def test_search_by_keyboard_finds_any_line_and_says_where_the_matches_are(browser, page):
    browser.open(page, "#view=configs")
    browser.press("/", *"KEPT_40")
    assert "See Files (3)" in browser.texts(".empty")[0]
    browser.follow("Files (3)")
    assert browser.texts(".on-new").count("kept_40 = 40") == 3
    for expected in ("KEPT_40", ""):
        with browser.changing_view():
            browser.ask("history.back()")
        assert browser.ask("q.value") == expected
    browser.choose("q", "ships its own")
    browser.follow("Summary and reasons (1)")
    assert "shape fork" in browser.texts("main")[0]
    browser.follow("Overview")
    for keys, index in (("nn", 1), ("p", 0)):
        browser.press(*keys)
        assert browser.texts(":focus") == [browser.texts("main [tabindex]")[index]]


@pytest.mark.parametrize(
    "address",
    [
        "",
        "#view=configs",
        "#view=files",
        "#view=terms",
        "#view=file&path=no",
        "#view=all&codemod=%",
    ],
)
def test_a_narrow_window_needs_no_sideways_scrolling(browser, page, address):
    browser.open(page, address, width=360)
    assert browser.texts("main")[0]
    assert browser.ask("document.documentElement.scrollWidth") <= 360


def test_many_diffs_come_in_pages_that_leave_none_out(browser, tmp_path):
    long = "import numpy as np\n" + "KIND = np.int\n" * 250
    project = small_fork(tmp_path / "p", {f"tools/{name}.py": long for name in "abc"})
    migrate("upgrade", project, "--to", "2", "--report", tmp_path / "page.html")
    browser.open(tmp_path / "page.html", "#view=all&codemod=removed-names")
    first = browser.texts("h4 a")
    browser.follow("Next diffs")
    assert first + browser.texts("h4 a") == [
        "mmdet/models/head.py",
        *(f"tools/{name}.py" for name in "abc"),
    ]


def test_a_notebook_is_shown_by_cell(browser, tmp_path):
    sources = ["import mmdet\n", f"import torch\n{CODE}torch.rfft(1)"]
    cell = dict(cell_type="code", metadata={}, outputs=[], execution_count=None)
    cells = [cell | {"source": source.splitlines(keepends=True)} for source in sources]
    notebook = dict(cells=cells, metadata={}, nbformat=4, nbformat_minor=4)
    project = copy_sample("plain-configs", tmp_path)
    write_tree(project, {"look.ipynb": json.dumps(notebook, indent=1)})
    migrate("upgrade", project / "look.ipynb", "--report", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    browser.follow("look.ipynb, cell 2, line")
    assert browser.texts(".target") == ["torch.rfft(1)"]
    assert browser.texts(".cause")[0].startswith("Cell 2")


def test_the_index_sorts_and_each_page_links_back_to_it(browser, tmp_path):
    many = small_fork(tmp_path / "a #many", {f"tools/{index}.py": CODE for index in range(9)})
    few = write_tree(tmp_path / "b", {"configs/rpn.py": CONFIG})
    migrate("batch", many, few, tmp_path / ATTACK, "--to", "2", "--out", tmp_path / "out")
    browser.open(tmp_path / "out/index.html")
    for expected in (["", "2", "12"], ["12", "2", ""]):
        browser.ask("document.querySelectorAll('th button')[3].click()")
        assert browser.texts("td:nth-child(4)") == expected
    links = browser.ask("[...document.links].map(one => one.getAttribute('href'))")
    assert (len(links), browser.texts("img")) == (4, [])
    assert all((tmp_path / "out" / link).is_file() for link in links)
    browser.follow("a__many")
    assert browser.texts("h1") == ["Migration of a #many"]
    browser.follow("All projects")
    assert browser.texts("h1") == ["Batch migration"]
