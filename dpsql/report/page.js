// Draws each figure, with a selector for each of its keys.
const DRAW = { plotly: drawPlotly, chart: drawChart, zones: drawZones, density: drawDensity, flows: drawFlows };

function start(id, figure) {
  const part = (name) => [name, document.querySelector(`#${id} .${name}`)];
  const parts = Object.fromEntries(["controls", "plot", "legend", "tip"].map(part));
  const hasTotal = "" in (figure.views ?? {});
  const selects = (figure.keys ?? []).map(({ name, labels, largest }) => {
    const select = element(element(parts.controls, "label", { textContent: name }), "select");
    if (hasTotal) select.add(new Option("All", ""));
    labels.forEach((label, i) => select.add(new Option(label, i)));
    select.value = hasTotal ? "" : largest;
    // A release has margins for the total and for each full combination, but for nothing between.
    select.onchange = () => {
      const all = select.value === "";
      selects.forEach((other, i) => { other.value = all ? "" : other.value || figure.keys[i].largest; });
      draw();
    };
    return select;
  });
  function draw() {
    const chosen = selects.map((select) => select.value).filter(Boolean).join();
    parts.legend.replaceChildren();
    DRAW[figure.type](parts, figure, figure.views?.[chosen] ?? [], chosen);
  }
  draw();
}

for (const [id, figure] of Object.entries(drawn.figures)) start(id, figure);

// Plotly follows the window a moment late, and paper does not wait.
function resize(size) {
  for (const each of document.querySelectorAll(".js-plotly-plot")) {
    Plotly.relayout(each, size(each));
    if (each.whole) Plotly.relayout(each, each.whole());
  }
}
addEventListener("beforeprint", () => resize((each) => ({ width: 678, height: each.closest(".large") ? 558 : each.clientHeight })));
addEventListener("afterprint", () => resize(() => ({ width: null, height: null, autosize: true })));
