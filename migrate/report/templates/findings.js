// Findings, each with the lines that it speaks of.
const EXCERPT = 2;

function lineOf(place) {
  const file = fileAt.get(place.path);
  const lines = file
    ? linesOf(file)[shownSide(file)].filter(line => !place.cell || line.cell === place.cell)
    : [];
  return lines.find(line => line.number === place.line) ?? lines.at(-1);
}

function findingsByLine(file) {
  const notes = new Map();
  for (const finding of plan.findings) {
    for (const line of finding.places.filter(place => place.path === file.path).map(lineOf)) {
      notes.set(line, [...(notes.get(line) ?? []), finding]);
    }
  }
  return notes;
}

function linesAround(place) {
  const line = lineOf(place);
  return line
    ? linesOf(fileAt.get(place.path))[line.side].slice(
        Math.max(line.at - 1 - EXCERPT, 0),
        line.at + EXCERPT,
      )
    : [];
}

function excerpt(place) {
  const line = lineOf(place);
  const title = h(
    "code",
    place.cell
      ? `${place.path}, cell ${place.cell}, line ${place.line}`
      : `${place.path}:${place.line}`,
  );
  if (!line) return h("p", title);
  const lines = linesAround(place).map(one =>
    code({ ...one, pieces: [one.text] }, one === line ? ".named" : ""),
  );
  return h(
    "div.excerpt",
    link(lineAddress(fileAt.get(place.path), line), title),
    h("div.diff.single", lines),
  );
}

const findingText = finding => [
  h("p", badge(finding.safety), " ", prose(finding.message), " ", codemodLink(finding.codemod)),
  finding.fix && h("p.quiet", "Fix: ", prose(finding.fix)),
];

function matchingFindings({ q, codemod, safety }) {
  return plan.findings
    .filter(one => (!codemod || one.codemod === codemod) && (!safety || one.safety === safety))
    .map(one => {
      const isHit = place =>
        holds(q, `${place.path}:${place.line}`, ...linesAround(place).map(line => line.text));
      const isAll = holds(
        q,
        one.message,
        one.message.replaceAll("`", ""),
        one.fix,
        one.fix.replaceAll("`", ""),
        one.codemod,
        one.safety,
      );
      return isAll ? one : { ...one, places: one.places.filter(isHit) };
    })
    .filter(one => one.places.length);
}

const countPlaces = findings => findings.reduce((sum, one) => sum + one.places.length, 0);

const findingsSection = findings =>
  findings.map(finding => {
    const rest = finding.places.slice(finding.places.length > 2 ? 1 : 2);
    return stop(
      h(
        "div.finding",
        findingText(finding),
        finding.places.slice(0, finding.places.length - rest.length).map(excerpt),
        rest.length > 0 && folded(`${rest.length} more places`, () => rest.map(excerpt)),
      ),
    );
  });
