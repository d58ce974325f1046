// Keeping the address, the controls and the view in step; and the keys.
const main = document.querySelector("main");
const LISTS = ["findings", "configs", "files", "notes", "all"];
const current = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

let drawnAddress;

function draw() {
  drawnAddress = location.hash;
  const asked = current(),
    { view } = asked;
  // A filter counts only where its control shows.
  const filters = LISTS.includes(view) ? { q: asked.q, codemod: asked.codemod } : {};
  const own = { findings: "safety", configs: "config", files: "from" }[view];
  const state = { view, ...filters, ...(own && { [own]: asked[own] }) };
  const everywhere = matches(filters),
    found = state[own] ? matches(state) : everywhere;
  const tab = (name, title, kept) =>
    link(
      { view: name, ...kept },
      { "aria-current": (view ?? "") === name ? "page" : "false" },
      title,
    );
  byId("tabs").replaceChildren(
    tab("", "Overview"),
    ...["findings", "configs", "files"].map(name =>
      tab(name, `${everywhere[name].title} (${everywhere[name].count})`, filters),
    ),
    tab("terms", "Terms"),
  );
  for (const key of ["q", "codemod"])
    if (byId(key).value !== (filters[key] ?? "")) byId(key).value = filters[key] ?? "";
  const counts = Object.values(found).map(one => `${one.title}: ${one.count}`);
  byId("status").textContent = filters.q || filters.codemod ? counts.join(", ") : "";

  const content = LISTS.includes(view)
    ? listView(state, found)
    : view === "file"
      ? fileView(asked)
      : view === "terms"
        ? template("terms")
        : overview();
  main.replaceChildren(h("div", content));
}

function arrive() {
  draw();
  const target = main.querySelector(".target");
  (target ? stop(target) : main).focus({ preventScroll: true });
  if (history.state || !target) scrollTo(0, history.state?.scrolled ?? 0);
  else target.scrollIntoView({ block: "center" });
}

function rememberScroll() {
  // A scroll may end after the address has changed, and before the new view is drawn.
  if (location.hash === drawnAddress)
    history.replaceState({ ...history.state, scrolled: scrollY }, "");
}

function filter({ target: { id, value } }) {
  const state = LISTS.includes(current().view) ? current() : { view: "all" };
  const next = { ...state, from: "", [id]: value };
  // Typing a word is one step back, not one for each letter.
  const goesOn = id === "q" && history.state?.typed;
  rememberScroll();
  const isCleared = next.view === "all" && !next.q && !next.codemod;
  history[goesOn ? "replaceState" : "pushState"](
    { typed: id === "q" },
    "",
    address(isCleared ? {} : next),
  );
  draw();
  scrollTo(0, 0);
  byId(id).focus();
}

function step(direction) {
  const stops = [...main.querySelectorAll("[tabindex='-1']")];
  const top = element => element.getBoundingClientRect().top;
  const focused = document.activeElement.closest("main [tabindex='-1']");
  const isInView = focused && top(focused) >= 0 && top(focused) < innerHeight;
  const ahead =
    direction > 0 ? stops.find(one => top(one) >= 0) : stops.findLast(one => top(one) < 0);
  const next = isInView ? stops[stops.indexOf(focused) + direction] : ahead;
  next?.focus({ preventScroll: true });
  next?.scrollIntoView();
}

byId("codemod").append(...[...codemodOf.keys()].sort().map(id => h("option", { value: id }, id)));
history.scrollRestoration = "manual";
addEventListener("hashchange", arrive);
addEventListener("input", filter);
addEventListener("scrollend", rememberScroll);
addEventListener("click", rememberScroll, true);
addEventListener("keydown", event => {
  const action = { "/": () => byId("q").select(), n: () => step(1), p: () => step(-1) }[event.key];
  if (
    !action ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.target.matches("input, select")
  )
    return;
  event.preventDefault();
  action();
});
arrive();
