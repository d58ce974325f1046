// The differences between the resolved configs, by cause, and their learning rates.

// Of some configs, those that the filters leave; all that are chosen if `texts` hold the search.
function narrowed(configs, { q, config }, ...texts) {
  const isHit = holds(q, ...texts);
  return configs.filter(
    index =>
      (!config || plan.configs[index] === config) && (isHit || holds(q, plan.configs[index])),
  );
}

function matchingChanges(filters) {
  return plan.changes
    .filter(change => !filters.codemod || change.codemod === filters.codemod)
    .map(change => {
      const words = [...change.keys, change.codemod, change.kind];
      const cases = change.cases.map(one => ({
        ...one,
        configs: narrowed(one.configs, filters, ...words, ...one.values),
      }));
      return { ...change, cases: cases.filter(one => one.configs.length) };
    })
    .filter(change => change.cases.length);
}

function matchingCharts(filters) {
  const charts = plan.charts.map(one => ({
    ...one,
    configs: narrowed(one.configs, filters, one.policy, "learning rates"),
  }));
  return filters.codemod ? [] : charts.filter(chart => chart.configs.length);
}

function configLinks(indices) {
  const one = index =>
    h(
      "div",
      link({ view: "configs", config: plan.configs[index] }, h("code", plan.configs[index])),
    );
  return indices.length > 1
    ? folded(plural(indices.length, "config"), () => indices.map(one))
    : one(indices[0]);
}

function changeRow({ kind, keys, cases }, config) {
  const side = (index, value) =>
    h(`div.${index ? "after" : "before"}`, keys[index] && [h("code.key", keys[index]), value]);
  const value = ({ values }, index) =>
    values[index] === null
      ? h("div.quiet", kind === "moved" ? "with what is in it" : "")
      : h(
          "div",
          h(values[0] === values[1] ? "code" : `code.${index ? "new" : "old"}`, values[index]),
        );
  const where = configs => !config && h("div.where", configLinks(configs));
  if (cases.length === 1) {
    return stop(
      h(
        "div.change",
        h("div", badge(kind, "quiet")),
        [0, 1].map(index => side(index, value(cases[0], index))),
        where(cases[0].configs),
      ),
    );
  }
  const rows = () =>
    cases.map(one =>
      h(
        "div.change",
        h("div"),
        [0, 1].map(index => h("div", keys[index] && value(one, index))),
        where(one.configs),
      ),
    );
  return stop(
    h(
      "div.cases",
      h(
        "div.change",
        h("div", badge(kind, "quiet")),
        [0, 1].map(index => side(index)),
        where([...new Set(cases.flatMap(one => one.configs))]),
      ),
      cases.length > 2 ? folded(`${cases.length} different values`, rows) : rows(),
    ),
  );
}

function changesSection(changes, { config }) {
  return [true, false].map(behaviour => {
    const some = changes.filter(change => change.behaviour === behaviour);
    return (
      some.length > 0 && [
        h(
          "h3",
          behaviour
            ? "Behaviour: a run can differ"
            : "Spelling: the same settings, as the new stack writes them",
        ),
        [...new Set(some.map(change => change.codemod))].map(id =>
          h(
            `section.file${config ? ".one-config" : ""}`,
            h("h4", cause(id)),
            some.filter(change => change.codemod === id).map(change => changeRow(change, config)),
          ),
        ),
      ]
    );
  });
}

function chartsSection(charts) {
  const drawing = chart => {
    const svg = template("chart");
    const [top, length] = svg.querySelectorAll("text");
    [top.textContent, length.textContent] = [Number(chart.top.toPrecision(3)), chart.length];
    for (const side of ["old", "new"])
      svg.querySelector(`.${side}`).setAttribute("points", chart[side]);
    return svg;
  };
  const verdict = chart =>
    chart.old
      ? `largest gap ${(chart.largest_gap * 100).toFixed(1)}% of the peak`
      : prose("cannot be drawn; `migrate verify` compares it");
  const figures = charts.map(chart =>
    h(
      "figure",
      chart.old && drawing(chart),
      h("figcaption", `${chart.policy}: `, verdict(chart), configLinks(chart.configs)),
    ),
  );
  return (
    charts.length > 0 && [h("h3", "Learning rates"), template("rates"), h("div.charts", figures)]
  );
}
