// The panel for one cell: its cause and fix, hosts, probes and versions.

const FEW_VERSIONS = 12; // a longer list gets a search box
const FEW_DIFFERENCES = 3; // a longer list is folded

const dialog = byId("detail");
let cellInPanel = null;

/** Show a cell in the panel, from the top, or close the panel if there is no cell. */
function drawDetail(cell) {
  if (cell === cellInPanel) return;
  const previous = cellInPanel;
  cellInPanel = cell;
  if (!cell) {
    closePanel(previous);
    return;
  }
  const close = makeButton("Close", () => openCell(null));
  const title = make("h2", { id: "detail-title" }, swatch(cell.look), cell.status);
  const overview = make(
    "div",
    {},
    make("p", { class: "place" }, describe([...coordinates(cell), ...data.fixed]), " ", tags(cell)),
    make("p", {}, cell.summary),
    cell.reason && make("pre", { class: "reason" }, cell.reason),
    cell.blame && make("p", {}, cell.blame),
    remarkList(cell),
    cell.detail && fold("The installer's output", make("pre", {}, cell.detail)),
    cell.requirements.length > 0 && pinsBlock(cell),
  );
  const sheet = make(
    "div",
    { class: "sheet" },
    make("div", { class: "top" }, title, close),
    overview,
    definitionsFor(title, overview),
    fixPart(cell),
    hostsPart(cell.hosts.map(pooled)),
    probesPart(cell.probes.map(pooled)),
    versionsPart(cell.versions.map(pooled)),
  );
  dialog.replaceChildren(sheet);
  if (!dialog.open) dialog.showModal();
  close.focus();
  dialog.scrollTop = 0;
}

function closePanel(cell) {
  dialog.close();
  // A link can open the panel with nothing focused. The cell is then the place to go on from.
  const button = buttonOfCell.get(cell);
  const focused = document.activeElement;
  if (button && (focused === document.body || dialog.contains(focused))) {
    setTabStop(button);
    button.focus();
  }
}

/** A part of the panel, with a definition of each special word that it uses. */
function part(title, ...content) {
  const section = make("section", {}, make("h3", {}, title), ...content);
  section.firstChild.after(...definitionsFor(section));
  return section;
}

function pairList(pairs) {
  const items = pairs.flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]);
  return items.length > 0 && make("dl", {}, items);
}

function fixPart(cell) {
  if (!cell.needs_fix) return null;
  const title = data.kind === "drift" ? "Nearest release with no break found" : "Nearest passing pins";
  if (cell.nearest === undefined) return part(title, make("p", {}, "None in these results."));
  const nearest = cells[cell.nearest];
  const place = make("p", { class: "place" }, describe(coordinates(nearest)));
  const changes = differenceList(cell.changes.map(pooled), "change");
  const section = part(title, !nearest.requirements.length && place, changes, offer(nearest));
  section.className = "fix";
  section.append(...section.querySelectorAll(".definition")); // the pins come first
  return section;
}

/** A list of version differences. All but the first few of a long one are folded. */
function differenceList(lines, noun) {
  const list = (texts) => make("ul", { class: "differences" }, texts.map((text) => make("li", {}, text)));
  if (lines.length <= FEW_DIFFERENCES + 1) return lines.length > 0 && list(lines);
  const rest = lines.slice(FEW_DIFFERENCES);
  return [list(lines.slice(0, FEW_DIFFERENCES)), fold(count(rest.length, `more ${noun}`), list(rest))];
}

function hostsPart(hosts) {
  const items = hosts.map((host) =>
    make(
      "li",
      {},
      make("span", { class: `outcome ${host.look}` }, host.verdict),
      make(
        "div",
        {},
        host.name,
        host.remark && make("p", {}, host.remark),
        differenceList(host.differences, "version difference"),
      ),
    ),
  );
  return items.length > 0 && part("Hosts", make("ul", { class: "rows hosts" }, items));
}

function probesPart(probes) {
  const checks = probes.filter((probe) => !probe.fact);
  const facts = probes.filter((probe) => probe.fact);
  const list = (members) => make("ul", { class: "rows probes" }, members.map(probeItem));
  const aboutFacts = make("p", { class: "definition" }, "These record how things are. Neither answer is a failure.");
  return [
    checks.length > 0 && part("Probes", list(checks)),
    facts.length > 0 && part("Facts", aboutFacts, list(facts)),
  ];
}

function probeItem(probe) {
  const name = probe.title !== probe.name && [make("code", {}, probe.name), " · "];
  const hasMore = probe.evidence && probe.evidence.trim() !== probe.cause;
  const text = make(
    "div",
    {},
    probe.title,
    make("p", { class: "quiet" }, name, probe.traits.join(" · ")),
    probe.cause && make("p", {}, probe.cause),
    pairList(probe.recorded),
    hasMore && fold("Evidence", make("pre", {}, probe.evidence)),
  );
  return make("li", {}, make("span", { class: `outcome ${probe.look}` }, probe.outcome), text);
}

function versionsPart(versions) {
  if (!versions.length) return null;
  const items = versions.map(([name, version, borrowed]) =>
    make("li", {}, `${name} `, make("b", {}, version), borrowed && " (borrowed)"),
  );
  const list = make("ul", { class: "versions" }, items);
  if (items.length <= FEW_VERSIONS) return part("Versions", list);

  const search = make("input", { type: "search", "aria-label": "Find a package", placeholder: "Find a package" });
  search.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase().replaceAll("_", "-");
    for (const item of items) item.hidden = !item.textContent.includes(wanted);
  });
  return part(`Versions (${items.length})`, search, list);
}

function listenToPanel() {
  // Escape closes the dialog by itself, and the address has to follow.
  dialog.addEventListener("cancel", () => openCell(null));
  dialog.addEventListener("close", () => {
    if (cellInPanel && !dialog.open) openCell(null);
  });

  // A drag that selects text also ends in a click, so both of its ends must be outside the panel.
  let outside = false;
  const isOutside = (event) => event.clientX < dialog.getBoundingClientRect().left;
  dialog.addEventListener("pointerdown", (event) => (outside = isOutside(event)));
  dialog.addEventListener("click", (event) => {
    if (outside && event.target === dialog && isOutside(event)) openCell(null);
  });
}
