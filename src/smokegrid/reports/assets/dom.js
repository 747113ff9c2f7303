"use strict";
// What the other scripts share. Text reaches the page as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const axes = data.axes.map(([name, values]) => ({ name, values }));
const pooled = (number) => data.pool[number];

function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

function placeOf(cell) {
  return cell.at.map((position, i) => [axes[i].name, axes[i].values[position]]);
}

function nameOf(pairs) {
  return pairs.map((pair) => pair.join(" ")).join(", ");
}
