const body = document.querySelector("tbody");
const headers = [...document.querySelectorAll("th")];
const order = new Intl.Collator("en", { numeric: true }).compare;

headers.forEach((header, column) => header.addEventListener("click", () => {
  const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headers.forEach(other => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
  const text = row => row.cells[column].textContent.trim();
  body.append(...[...body.rows].sort((a, b) => direction * order(text(a), text(b))));
}));
