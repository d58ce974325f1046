// The views. Each is drawn from the address alone.

function matches(state) {
  const findings = matchingFindings(state),
    changes = matchingChanges(state),
    charts = matchingCharts(state);
  const files = plan.files.filter(file => fileMatches(file, state));
  const notes =
    state.q && !state.codemod ? overviewParts().filter(one => holds(state.q, one.textContent)) : [];
  return {
    findings: {
      title: "Findings",
      count: countPlaces(findings),
      draw: () => findingsSection(findings),
    },
    configs: {
      title: "Config differences",
      count: changes.length + charts.length,
      draw: () => [changesSection(changes, state), chartsSection(charts)],
    },
    files: { title: "Files", count: files.length, draw: () => filesSection(files, state) },
    notes: { title: "Summary and reasons", count: notes.length, draw: () => notes },
  };
}

const commands = lines => lines.length > 0 && h("pre", lines.join("\n"));
const adviceSection = advice =>
  advice.map(one => [h("p", prose(one.text)), commands(one.commands)]);

// The text that is in no list, for the search.
const overviewParts = () => [
  ...plan.facts.map(([label, value]) => h("p", `${label}: `, prose(value))),
  ...plan.codemods.map(({ id }) => h("div.finding", h("p", cause(id)), why(id))),
  h("div", commands(plan.commands)),
  ...adviceSection(plan.advice).map(one => h("div", one)),
];

function choice(title, key, values, state) {
  const options = [...new Set([...values, state[key]].filter(Boolean))].map(value =>
    h("option", { value }, value),
  );
  const select = h("select", { id: key }, h("option", { value: "" }, "all"), options);
  select.value = state[key] ?? "";
  return h("label", `${title} `, select);
}

// An empty list says what the filters hide, and where they do match.
function nothing(state, found) {
  const { q, codemod, view } = state;
  if (!q && !codemod && !state.safety && !state.config) return h("p.empty", "There are none.");
  const elsewhere = Object.entries(matches({ q, codemod })).filter(
    ([, one]) => one.count && (q || codemod),
  );
  const links = elsewhere.map(([view, one]) =>
    link({ view, q, codemod }, `${one.title} (${one.count})`),
  );
  const wider = q && codemod && [" ", link({ view: "all", q }, "Search with every codemod"), "."];
  return h(
    "p.empty",
    `Nothing ${found[view] ? "here " : "on this page "}matches these filters. `,
    links.length > 0 && ["See ", joined(links, ", "), ". "],
    link({ view: found[view] && view }, "Clear the filters"),
    ".",
    wider,
  );
}

function listView(state, found) {
  const { view, config, codemod } = state;
  const tools = {
    findings: () => choice("Kind", "safety", ["manual", "review", "safe"], state),
    configs: () => [
      choice("Config", "config", plan.configs, state),
      fileAt.has(config) && link({ view: "file", path: config }, "The edits to its file"),
    ],
  }[view];
  const sections = Object.entries(found).filter(
    ([name, one]) => name === view || (view === "all" && one.count),
  );
  return [
    codemodOf.has(codemod) && h("section.reason", h("h2", cause(codemod)), why(codemod)),
    sections.map(([, one]) => [h("h2", one.title), tools && h("p.tools", tools()), one.draw()]),
    !sections.some(([, one]) => one.count) && nothing(state, found),
  ];
}

function overview() {
  const open = plan.findings.filter(finding => finding.safety !== "safe");
  const behaviour = plan.behaviour.map(one =>
    stop(
      h(
        "li",
        badge(one.label, "quiet"),
        " ",
        prose(one.text),
        " ",
        h("span.quiet", `(${one.extent})`),
        " ",
        codemodLink(one.codemod),
      ),
    ),
  );
  const causes = plan.codemods.map(({ id, summary }) => {
    const count = plan.files.filter(file => file.codemods.includes(id)).length;
    return (
      count > 0 &&
      h(
        "tr",
        h("td", codemodLink(id)),
        h("td", prose(summary)),
        h("td.number", plural(count, "file")),
      )
    );
  });
  return [
    h(
      "dl",
      plan.facts.map(([label, value]) => [h("dt", label), h("dd", prose(value))]),
    ),
    h("h2", "Changes in behaviour"),
    behaviour.length ? h("ul", behaviour) : h("p.quiet", "None known."),
    h("h2", "Needs a person"),
    open.length ? findingsSection(open) : h("p.quiet", "Nothing."),
    causes.some(Boolean) && [h("h2", "What was changed, by cause"), h("table.causes", causes)],
    plan.commands.length > 0 && [h("h2", "Commands, in this order"), commands(plan.commands)],
    adviceSection(plan.advice),
  ];
}
