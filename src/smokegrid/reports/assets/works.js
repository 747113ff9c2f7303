// "What works": the passing cells that the filters let through, best first.

const FIRST_ROWS = 6;
const MORE_ROWS = 100;

/** The cells that have pins to offer, in the order in which `smokegrid advise` prefers them. */
function bestFirst(shown) {
  return shown.filter((cell) => cell.rank !== undefined).sort((a, b) => a.rank - b.rank);
}

/** Under the filters, the best pins among the cells that they let through. */
function drawBestMatch(shown, view) {
  const [best] = bestFirst(shown);
  byId("best").hidden = !best || !isFiltered(view);
  if (!best) return;
  byId("best").replaceChildren(make("h3", {}, "Best match for these filters"), ...offer(best));
  byId("best").append(...definitionsFor(byId("best")));
}

/** A passing cell's pins with a copy button, how far it was tested, and what qualifies the pass. */
function offer(cell) {
  const pins = cell.requirements.length > 0 && pinsBlock(cell);
  const evidence = make("p", {}, swatch(cell.look), ` ${cell.summary} `, detailsButton(cell));
  return [pins, evidence, remarkList(cell)].filter(Boolean);
}

function pinsBlock(cell) {
  const text = requirementsOf(cell);
  return make("div", { class: "pins" }, make("pre", {}, text), copyButton(text, "Copy these pins"));
}

function remarkList(cell) {
  const items = cell.remarks.map(({ text, message }) =>
    make("li", {}, text, make("span", { class: "message" }, message)),
  );
  return items.length > 0 && make("ul", { class: "remarks" }, items);
}

function detailsButton(cell) {
  const name = `Details of ${describe(coordinates(cell)) || "the cell"}`;
  return makeButton("Details", () => openCell(cell), { class: "link", "aria-label": name });
}

function drawWorks(shown, limit = FIRST_ROWS) {
  const passing = bestFirst(shown);
  if (!passing.length) {
    // A working copy can pass, and still has no pins.
    byId("works").replaceChildren(make("p", {}, "No passing release matches the filters."));
    return;
  }
  const headers = [...axes.map((axis) => axis.name), "How far it was tested", "Pins"];
  const head = make("tr", {}, headers.map((text) => make("th", { scope: "col" }, text)));
  const body = make("tbody");
  let hasKnownBug = false;
  for (const cell of passing.slice(0, limit)) {
    if (cell.known_bug !== hasKnownBug) {
      hasKnownBug = cell.known_bug;
      const title = hasKnownBug ? "Passes, but has a known bug" : "No known bug";
      body.append(make("tr", { class: "group" }, make("th", { colspan: headers.length }, title)));
    }
    body.append(worksRow(cell));
  }
  const table = make("table", { class: "plain" }, make("thead", {}, head), body);
  byId("works").replaceChildren(make("div", { class: "scroll" }, table), ...definitionsFor(table));
  if (passing.length <= limit) return;

  function showMore() {
    drawWorks(shown, limit + MORE_ROWS);
    byId("works").querySelectorAll("[data-copy]")[limit].focus();
  }
  const more = Math.min(passing.length - limit, MORE_ROWS);
  table.parentNode.after(makeButton(`Show ${more} more`, showMore, { class: "more" }));
}

function worksRow(cell) {
  const row = make("tr");
  for (const [name, value] of coordinates(cell)) {
    row.append(make("td", { "data-label": name, class: "version" }, value));
  }
  const name = `Copy the pins of ${describe(coordinates(cell)) || "the cell"}`;
  row.append(
    make("td", { class: "wide" }, swatch(cell.look), ` ${cell.summary}`, tags(cell), remarkList(cell)),
    make("td", { class: "actions" }, copyButton(requirementsOf(cell), name), detailsButton(cell)),
  );
  return row;
}

function tags(cell) {
  return [
    cell.recommended && make("span", { class: "tag good" }, "★ recommended"),
    cell.supported && make("span", { class: "tag" }, "supported"),
  ].filter(Boolean);
}
