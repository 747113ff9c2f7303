// The choice of rows and columns, and the filters.

function addChoice(id, label, options, chosen) {
  const select = make("select", { id }, ...options.map(([value, text]) => make("option", { value }, text)));
  select.value = chosen;
  byId("choices").append(make("div", {}, make("label", { for: id }, label), select));
  return select;
}

// The two longest axes, the later one across. An audit is always extras by platforms.
function firstView() {
  if (data.audit) return [0, axes.length - 1];
  const longest = [...axes.keys()].sort((a, b) => axes[b].values.length - axes[a].values.length || b - a);
  const [down = -1, across = -1] = longest.slice(0, 2).sort((a, b) => a - b);
  return [down, across];
}

function mentions(cell, matches) {
  return [cell.reason, cell.facts, ...cell.probes].some((number) => matches[number]);
}

function start() {
  let view = firstView();
  const names = axes.map((axis, i) => [i, axis.name]);
  const sides = axes.length > 1 ? ["Rows", "Columns"].map((label, i) => addChoice(label.toLowerCase(), label, names, view[i])) : [];
  const filters = axes.map((axis, i) => addChoice(`axis-${i}`, axis.name, [[-1, "all"], ...axis.values.entries()], -1));
  const search = make("input", { type: "search", id: "search", placeholder: "error, note or probe" });
  byId("choices").append(make("div", {}, make("label", { for: "search" }, "Search"), search));
  const texts = data.pool.map((item) => [item].flat(3).join(" ").toLowerCase());

  function draw() {
    if (sides.length) {
      const chosen = sides.map((select) => Number(select.value));
      view = chosen[0] === chosen[1] ? [view[1], view[0]] : chosen;
      sides.forEach((select, i) => (select.value = view[i]));
    }
    const states = new Set([...byId("states").querySelectorAll(":checked")].map((box) => box.value));
    const only = filters.map((select) => Number(select.value));
    const wanted = search.value.trim().toLowerCase();
    const matches = texts.map((text) => text.includes(wanted));
    const cells = data.cells.filter(
      (cell) => states.has(cell.state) && only.every((x, i) => x < 0 || x === cell.at[i]) && mentions(cell, matches),
    );
    drawGrids(cells, ...view);
    const [shown, total] = [cells, data.cells].map((list) => list.length.toLocaleString("en"));
    const blank = byId("grids").querySelector(".empty") ? " A blank place is filtered out, or was not tested." : "";
    byId("shown").textContent = cells.length
      ? `Showing ${shown} of ${total} cells. Click a cell, or use the arrow keys and Enter, for its cause, probes and versions. ` +
        `A letter names the cause below; the small word is the level reached.${blank}`
      : "No cell matches these filters.";
  }

  byId("controls").hidden = false;
  byId("controls").addEventListener("input", draw);
  byId("controls").addEventListener("submit", (event) => event.preventDefault());
  listenToGrids();
  draw();
}

if (data.cells.length) start();
