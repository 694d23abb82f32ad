// Code that all panels share: the report data, the search box and formatting.
// Names are untrusted input, so they are inserted into the document only as text.
"use strict";

const getById = (id) => document.getElementById(id);
const report = JSON.parse(getById("data").textContent);
const { file, baseline } = report;

function updateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const createHtml = (tag, attributes, ...children) => updateElement(document.createElement(tag), attributes, children);
const createSvg = (tag, attributes, ...children) =>
  updateElement(document.createElementNS(getById("curve").namespaceURI, tag), attributes, children);

const formatThousands = new Intl.NumberFormat("en").format;
const formatCompact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const ratio = (part, total) => (total ? part / total : 0);
const formatPercent = (fraction) => `${(fraction * 100).toFixed(2)}%`;
const formatExactPercent = (fraction) => `${Number((fraction * 100).toFixed(4))}%`;
const formatCount = (count, noun) => `${formatThousands(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatChange = (change) => `${change < 0 ? "−" : "+"}${Math.abs(change * 100).toFixed(2)}`;

function formatSize(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Elides the template arguments and parameters of `name`, which are most of a C++ name. */
function elideArguments(name) {
  let result = "";
  let depth = 0;
  for (const part of name.split(/(operator(?:<=>|<<?|>>?|->|\(\))|\(anonymous namespace\)|[<>()])/)) {
    const closes = depth > 0 && (part === ">" || part === ")");
    if (closes) depth--;
    if (depth === 0) result += closes && part === ">" ? "…>" : part;
    // Rust's `<T as Trait>::f` starts with a bracket whose content identifies the function.
    if (part === "(" || (part === "<" && result !== "<")) depth++;
  }
  return result;
}

/** Calls `listener` now and whenever the query changes, with a row predicate, or null if it is empty. */
function addSearchListener(listener) {
  const update = () => {
    const query = getById("search").value.trim().toLowerCase();
    const containsQuery = (name) => name?.toLowerCase().includes(query);
    listener(query ? (row) => containsQuery(row.name) || containsQuery(row.linkage) : null);
  };
  getById("search").addEventListener("input", update);
  update();
}

function setSearchText(text) {
  getById("search").value = text;
  getById("search").dispatchEvent(new Event("input"));
}

/** A cell for `name`, abbreviated if it exceeds `maxLength`. Clicking it searches for the name. */
function createNameCell(name, maxLength, ...notes) {
  const cell = createHtml(
    "td",
    { class: "name", title: name },
    name.length > maxLength ? elideArguments(name) : name,
    ...notes,
  );
  cell.addEventListener("click", () => setSearchText(getById("search").value === name ? "" : name));
  return cell;
}

const createBarCell = (fraction) =>
  createHtml("td", {}, createHtml("div", { class: "bar", style: `--share: ${formatPercent(fraction)}` }));
const createChangeCell = (change) =>
  Math.abs(change) < 5e-5
    ? createHtml("td", {})
    : createHtml("td", { class: change > 0 ? "hot" : "cold" }, formatChange(change));

addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== getById("search")) {
    event.preventDefault();
    getById("search").focus();
  }
});

getById("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
