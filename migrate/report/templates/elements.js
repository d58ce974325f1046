// The plan's data, and the pieces that every view is made of. Text only ever enters as text nodes.
const byId = id => document.getElementById(id);
const packed = Uint8Array.from(atob(byId("data").textContent), one => one.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
const plan = await new Response(unpacked).json();
const fileAt = new Map(plan.files.map(file => [file.path, file]));
const codemodOf = new Map(plan.codemods.map(codemod => [codemod.id, codemod]));

// h("a.quiet", {href}, "text"); children that are false or empty are left out.
function h(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const child of children.flat(Infinity).filter(Boolean)) {
    if (child.constructor !== Object) element.append(child);
    else for (const [key, value] of Object.entries(child)) element.setAttribute(key, value);
  }
  return element;
}

const address = state =>
  `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
const link = (state, ...children) => h("a", { href: address(state) }, children);
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const badge = (text, kind = text) => h(`span.badge.${kind}`, text);
const template = id => byId(id).content.cloneNode(true);
const joined = (items, between) => items.map((item, index) => [index > 0 && between, item]);
const prose = text =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
const stop = element => Object.assign(element, { tabIndex: -1 }); // for the keys n and p
const holds = (q, ...texts) =>
  !q || texts.some(text => text?.toLowerCase().includes(q.toLowerCase()));

const codemodLink = id => link({ view: "all", codemod: id }, h("code", id));
const cause = id => [codemodLink(id), " ", prose(codemodOf.get(id).summary)];
const why = id =>
  codemodOf
    .get(id)
    .why.split("\n\n")
    .map(part => part && h("p.why", prose(part)));

function folded(title, content, open = false) {
  const element = h("details", h("summary", title));
  const fill = () => element.append(h("div", content()));
  if (open) fill();
  else element.addEventListener("toggle", fill, { once: true });
  return Object.assign(element, { open });
}

function copyButton(title, text) {
  const button = h("button", title);
  button.addEventListener("click", async () => {
    const copied = await navigator.clipboard?.writeText(text()).then(
      () => true,
      () => false,
    );
    button.textContent = `${title}: ${copied ? "done" : "the browser refused"}`;
  });
  return button;
}
