const [codemod, safety, file] = ["codemod", "safety", "file"].map(id => document.getElementById(id));
const items = [...document.querySelectorAll("[data-files]")];
const lists = (words, word) => !word || (words || "").split(" ").includes(word);

function filter() {
  const part = file.value.toLowerCase();
  for (const item of items) {
    const { codemods, safety: safeties, files } = item.dataset;
    const shown = lists(codemods, codemod.value) && lists(safeties, safety.value);
    item.hidden = !shown || !files.toLowerCase().includes(part);
  }
}

document.querySelector("nav").addEventListener("input", filter);
filter();
