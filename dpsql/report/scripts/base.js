// What every script needs: the page's data, its elements, and numbers as text.
const drawn = JSON.parse(document.getElementById("drawn").textContent);

const IN_FULL = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const SCIENTIFIC = new Intl.NumberFormat("en", { notation: "scientific" });

const number = (value) => IN_FULL.format(value + 0);
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const indices = (length) => [...Array(length).keys()];
const sumOf = (values) => values.reduce((sum, value) => sum + value, 0);
const leastOf = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const mostOf = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

function short(value) {
  const size = Math.abs(value);
  return (size && (size < 1e-4 || size >= 1e15) ? SCIENTIFIC : COMPACT).format(value + 0);
}

// The unit is a plural, such as "records".
function counted(value, unit) {
  const singular = unit === "people" ? "person" : unit.replace(/s\b/, "");
  return `${number(value)} ${value === 1 ? singular : unit}`;
}

// Users' text only ever enters the page as a property or a text node, and never as markup.
function element(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function button(parent, textContent, onclick, className = "") {
  return element(parent, "button", { type: "button", textContent, onclick, className });
}

function shape(parent, tag, attributes = {}) {
  const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  return withAttributes(made, attributes);
}

function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
  return target;
}

// A list of [value, label] to choose from. The browser must not restore a choice of its own.
function selector(parent, label, options, onchoice) {
  const field = element(parent, "div", { className: "field" }), id = `field${parent.children.length}`;
  element(field, "label", { textContent: label, htmlFor: id });
  const select = element(field, "select", { id, onchange: () => onchoice(select.value) });
  select.setAttribute("autocomplete", "off");
  for (const [value, text] of options) select.add(new Option(text, value));
  return select;
}

// The elements that the macro `figure` in parts.html makes.
function partsOf(id) {
  const figure = document.getElementById(id);
  const names = ["scope", "notice", "stage", "plot", "tip", "legend", "listing"];
  return { id, figure, ...Object.fromEntries(names.map((name) => [name, figure.querySelector(`.${name}`)])) };
}

function legendKey(legend, text, className = "") {
  const item = element(legend, "span"), swatch = element(item, "i", { className });
  item.append(text);
  return swatch;
}

// The box above the pictures gives the chosen figure: what it is of, the figure, and its margin.
function showAnswer(lines) {
  const box = document.getElementById("answer");
  box.replaceChildren();
  lines.forEach((textContent, i) => element(box, i === 1 ? "b" : "span", { textContent }).after(" "));
}

// Show these lines beside a point of the plot, or hide the tip if there are none.
function showTip({ tip, stage }, lines, x, y) {
  const text = lines?.join("\n") ?? "";
  if (tip.textContent !== text) tip.textContent = text;  // A screen reader repeats every change.
  if (!text) return;
  const above = y - tip.offsetHeight - 16;
  tip.style.left = `${clamp(x - tip.offsetWidth / 2, 0, stage.clientWidth - tip.offsetWidth)}px`;
  tip.style.top = `${above < 0 ? y + 20 : above}px`;
}

// Pictures are drawn to the size of their box. Paper does not wait for an observer, so the page
// takes its printed layout, and is drawn in it, before the browser prints.
const resizers = [];

function onResize(box, redraw) {
  let width = box.clientWidth;
  const check = () => {
    if (width === box.clientWidth) return;
    width = box.clientWidth;
    redraw();
  };
  resizers.push(check);
  new ResizeObserver(() => requestAnimationFrame(check)).observe(box);
}

for (const event of ["beforeprint", "afterprint"]) {
  addEventListener(event, () => {
    document.documentElement.classList.toggle("paper", event === "beforeprint");
    for (const check of resizers) check();
  });
}
