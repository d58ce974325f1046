// Files and their diffs. Blocks of kept lines and of changed lines alternate.
const CONTEXT = 3;
const LINES_A_PAGE = 800;
const CELL = /^# %% cell (\d+)$/;

// Each line has `at`, its place on its side, and `number`, which in a notebook counts in its cell.
function linesOf(file) {
  if (file.lines) return file.lines;
  const lines = { old: [], new: [] };
  const add = (side, pieces) => {
    const text = pieces.join(""),
      last = lines[side].at(-1);
    const opens = file.path.endsWith(".ipynb") && Number(CELL.exec(text)?.[1]);
    const number = opens ? 0 : (last?.number ?? 0) + 1;
    lines[side].push({
      side,
      pieces,
      text,
      number,
      cell: opens || last?.cell,
      at: lines[side].length + 1,
    });
    return lines[side].at(-1);
  };
  for (const block of file.blocks) {
    const pieces = side => block[side] ?? block.same.map(text => [text]);
    block.lines = {
      old: pieces("old").map(one => add("old", one)),
      new: pieces("new").map(one => add("new", one)),
    };
  }
  return (file.lines = lines);
}

const shownSide = file => (file.action === "delete" ? "old" : "new");
const lineAddress = (file, line) => ({
  view: "file",
  path: file.path,
  [line.side === "old" ? "old" : "line"]: line.at,
});

function code(line, kind = "", extra = null) {
  const pieces = line.pieces.map((piece, index) => (index % 2 ? h("mark", piece) : piece));
  const attributes = { "data-number": line.number || "", "data-at": `${line.side}${line.at}` };
  return h(
    `div.line.on-${line.side}${kind}`,
    attributes,
    h("span", line.text ? pieces : h("br")),
    extra,
  );
}

function changedLine(file, block, line) {
  const [moves, other] = line.side === "old" ? [block.went, "new"] : [block.came, "old"];
  const there = linesOf(file)[other][moves[line.at] - 1];
  if (!there) return code(line, line.side === "old" ? ".removed" : ".added");
  const title = `moved ${other === "new" ? "to" : "from"} line ${there.number}`;
  const arrow =
    moves[line.at - 1] !== there.at - 1 &&
    link(lineAddress(file, there), {
      class: "arrow",
      "aria-label": title,
      title,
      "data-text": `${other === "new" ? "→" : "←"} ${there.number}`,
    });
  // Marks compare the two sides of a block, so they say nothing of a line that has left it.
  return code(
    block.lines[other].includes(there) ? line : { ...line, pieces: [line.text] },
    ".moved",
    arrow,
  );
}

function blockMatches(block, file, { q, codemod }) {
  if (block.same || (codemod && !block.codemods.includes(codemod))) return false;
  const lines = [...block.lines.old, ...block.lines.new];
  return holds(q, file.path, ...block.codemods) || lines.some(line => holds(q, line.text));
}

function fileMatches(file, { q, codemod }) {
  if (codemod && !file.codemods.includes(codemod)) return false;
  if (holds(q, file.path, ...file.codemods)) return Boolean(q) || file.action !== "keep";
  const lines = linesOf(file);
  return [lines.old, lines.new].some(side => side.some(line => holds(q, line.text)));
}

// The changes that match the filters, with their context; a gap links to the whole file.
function diff(file, filters, whole = false) {
  const lines = linesOf(file),
    notes = findingsByLine(file),
    parts = [];
  const wanted = file.blocks.map(block => blockMatches(block, file, filters));
  const isFiltered = filters.q || filters.codemod;
  const noted = some =>
    some.flatMap(line => notes.get(line) ?? []).map(finding => h("div.note", findingText(finding)));
  let skipped = [],
    label = null;
  const show = (...elements) => {
    if (skipped.length) {
      const title = `${plural(skipped.length, "line")} not shown`;
      parts.push(h("div.gap", link(lineAddress(file, skipped[0]), title)));
    }
    skipped = [];
    parts.push(elements);
  };
  file.blocks.forEach((block, index) => {
    const { old, new: now } = block.lines;
    if (block.same) {
      const hit = line => (isFiltered ? filters.q && holds(filters.q, line.text) : notes.has(line));
      now.forEach((line, row) => {
        const near =
          (wanted[index - 1] && row < CONTEXT) ||
          (wanted[index + 1] && row >= now.length - CONTEXT);
        if (!whole && !near && !now.slice(Math.max(row - 1, 0), row + 2).some(hit))
          skipped.push(line);
        else
          show(
            h("div.pair.same", file.action !== "keep" && code(old[row]), code(line)),
            noted([line]),
          );
      });
      if (now.length > CONTEXT) label = null;
    } else if (wanted[index]) {
      const cell = (now[0] ?? old[0]).cell;
      const causes = block.codemods.map(id => h("div", cause(id)));
      const heading = stop(
        h(
          "div.cause",
          cell && h("div", `Cell ${cell}`),
          !block.known && h("div", "By one or more of:"),
          causes,
        ),
      );
      const sides = [...old, ...now].map(line => changedLine(file, block, line));
      show(label !== heading.textContent && heading, h("div.pair", sides), noted([...old, ...now]));
      label = heading.textContent;
    } else {
      skipped = skipped.concat(now.length ? now : old);
      label = null;
    }
  });
  if (!parts.length && filters.codemod) {
    const all = link({ view: "file", path: file.path }, "See all its changes");
    const text = filters.q
      ? "No one change matches both filters. "
      : "Its edits here are inside those of other codemods. ";
    return h("div.gap", text, all);
  }
  show();
  const isEmpty = !lines.old.length && !lines.new.length;
  return h(
    `div.diff${file.action === "modify" ? "" : ".single"}`,
    isEmpty ? h("div.gap", "An empty file") : parts,
  );
}

function fileTitle(file) {
  const count = side => file.blocks.reduce((sum, block) => sum + (block[side]?.length ?? 0), 0);
  const action = { create: "new", delete: "deleted", keep: "not changed" }[file.action];
  const sizes = [
    ["new", "+"],
    ["old", "−"],
  ].map(([side, sign]) => count(side) > 0 && [" ", h(`span.${side}`, sign + count(side))]);
  return [
    link({ view: "file", path: file.path }, h("code", file.path)),
    " ",
    action && badge(action, "quiet"),
    sizes,
  ];
}

// Diffs are drawn a page at a time, since thousands of lines take seconds; every file is listed.
function filesSection(files, state) {
  const { view, q, codemod } = state;
  const isWorthDrawing = file =>
    file.action === "modify" || (q && !holds(q, file.path, ...file.codemods));
  const drawable = files.filter(isWorthDrawing),
    drawn = [];
  const from = drawable[Number(state.from)] ? Number(state.from) : 0;
  for (let lines = 0; lines < LINES_A_PAGE && drawable[from + drawn.length];) {
    const file = drawable[from + drawn.length];
    drawn.push(h("section.file", h("h4", fileTitle(file)), diff(file, state)));
    lines += drawn.at(-1).querySelectorAll(".line").length;
  }
  const end = from + drawn.length;
  const paging = () =>
    drawn.length < drawable.length &&
    h(
      "p.tools",
      `Diffs ${from + 1} to ${end} of ${drawable.length}`,
      from > 0 && link({ view, q, codemod }, "First diffs"),
      end < drawable.length && link({ view: "files", q, codemod, from: end }, "Next diffs"),
    );
  const kinds = [
    ["Code and other files", file => file.action === "modify" && !file.config],
    ["Config files", file => file.action === "modify" && file.config],
    ["New files", file => file.action === "create"],
    ["Deleted files", file => file.action === "delete"],
    ["Files with findings and no change", file => file.action === "keep"],
  ];
  const list = some =>
    some.map(file => h("p.file", fileTitle(file), " ", h("span.quiet", file.codemods.join(", "))));
  const lists = kinds.map(([title, isOfKind]) => {
    const some = files.filter(isOfKind);
    const open = !drawn.length || (some.length < 10 && !some.every(isWorthDrawing));
    return some.length > 0 && folded(`${title} (${some.length})`, () => list(some), open);
  });
  return [h("div.lists", lists), paging(), drawn, paging()];
}

function fileView({ path, line, old, whole }) {
  const file = fileAt.get(path);
  if (!file)
    return h(
      "p",
      `${path ?? "That file"} is not on this page. `,
      link({ view: "files" }, "See all files"),
    );
  const isWhole = Boolean(line || old || whole) || file.action === "keep";
  const neighbour = (step, title) => {
    const other = plan.files[plan.files.indexOf(file) + step];
    return other && link({ view: "file", path: other.path }, title);
  };
  const copy = side =>
    linesOf(file)[side].length > 0 &&
    copyButton(`Copy the ${side} text`, () =>
      linesOf(file)
        [side].map(one => `${one.text}\n`)
        .join(""),
    );
  const element = diff(file, {}, isWhole);
  element
    .querySelector(`[data-at="${old ? "old" : "new"}${Number(old || line)}"]`)
    ?.classList.add("target");
  return [
    h("h2", fileTitle(file)),
    h(
      "p.tools",
      file.action === "modify" &&
        link(
          { view: "file", path, whole: !isWhole && 1 },
          isWhole ? "Only the changes" : "The whole file",
        ),
      plan.configs.includes(path) &&
        link({ view: "configs", config: path }, "Its settings, old beside new"),
      neighbour(-1, "Previous file"),
      neighbour(1, "Next file"),
      file.action !== "keep" && copy("old"),
      copy("new"),
    ),
    h("section.file", element),
  ];
}

// A selection keeps to the side on which it starts.
document.addEventListener("pointerdown", ({ target, button }) => {
  const line = !button && target.closest?.(".line");
  if (line) document.body.dataset.selecting = line.matches(".on-old") ? "old" : "new";
});
