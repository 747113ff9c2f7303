"use strict";
// The page's data, and helpers that the other scripts share.
// Text reaches the page as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const axes = data.axes;
const pooled = (number) => data.pool[number];

// Cells share most of what is known about them, so that part is stored once, in the pool.
const cells = data.cells.map((cell) => ({ ...pooled(cell.result), ...cell }));

/** Create an element. Children that are empty, false or undefined are left out. */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

function makeButton(label, action, attributes = {}) {
  const button = make("button", { type: "button", ...attributes }, label);
  button.addEventListener("click", action);
  return button;
}

function fold(summary, ...content) {
  return make("details", {}, make("summary", {}, summary), ...content);
}

function swatch(look) {
  return make("span", { class: `swatch ${look}`, "aria-hidden": true }, data.looks[look].sign);
}

/** A definition of each special word that the elements' text uses. */
function definitionsFor(...elements) {
  const text = elements.map((element) => element.textContent.toLowerCase()).join(" ");
  const lines = [];
  for (const [term, meaning] of Object.entries(data.terms)) {
    if (text.includes(term)) {
      lines.push(make("p", { class: "definition" }, make("dfn", {}, term), `: ${meaning}.`));
    }
  }
  return lines;
}

function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** The cell's value on each axis, as [name, value] pairs. */
function coordinates(cell) {
  return cell.at.map((position, axis) => [axes[axis].name, axes[axis].values[position]]);
}

function describe(pairs) {
  return pairs.map((pair) => pair.join(" ")).join(", ");
}

function requirementsOf(cell) {
  return cell.requirements.map(pooled).join("\n");
}

function copyButton(text, name) {
  return make("button", { type: "button", "data-copy": text, "aria-label": name }, "Copy");
}

/** Copy a button's data-copy, and say on the button whether that worked. */
async function copyFrom(button) {
  let copied = true;
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
  } catch {
    copied = copyByCommand(button.dataset.copy);
  }
  button.dataset.label ??= button.textContent;
  button.textContent = copied ? "Copied" : "Not copied";
  setTimeout(() => (button.textContent = button.dataset.label), 2000);
}

/** Copy without the Clipboard API, which a page that is served over plain HTTP does not have. */
function copyByCommand(text) {
  const supply = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  return copied;
}
