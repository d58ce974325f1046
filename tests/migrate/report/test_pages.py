from migrate.plan import FileEdit
from migrate.report.html import Row, side_by_side
from tests.helpers.browser import evaluate
from tests.helpers.projects import copy_sample, migrate, write_tree
from tests.helpers.small_fork import CODE, CONFIG, small_fork

ATTACK = "\"'><img src=x onerror=alert(1)>{{7*7}}"


def test_hostile_names_and_strings_stay_text(tmp_path):
    closing = "</script></td><script>document.title='taken'</script>"
    files = {
        f"tools/{ATTACK}.py": f"import torch\n{CODE}torch.rfft({closing!r})\n",
        f"configs/{ATTACK}.py": CONFIG.replace("=2", f"={closing!r}"),
    }
    page = tmp_path / "page.html"
    migrate("upgrade", small_fork(tmp_path / ATTACK, files), "--to", "2", "--report", page)
    title, elements, text = evaluate(
        page,
        """return [document.title, document.querySelectorAll('img, script, link').length,
                   document.body.innerText]""",
    )
    assert title == f"Migration of {ATTACK}"
    assert elements == 2  # the filters, and this question
    assert f"tools/{ATTACK}.py:4" in text
    assert closing.replace("'", "") in text.replace("'", "").replace("\\", "")


def test_the_page_orders_its_sections_draws_the_schedule_and_filters(tmp_path):
    page = tmp_path / "page.html"
    migrate("upgrade", copy_sample("pairs", tmp_path), "--report", page)
    headings, lines, filtered = evaluate(
        page,
        """
        const all = selector => [...document.querySelectorAll(selector)];
        const shown = (id, value) => {
          const control = document.getElementById(id);
          const set = to => {
            control.value = to;
            control.dispatchEvent(new Event('input', {bubbles: true}));
          };
          set(value);
          const files = all('.file:not([hidden])').map(item => item.dataset.files);
          set('');
          return files;
        };
        return [all('h2').map(one => one.textContent),
          all('polyline').map(one => one.points.length),
          [shown('codemod', 'local-rank'), shown('safety', 'manual'), shown('file', 'APIS/env')]];
        """,
    )
    assert headings[:4] == ["Needs a person", "Config changes", "Learning rates", "Files"]
    assert len(lines) == 2
    assert min(lines) > 100
    assert filtered == [["tools/train.py"], ["mmdet/ops/union_mask.py"], ["mmdet/apis/env.py"]]


def test_the_index_sorts_and_links_to_each_page(tmp_path):
    many = small_fork(tmp_path / "a #many", {f"tools/{index}.py": CODE for index in range(9)})
    few = write_tree(tmp_path / "b", {"configs/rpn.py": CONFIG})
    migrate("batch", many, few, tmp_path / ATTACK, "--to", "2", "--out", tmp_path / "out")
    rising, falling, links, images = evaluate(
        tmp_path / "out/index.html",
        """
        const sorted = () => {
          document.querySelectorAll('th button')[3].click();
          return [...document.querySelectorAll('tbody tr')].map(row => row.cells[3].textContent);
        };
        return [sorted(), sorted(), [...document.links].map(one => one.getAttribute('href')),
                document.images.length];
        """,
    )
    assert (rising, falling, images) == (["", "2", "12"], ["12", "2", ""], 0)
    assert len(links) == 4
    assert all((tmp_path / "out" / link).is_file() for link in links)


def test_side_by_side_pairs_changed_lines_and_numbers_both_sides():
    assert side_by_side(FileEdit("a.py", b"a\nb\nc\n", b"a\nB\nB2\nc\n", ())) == [
        Row((1, "a"), (1, "a")),
        Row((2, "b"), (2, "B"), changed=True),
        Row(None, (3, "B2"), changed=True),
        Row((3, "c"), (4, "c")),
    ]
