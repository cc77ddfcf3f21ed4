// Classes of colour for maps, and their legend.
const COLOURS = ["#f6fbc4", "#cdebb4", "#86d0bb", "#41b6c4", "#1d91c0", "#225ea8", "#15266b"];  // after YlGnBu
const INK = "#17212f";

const classOf = (breaks, value) => breaks.findLastIndex((start) => value >= start);
const quantile = (sorted, share) => sorted[Math.floor(share * (sorted.length - 1))];

// Fewer classes than colours still run from light to dark.
function colourOf(breaks, i) {
  return COLOURS[breaks.length < 2 ? 3 : Math.round(i * (COLOURS.length - 1) / (breaks.length - 1))];
}

// Where each class starts: round numbers that rise by about the same factor, up to `top`.
function breaksUpTo(top, least) {
  const spread = top / least, power = Math.floor(Math.log10(top)), all = [];
  const steps = spread > 3e5 ? [1] : spread > 1000 ? [1, 3] : spread > 15 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  for (let p = power - COLOURS.length; p <= power; p++) all.push(...steps.map((step) => Number(`${step}e${p}`)));
  return [-Infinity, ...all.filter((value) => value >= least && value <= top).slice(1 - COLOURS.length)];
}

// Classes of about equal size, for figures that may be negative or close together.
function quantileBreaks(sorted) {
  if (!sorted.length) return [-Infinity];
  const starts = indices(COLOURS.length - 1).map((i) => quantile(sorted, (i + 1) / COLOURS.length));
  const rounded = [2, 3, 4].map((digits) => [...new Set(starts.map((start) => Number(start.toPrecision(digits))))]);
  const enough = rounded.find((each) => each.length >= rounded.at(-1).length - 1);
  return [-Infinity, ...enough.filter((start) => start > sorted[0])];
}

function drawRamp(legend, breaks, title) {
  element(legend, "span", { textContent: capital(title), className: "title" });
  const bar = element(legend, "span", { className: "ramp" });
  breaks.forEach((start, i) => {
    element(element(bar, "span", { style: `border-color: ${colourOf(breaks, i)}` }), "span", { textContent: i ? short(start) : "" });
  });
}
