// The controls. Each one changes the address, and the page is then drawn from the address.

let drawnFilters = null;
let typing = false; // whether the last step in the history was made by typing in the search box

/** Apply changes to the view as a new step in the history, or in place of the last one. */
function changeView(changes, { replace = false } = {}) {
  const hash = writeView({ ...readView(), ...changes });
  const address = new URL(location);
  address.hash = hash;
  if (address.href !== location.href) {
    if (replace) history.replaceState(null, "", address);
    else history.pushState(null, "", address);
  }
  typing = false;
  draw();
}

function openCell(cell) {
  changeView({ cell });
}

function draw() {
  const view = readView();
  setControls(view);
  const filters = writeView({ ...view, cell: null });
  if (filters !== drawnFilters) {
    drawnFilters = filters;
    const shown = visibleCells(view);
    drawGrids(shown, view);
    drawBestMatch(shown, view);
    if (byId("works")) drawWorks(shown);
    byId("shown").textContent = describeShown(shown);
  }
  byId("missing").hidden = !view.missing.length;
  byId("missing").textContent = `The link names what these results do not have: ${view.missing.join("; ")}.`;
  drawDetail(view.cell);
}

function describeShown(shown) {
  if (!shown.length) return "No cell matches these filters.";
  let text = `Showing ${shown.length.toLocaleString("en")} of ${count(cells.length, "cell")}.`;
  if (byId("grids").querySelector(".empty")) text += " A blank place is filtered out, or has no result.";
  return text;
}

function setControls(view) {
  for (const side of ["rows", "columns"]) {
    if (byId(side)) byId(side).value = view[side];
  }
  for (const axis of axes.keys()) byId(`axis-${axis}`).value = view.only[axis];
  for (const box of lookBoxes()) box.checked = !view.hidden.includes(box.value);
  if (byId("supported")) byId("supported").checked = view.supported;
  if (byId("search").value !== view.search) byId("search").value = view.search;
  byId("reset").hidden = !isFiltered(view);
}

function lookBoxes() {
  return [...byId("looks").querySelectorAll("input")];
}

/** Put an axis on one side of the grid. If it is on the other side, the two swap. */
function chooseSide(side, otherSide) {
  const view = readView();
  const axis = Number(byId(side).value);
  const changes = { [side]: axis };
  if (axis === view[otherSide]) changes[otherSide] = view[side];
  changeView(changes);
}

function listenToControls() {
  byId("rows")?.addEventListener("change", () => chooseSide("rows", "columns"));
  byId("columns")?.addEventListener("change", () => chooseSide("columns", "rows"));
  for (const axis of axes.keys()) {
    byId(`axis-${axis}`).addEventListener("change", (event) => {
      const only = readView().only;
      only[axis] = Number(event.target.value);
      changeView({ only });
    });
  }
  byId("looks").addEventListener("change", () => {
    const unchecked = lookBoxes().filter((box) => !box.checked);
    changeView({ hidden: unchecked.map((box) => box.value) });
  });
  byId("supported")?.addEventListener("change", (event) => changeView({ supported: event.target.checked }));
  byId("reset").addEventListener("click", () => {
    const { only, hidden, supported, search } = defaultView();
    changeView({ only, hidden, supported, search });
    tabStop.focus(); // the button has gone
  });
}

function listenToSearch() {
  const search = byId("search");
  search.addEventListener("input", () => {
    changeView({ search: search.value }, { replace: typing }); // Back undoes a search, not a letter
    typing = true;
  });
  search.addEventListener("blur", () => (typing = false));
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) event.preventDefault();
  });
}

function start() {
  document.addEventListener("click", ({ target }) => {
    if (target.matches("[data-copy]")) copyFrom(target);
    if (target.matches("[data-cell]")) openCell(cells[target.dataset.cell]);
  });
  listenToControls();
  listenToSearch();
  listenToGrids();
  listenToPanel();
  addEventListener("popstate", () => {
    typing = false;
    draw();
  });
  addEventListener("pageshow", draw); // after the browser has put old values back into the form
  document.documentElement.classList.add("scripted");
  draw();
}

if (cells.length) start();
