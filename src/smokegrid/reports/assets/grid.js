// The grid: one table for each combination of the axes that are neither rows nor columns.
// It is one tab stop; the arrow keys move within it.

const MANY_CELLS = 600; // above this, tables that are off the screen are not laid out
const FEW_COLUMNS = 4; // above this, columns are narrow
const MOST_PROBE_ROWS = 60;

const cellOfButton = new WeakMap();
const buttonOfCell = new Map();
let tabStop = null;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** The positions on an axis at which there are cells, in order. */
function positionsOn(axis, members) {
  return [...new Set(members.map((cell) => cell.at[axis]))].sort((a, b) => a - b);
}

function drawGrids(shown, view) {
  const otherAxes = [...axes.keys()].filter((axis) => axis !== view.rows && axis !== view.columns);
  const panels = [...groupBy(shown, (cell) => otherAxes.map((axis) => cell.at[axis]).join()).values()];
  panels.sort(([a], [b]) => otherAxes.map((axis) => a.at[axis] - b.at[axis]).find(Boolean));
  const isEmulated = (members) => members.every((cell) => cell.words.includes("emulated"));
  panels.sort((a, b) => isEmulated(a) - isEmulated(b)); // native results come first

  // Tables share their rows and columns, unless that would leave most places empty.
  const sidesOf = (members) => [positionsOn(view.rows, members), positionsOn(view.columns, members)];
  const shared = sidesOf(shown);
  const sparse = panels.length * shared[0].length * shared[1].length > 3 * shown.length + 200;

  buttonOfCell.clear();
  const tables = document.createDocumentFragment();
  for (const members of panels) {
    const place = coordinates(members[0]);
    const caption = describe(otherAxes.map((axis) => place[axis]));
    const ownSides = sparse || isEmulated(members); // often only a few cells are emulated
    tables.append(drawTable(members, caption, view, ownSides ? sidesOf(members) : shared));
  }
  byId("grids").replaceChildren(tables);
  byId("grids").classList.toggle("many", shown.length > MANY_CELLS);
  setTabStop(byId("grids").querySelector("button"));
}

function drawTable(members, caption, view, [rows, columns]) {
  const places = groupBy(members, (cell) => `${cell.at[view.rows]},${cell.at[view.columns]}`);
  const body = make("tbody");
  for (const row of rows) {
    const line = make("tr", {}, heading("row", axes[view.rows]?.values[row]));
    for (const column of columns) {
      const here = places.get(`${row},${column}`) ?? [];
      line.append(make("td", { class: here.length ? "" : "empty" }, here.map(drawCell)));
    }
    body.append(line);
  }
  const table = make(
    "table",
    { class: columns.length > FEW_COLUMNS ? "grid tight" : "grid" },
    caption && make("caption", {}, caption),
    drawHead(view, columns),
    body,
    axes.length === 1 && drawProbeRows(members, columns),
  );
  const size = `--rows:${rows.length};--columns:${columns.length}`;
  return make("div", { class: "panel", style: size }, table);
}

function heading(scope, text) {
  return make("th", { scope }, make("span", {}, text));
}

function drawHead(view, columns) {
  const across = axes[view.columns];
  if (!across) return null;
  const name = make("th", { colspan: columns.length, scope: "colgroup" }, across.name);
  const corner = heading("col", axes[view.rows]?.name);
  corner.className = "corner";
  const values = make("tr", {}, corner);
  for (const column of columns) {
    let text = across.values[column];
    // In a narrow column, a suffix such as ".post1" goes on a line of its own.
    if (columns.length > FEW_COLUMNS) text = text.replace(/\d(?=[.+ ]*[a-z+])/, "$&\n");
    values.append(heading("col", text));
  }
  return make("thead", {}, make("tr", { class: "names" }, make("td"), name), values);
}

/** With one axis there is room for a row for each probe that failed or could not tell. */
function drawProbeRows(members, columns) {
  const troubled = new Map();
  for (const probe of members.flatMap((cell) => cell.probes.map(pooled))) {
    if (probe.troubled) troubled.set(probe.name, probe.title);
  }
  const atColumn = groupBy(members, (cell) => cell.at[0]);
  const body = make("tbody", { class: "by-probe" });
  for (const [name, title] of [...troubled].slice(0, MOST_PROBE_ROWS)) {
    const line = make("tr", {}, heading("row", title));
    for (const column of columns) {
      const probes = atColumn.get(column).flatMap((cell) => cell.probes.map(pooled));
      const own = probes.filter((probe) => probe.name === name);
      line.append(make("td", {}, probeSign(own.find((probe) => probe.troubled) ?? own[0])));
    }
    body.append(line);
  }
  if (troubled.size > MOST_PROBE_ROWS) {
    const rest = `and ${count(troubled.size - MOST_PROBE_ROWS, "more probe")}; a cell lists them all`;
    body.append(make("tr", {}, heading("row", rest)));
  }
  return body;
}

function probeSign(probe) {
  if (!probe) return null;
  const label = [probe.outcome, probe.cause].filter(Boolean).join(": ");
  const attributes = { class: probe.look, role: "img", "aria-label": label, title: label };
  return make("span", attributes, data.looks[probe.look].sign);
}

function drawCell(cell) {
  const marks = ["supported", "recommended"].filter((mark) => cell[mark]);
  const status = [cell.status, ...marks].join(", ");
  const label = [describe(coordinates(cell)), status].filter(Boolean).join(": ");
  const attributes = {
    type: "button",
    class: [cell.look, ...marks].join(" "),
    tabindex: -1,
    "aria-label": label,
    title: [label, cell.reason, ...cell.remarks.map((remark) => remark.text)].filter(Boolean).join("\n"),
  };
  const sign = [data.looks[cell.look].sign, cell.key].filter(Boolean).join(" ");
  const button = make("button", attributes, sign, cell.words.map((word) => make("small", {}, word)));
  cellOfButton.set(button, cell);
  buttonOfCell.set(cell, button);
  return button;
}

function setTabStop(button) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = button;
  if (tabStop) tabStop.tabIndex = 0;
}

/** The button to which a key moves the focus, if any. */
function neighbour(button, key) {
  const buttonsIn = (element) => [...element.querySelectorAll("button")];
  const place = button.closest("td");
  const panel = button.closest(".panel");
  const backwards = ["ArrowLeft", "ArrowUp", "PageUp"].includes(key);
  const nextPanel = backwards ? panel.previousElementSibling : panel.nextElementSibling;

  function nextAmong(buttons) {
    const next = buttons[buttons.indexOf(button) + (backwards ? -1 : 1)];
    if (next || !nextPanel) return next;
    return buttonsIn(nextPanel).at(backwards ? -1 : 0);
  }

  switch (key) {
    case "ArrowLeft":
    case "ArrowRight":
      return nextAmong(buttonsIn(panel));
    case "ArrowUp":
    case "ArrowDown":
      return nextAmong(buttonsIn(panel).filter((other) => other.parentNode.cellIndex === place.cellIndex));
    case "PageUp":
    case "PageDown":
      return nextPanel?.querySelector("button");
    case "Home":
      return buttonsIn(place.parentNode).at(0);
    case "End":
      return buttonsIn(place.parentNode).at(-1);
  }
}

function listenToGrids() {
  byId("grids").addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    setTabStop(button);
    button.focus(); // Safari does not focus a clicked button, and the panel returns the focus to it
    openCell(cellOfButton.get(button));
  });
  byId("grids").addEventListener("keydown", (event) => {
    if (!cellOfButton.has(event.target) || event.altKey || event.ctrlKey || event.metaKey) return;
    const next = neighbour(event.target, event.key);
    if (!next) return;
    event.preventDefault();
    setTabStop(next);
    next.focus();
  });
}
