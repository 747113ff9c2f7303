// The view (axes, filters and open cell), and how it is written in the address.
//
// The address is the only copy of the view, so a link, a reload and Back all give the same page.
// It uses names and versions, not positions, so a link outlives a run that adds releases.

const NO_AXIS = -1;
const ANY_VALUE = -1;
const cellsByName = nameCells();

/** Give each cell the name by which the address refers to it. */
function nameCells() {
  const named = new Map();
  for (const cell of cells) {
    const name = coordinates(cell).map((pair) => pair.join("=")).join(",") || "only";
    cell.name = name;
    for (let copy = 2; named.has(cell.name); copy++) cell.name = `${name},${copy}`;
    named.set(cell.name, cell);
  }
  return named;
}

/** The axes for rows and columns: the two longest, or for an audit, extras by platforms. */
function defaultSides() {
  if (data.kind === "audit") return [0, axes.length - 1];
  if (axes.length < 2) return [NO_AXIS, axes.length - 1];
  const length = (axis) => axes[axis].values.length;
  const longest = [...axes.keys()].sort((a, b) => length(b) - length(a) || b - a);
  return longest.slice(0, 2).sort((a, b) => a - b);
}

function defaultView() {
  const [rows, columns] = defaultSides();
  const only = axes.map(() => ANY_VALUE);
  return { rows, columns, only, hidden: [], supported: false, search: "", cell: null };
}

/** The view in the address. Its `missing` lists what the address names and these results lack. */
function readView() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const view = { ...defaultView(), missing: [] };
  const axisNamed = (name) => axes.findIndex((axis) => axis.name === name);

  const [rows, columns] = [axisNamed(fields.get("rows")), axisNamed(fields.get("columns"))];
  if (rows !== NO_AXIS && columns !== NO_AXIS && rows !== columns) {
    Object.assign(view, { rows, columns });
  }
  for (const condition of fields.getAll("only")) {
    const [name, ...rest] = condition.split("=");
    const axis = axisNamed(name);
    const position = axes[axis]?.values.indexOf(rest.join("=")) ?? ANY_VALUE;
    if (position === ANY_VALUE) view.missing.push(condition);
    else view.only[axis] = position;
  }
  view.hidden = fields.getAll("hide").filter((look) => Object.hasOwn(data.looks, look));
  view.supported = fields.has("supported") && cells.some((cell) => cell.supported);
  view.search = fields.get("search") ?? "";
  if (fields.has("cell")) {
    view.cell = cellsByName.get(fields.get("cell")) ?? null;
    if (!view.cell) view.missing.push(fields.get("cell"));
  }
  return view;
}

/** The part of the address that follows "#". It is empty for the default view. */
function writeView(view) {
  const fields = [];
  const [rows, columns] = defaultSides();
  if (view.rows !== rows || view.columns !== columns) {
    fields.push(["rows", axes[view.rows].name], ["columns", axes[view.columns].name]);
  }
  for (const [axis, { name, values }] of axes.entries()) {
    if (view.only[axis] !== ANY_VALUE) fields.push(["only", `${name}=${values[view.only[axis]]}`]);
  }
  for (const look of view.hidden) fields.push(["hide", look]);
  if (view.supported) fields.push(["supported", "yes"]);
  if (view.search) fields.push(["search", view.search]);
  if (view.cell) fields.push(["cell", view.cell.name]);
  return String(new URLSearchParams(fields)).replaceAll("%3D", "=").replaceAll("%2C", ",");
}

function isFiltered(view) {
  const narrowed = view.only.some((position) => position !== ANY_VALUE);
  return narrowed || view.hidden.length > 0 || view.supported || view.search.trim() !== "";
}

/** The cells that the view's filters let through. */
function visibleCells(view) {
  return searchCells(view.search).filter((cell) => {
    if (view.hidden.includes(cell.look)) return false;
    if (view.supported && !cell.supported) return false;
    return view.only.every((position, axis) => [ANY_VALUE, cell.at[axis]].includes(position));
  });
}
