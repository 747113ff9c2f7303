// The grid: one table for each combination of the axes that are neither rows nor columns.
// It is one tab stop; the arrow keys move within it.

const cellOf = new WeakMap();
let tabStop = null;

function groupBy(cells, keyOf) {
  const groups = new Map();
  for (const cell of cells) {
    const key = keyOf(cell);
    if (groups.has(key)) groups.get(key).push(cell);
    else groups.set(key, [cell]);
  }
  return groups;
}

function positions(cells, axis) {
  return [...new Set(cells.map((cell) => cell.at[axis]))].sort((a, b) => a - b);
}

// `down` and `across` are positions in `axes`, or -1 where there are too few axes.
function drawGrids(cells, down, across) {
  const isRest = (_, i) => i !== down && i !== across;
  const panels = groupBy(cells, (cell) => cell.at.filter(isRest).join());
  const [rows, columns] = [positions(cells, down), positions(cells, across)];
  const tables = [...panels.values()]
    .sort((a, b) => a[0].at.map((x, i) => isRest(x, i) && x - b[0].at[i]).find(Boolean))
    .map((own) => {
      // Panels share their rows and columns, unless that would leave most places empty.
      const sparse = panels.size * rows.length * columns.length > 3 * cells.length + 200;
      const sides = sparse ? [positions(own, down), positions(own, across)] : [rows, columns];
      return drawTable(own, nameOf(placeOf(own[0]).filter(isRest)), [down, across], sides);
    });
  byId("grids").replaceChildren(...tables);
  byId("grids").classList.toggle("many", cells.length > 600);
  setTabStop(byId("grids").querySelector("button"));
}

function drawTable(cells, caption, [down, across], [rows, columns]) {
  const places = groupBy(cells, (cell) => `${cell.at[down]},${cell.at[across]}`);
  const tight = columns.length > 4;
  const heading = (scope, axis, position) => {
    const value = axes[axis]?.values[position] ?? "";
    const text = tight && scope === "col" ? value.replace(/\d(?=[.+ ]*[a-z+])/, "$&\n") : value;
    return make("th", { scope }, make("span", {}, text));
  };
  const head = make(
    "thead",
    {},
    across >= 0 && make("tr", { class: "names" }, make("td"), make("th", { colspan: columns.length, scope: "colgroup" }, axes[across].name)),
    make("tr", {}, make("th", { scope: "col", class: "corner" }, make("span", {}, axes[down]?.name)), ...columns.map((c) => heading("col", across, c))),
  );
  const body = make("tbody");
  for (const row of rows) {
    const line = columns.map((column) => drawPlace(places.get(`${row},${column}`)));
    body.append(make("tr", {}, heading("row", down, row), ...line));
  }
  const table = make("table", { class: tight ? "grid tight" : "grid" }, caption && make("caption", {}, caption), head, body);
  return make("div", { class: "panel", style: `--rows:${rows.length};--columns:${columns.length}` }, table);
}

function drawPlace(cells) {
  if (!cells) return make("td", { class: "empty" });
  return make("td", {}, ...cells.map(drawCell));
}

function drawCell(cell) {
  const label = `${nameOf(placeOf(cell))}: ${pooled(cell.mark)}${cell.state === "advisory" ? ", an advisory import fails" : ""}`;
  const words = [cell.level, ...(cell.flags ?? [])].filter(Boolean);
  const button = make(
    "button",
    { type: "button", class: cell.state, tabindex: -1, "aria-label": label, title: `${label}\n${pooled(cell.reason)}`.trim() },
    data.glyphs[cell.state] + (cell.key ? ` ${cell.key}` : ""),
    ...words.map((word) => make("small", {}, word)),
  );
  cellOf.set(button, cell);
  return button;
}

function setTabStop(button) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = button;
  if (tabStop) tabStop.tabIndex = 0;
}

function neighbour(button, key) {
  const within = (element) => [...element.querySelectorAll("button")];
  const [place, panel] = [button.closest("td"), button.closest(".panel")];
  const step = ["ArrowLeft", "ArrowUp", "PageUp"].includes(key) ? -1 : 1;
  const nextPanel = step < 0 ? panel.previousElementSibling : panel.nextElementSibling;
  const entering = nextPanel && within(nextPanel).at(step < 0 ? -1 : 0);
  const after = (buttons) => buttons[buttons.indexOf(button) + step] ?? entering;
  switch (key) {
    case "ArrowLeft":
    case "ArrowRight":
      return after(within(panel));
    case "ArrowUp":
    case "ArrowDown":
      return after(within(panel).filter((other) => other.parentNode.cellIndex === place.cellIndex));
    case "PageUp":
    case "PageDown":
      return nextPanel?.querySelector("button");
    case "Home":
    case "End":
      return within(place.parentNode).at(key === "Home" ? 0 : -1);
  }
}

function listenToGrids() {
  byId("grids").addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    setTabStop(button);
    button.focus();
    showDetail(cellOf.get(button));
  });
  byId("grids").addEventListener("keydown", (event) => {
    if (!cellOf.has(event.target) || event.altKey || event.ctrlKey || event.metaKey) return;
    const next = neighbour(event.target, event.key);
    if (!next) return;
    event.preventDefault();
    setTabStop(next);
    next.focus();
  });
}
