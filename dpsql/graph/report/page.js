// The page of a graph release. plots.py gives each picture, and the table that goes with it.

function drawNetwork(parts, { x, y, links, sizes, kinds, colours, texts, opacity }) {
  const points = x.map((across, node) => [across, y[node]]);
  const viewport = new Viewport(parts, {
    find(across, down) {
      const distances = points.map((point) => Math.hypot(point[0] - across, point[1] - down)), nearest = leastOf(distances);
      if (nearest > 22 * viewport.perPixel) return null;
      const node = distances.indexOf(nearest), own = links.filter((link) => link.includes(node));
      return { path: pathOf(own.map((link) => link.map((end) => points[end]))), lines: texts[node] };
    },
  });
  const d = pathOf(links.map((link) => link.map((end) => points[end])));
  shape(viewport.layers, "path", { d, class: "links", "stroke-width": 0.5, "stroke-opacity": opacity });
  points.forEach((point, node) => {
    for (const [stroke, rim] of [["#fff", 1.4], [colours[kinds[node]], 0]]) {
      shape(viewport.layers, "path", { d: `M${point}h1`, class: "dot", stroke, "stroke-width": sizes[node] + rim });
    }
  });
  address.follow(() => viewport.frame(boxAround(points)));
}

// Ticks at 1, 3, 10 and so on, placed by their logarithms.
function logAxis(most, title) {
  const ticks = indices(20).map((i) => (i % 2 ? 3 : 1) * 10 ** Math.floor(i / 2)).filter((tick) => tick <= most);
  return { range: [-0.05, Math.log10(most) + 0.1], ticks: ticks.map((tick) => [Math.log10(tick), short(tick)]), title };
}

function plotCurves(chart, { curves, across, up }) {
  const [mostX, mostY] = ["x", "y"].map((axis) => mostOf([1, ...curves.flatMap((curve) => curve[axis])]));
  const { x, y } = chart.start(logAxis(mostX, across), logAxis(mostY, up));
  chart.finish(curves.flatMap((curve) => {
    const points = curve.x.map((degree, i) => [x(Math.log10(degree)), y(Math.log10(curve.y[i]))]);
    shape(chart.svg, "path", { d: `${pathOf([points])}h0`, class: "line", style: `stroke: ${curve.colour}; stroke-width: 2.5` });
    return points.map((point, i) => ({
      x: point[0], y: point[1], lines: [capital(curve.name), `${counted(curve.y[i], "nodes")} with ${number(curve.x[i])} or more`],
    }));
  }));
}

function plotBars(chart, { labels, counts, across, unit }) {
  const axis = { range: [-0.5, labels.length - 0.5], ticks: [...labels.entries()], title: across };
  const { x, y } = chart.start(axis, linearAxis(0, mostOf(counts), unit)), width = 0.8 * (x(1) - x(0));
  chart.finish(counts.map((count, i) => {
    shape(chart.svg, "rect", { x: x(i) - width / 2, y: y(count), width, height: y(0) - y(count), fill: COLOURS[5] });
    return { x: x(i), y: y(count), lines: [`${capital(across)}: ${labels[i]}`, counted(count, unit)] };
  }));
}

const heatBreaks = ({ counts }) => breaksUpTo(mostOf([2, ...counts.flat()]), 2);

function plotHeat(chart, figure) {
  const { labels, ticks, counts, across, up, unit } = figure, breaks = heatBreaks(figure), last = labels.length - 0.5;
  const named = [...ticks.entries()].filter(([i]) => i % Math.ceil(ticks.length / 12) === 0);
  const { x, y } = chart.start(
    { range: [-0.5, last], ticks: [...ticks.entries()], title: across },
    { range: [last, -0.5], ticks: named, title: up, isBare: true },
  );
  const [width, height] = [x(1) - x(0), y(1) - y(0)];
  chart.finish(counts.flatMap((row, down) => row.map((count, i) => {
    const square = { x: x(i - 0.5), y: y(down - 0.5), width, height, "shape-rendering": "crispEdges" };
    if (count) shape(chart.svg, "rect", { ...square, fill: colourOf(breaks, classOf(breaks, count)) });
    return { x: x(i), y: y(down), lines: [`${labels[down]} and ${labels[i]}`, counted(count, unit)] };
  })), labels.length);
}

function start() {
  for (const [id, figure] of Object.entries(drawn.figures)) {
    const parts = partsOf(id), plot = { curves: plotCurves, bars: plotBars, heat: plotHeat }[figure.type];
    for (const [colour, text] of figure.legend ?? []) legendKey(parts.legend, text).style.background = colour;
    if (figure.type === "heat") {
      parts.figure.classList.add("tall");
      drawRamp(parts.legend, heatBreaks(figure), figure.unit);
    }
    if (plot) {
      const chart = new Chart(parts, () => plot(chart, figure));
      plot(chart, figure);
    } else drawNetwork(parts, figure);
    const [headings, ...rows] = figure.table;
    new Listing(parts.listing).show(plainContents(id, headings, rows));
  }
}
