// Sorts, searches and pages every table, and enlarges pictures. Text is only ever set as text.
"use strict";

const SEARCHED_FROM = 25; // rows
const PAGE = 200;
const PRINTED = 18; // columns across a sheet of paper
const byName = new Intl.Collator("en", { numeric: true }).compare;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Empty cells go last in both directions, and ties keep the order that the page came with.
function sorted(rows, heading, direction) {
  const isText = heading.classList.contains("t");
  const keyed = rows.map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, empty: !text, key: isText ? text : Number(text.replace("inf", "Infinity")) };
  });
  const compare = isText ? byName : (a, b) => (a > b) - (a < b);
  keyed.sort((a, b) => a.empty - b.empty || direction * compare(a.key, b.key));
  return keyed.map((item) => item.row);
}

function enliven(grid) {
  const table = grid.querySelector("table");
  const body = table.tBodies[0];
  if (!body) return;
  const headings = [...table.tHead.rows[0].cells];
  const rows = [...body.rows, ...(body.querySelector("template")?.content.children ?? [])];
  const search = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const tally = grid.querySelector(".tally") ?? make("p", { className: "aside tally" });
  let ordered = rows, limit = PAGE, texts;

  function show(count) {
    limit = count;
    const wanted = search.value.trim().toLowerCase();
    const textOf = (row) => [...row.cells].map((cell) => cell.textContent).join("\t").toLowerCase();
    if (wanted) texts ??= new Map(rows.map((row) => [row, textOf(row)]));
    const found = wanted ? ordered.filter((row) => texts.get(row).includes(wanted)) : ordered;
    body.replaceChildren();
    for (const row of found.slice(0, limit)) body.append(row);
    tally.replaceChildren(`${body.rows.length} of ${found.length} rows`);
    if (wanted) tally.append(` that match, of ${rows.length} in all`);
    if (found.length > limit + PAGE)
      tally.append(make("button", { onclick: () => show(limit + PAGE) }, "Show more"));
    if (found.length > limit)
      tally.append(make("button", { onclick: () => show(Infinity) }, "Show all"));
  }

  // Clicks go round: rising, falling, and as it came.
  function sortBy(heading) {
    const order = heading.getAttribute("aria-sort");
    for (const other of headings) other.removeAttribute("aria-sort");
    ordered = order === "descending" ? rows : sorted(rows, heading, order ? -1 : 1);
    if (ordered !== rows) heading.setAttribute("aria-sort", order ? "descending" : "ascending");
    show(PAGE);
    table.parentNode.scrollTop = 0;
  }

  for (const heading of headings) {
    Object.assign(heading, { tabIndex: 0, title: "Sort", onclick: () => sortBy(heading) });
    heading.onkeydown = (event) => { if (event.key === "Enter") sortBy(heading); };
  }
  table.style.setProperty("--columns", headings.length);
  if (rows.length < SEARCHED_FROM) return;
  const pictures = body.querySelector("img") ? ", or a picture to enlarge it" : "";
  const hint = make("span", { className: "aside" }, `Click a heading to sort${pictures}.`);
  search.oninput = () => show(PAGE);
  table.parentNode.before(make("div", { className: "tools" }, search, hint));
  grid.append(tally);
  show(PAGE);
}

// A table too wide for paper is printed in bands of columns, each with those that name a row.
function bandsOf(table) {
  const headings = [...table.tHead.rows[0].cells];
  if (headings.length <= PRINTED) return [];
  const naming = headings.filter((cell) => ["Photo", "No.", "Animal"].includes(cell.textContent));
  const bands = [headings.splice(0, PRINTED - 3)];
  while (headings.length) bands.push([...naming, ...headings.splice(0, PRINTED - 3 - naming.length)]);
  return bands.map((band) => {
    const copy = (row) =>
      make("tr", { className: row.className }, ...band.map((h) => row.cells[h.cellIndex].cloneNode(true)));
    const parts = [...table.children].map((part) => make(part.tagName, {}, ...[...part.rows].map(copy)));
    return make("table", { className: "band", style: `--columns: ${band.length}` }, ...parts);
  });
}

const viewer = make("dialog", { onclick: () => viewer.close() });

function enlarge(picture) {
  const row = picture.closest("tr");
  const [, photo, animal, status] = [...row.cells].map((cell) => cell.textContent);
  viewer.replaceChildren(
    make("img", { src: picture.src, alt: picture.alt }),
    make("h3", {}, animal ? `${photo}, animal ${animal}` : photo),
    make("p", {}, status.replace(" ", ": ")),
    make("p", { className: "aside" }, "The arrow keys go to the next and the previous picture."),
  );
  viewer.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const pictures = [...row.parentNode.querySelectorAll("img")];
    enlarge(pictures[pictures.indexOf(picture) + step] ?? picture);
  };
  if (!viewer.open) viewer.showModal();
}

document.body.append(viewer);
document.addEventListener("click", ({ target }) => target.matches("td img") && enlarge(target));
document.querySelectorAll(".grid").forEach(enliven);
addEventListener("beforeprint", () => {
  document.querySelectorAll("table").forEach((table) => table.before(...bandsOf(table)));
});
addEventListener("afterprint", () => document.querySelectorAll(".band").forEach((band) => band.remove()));
