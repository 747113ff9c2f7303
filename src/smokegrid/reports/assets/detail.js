// One cell's cause, probes and versions, in a dialog.

function showDetail(cell) {
  const dialog = byId("detail");
  const state = cell.state;
  const close = make("button", { type: "button", class: "close" }, "Close");
  close.onclick = () => dialog.close();
  const swatch = make("span", { class: `swatch ${state}`, "aria-hidden": true }, data.glyphs[state]);
  const body = make(
    "div",
    { class: "sheet" },
    make("div", { class: "top" }, make("h2", { id: "detail-title" }, swatch, pooled(cell.mark)), close),
    make("p", { class: "place" }, nameOf([...placeOf(cell), ...data.fixed])),
    make("p", { class: "quiet" }, data.meanings[state]),
    pooled(cell.reason) && make("pre", { class: "reason" }, pooled(cell.reason)),
    pairList(pooled(cell.facts)),
    pooled(cell.detail) && fold("The installer's words", make("pre", {}, pooled(cell.detail))),
    ...probeList(cell.probes.map(pooled)),
    ...versionList(cell.versions.map(pooled)),
  );
  dialog.replaceChildren(body);
  dialog.onclick = (event) => {
    if (event.target === dialog) dialog.close();
  };
  dialog.showModal();
}

function pairList(pairs) {
  const items = pairs.flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]);
  return items.length > 0 && make("dl", {}, ...items);
}

function fold(summary, ...content) {
  return make("details", {}, make("summary", {}, summary), ...content);
}

function probeList(probes) {
  const states = { "not tested": "untested", "not known": "undecided" };
  const items = probes.map(([name, outcome, traits, cause, evidence, recorded]) =>
    make(
      "li",
      {},
      make("span", { class: `outcome ${states[outcome] ?? outcome}` }, outcome),
      make(
        "div",
        {},
        make("code", {}, name),
        make("span", { class: "quiet" }, ` ${traits}`),
        cause && make("p", {}, cause),
        pairList(recorded),
        evidence.trim() !== cause && fold("Evidence", make("pre", {}, evidence)),
      ),
    ),
  );
  return items.length ? [make("h3", {}, "Probes"), make("ul", { class: "probes" }, ...items)] : [];
}

function versionList(versions) {
  const items = versions.map(([name, version, borrowed]) =>
    make("li", {}, `${name} `, make("b", {}, version), borrowed && " (borrowed)"),
  );
  const list = make("ul", { class: "versions" }, ...items);
  if (items.length <= 12) return items.length ? [make("h3", {}, "Versions"), list] : [];
  const search = make("input", { type: "search", "aria-label": "Find a package", placeholder: "Find a package" });
  search.oninput = () => {
    const wanted = search.value.trim().toLowerCase().replaceAll("_", "-");
    for (const item of items) item.hidden = !item.textContent.includes(wanted);
  };
  return [make("h3", {}, `Versions (${items.length})`), search, list];
}
