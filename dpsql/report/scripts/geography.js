// Shapes and positions on a map that maps.py framed. As in SVG, y runs downwards: north is negative.
// A box is [left, top, right, bottom].

function decoded(steps) {
  const points = [];
  for (let i = 0, x = 0, y = 0; i < steps.length; i += 2) points.push([x += steps[i], y -= steps[i + 1]]);
  return points;
}

const pathOf = (lines, end = "") => lines.map((line) => `M${line.join("L")}${end}`).join("");
const wholeOf = (map) => [0, -map.size[1], map.size[0], 0];
const longerSide = (box) => Math.max(box[2] - box[0], box[3] - box[1]);
const middleOf = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
const padded = (box, share) => box.map((edge, i) => edge + (i < 2 ? -share : share) * longerSide(box));

function boxAround(points) {
  return [leastOf, mostOf].flatMap((end) => [0, 1].map((i) => end(points.map((point) => point[i]))));
}

function isInside(rings, x, y) {
  let inside = false;
  for (const ring of rings) {
    ring.forEach((a, i) => {
      const b = ring.at(i - 1);
      if ((a[1] > y) !== (b[1] > y) && x < a[0] + (b[0] - a[0]) * (y - a[1]) / (b[1] - a[1])) inside = !inside;
    });
  }
  return inside;
}

// The release's own coordinates of a point of the map.
function coordinatesOf({ view: [west, south, east, north], size }, x, y) {
  return [west + (east - west) * x / size[0], south - (north - south) * y / size[1]];
}

// Name a point, to about a tenth of `extent`, which is in the map's units.
function positionOf(map, x, y, extent) {
  const digits = clamp(Math.ceil(1 - Math.log10(extent * (map.view[3] - map.view[1]) / map.size[1])), 0, 12);
  const [across, up] = coordinatesOf(map, x, y);
  if (!map.lonlat) return `x ${across.toFixed(digits)}, y ${up.toFixed(digits)}`;
  const degrees = (value, sides) => `${Math.abs(value).toFixed(digits)}°${sides[Number(value < 0)]}`;
  return `${degrees(up, "NS")} ${degrees((across + 540) % 360 - 180, "EW")}`;
}

// Read "40.75, -73.98" or "40.75°N 73.98°W", with latitude first, or "x, y" on a plane.
function typedPoint({ view: [west, south, east, north], size, lonlat }, text) {
  const found = text.replaceAll("−", "-").match(/^\s*x?\s*(-?[\d.]+)°?\s*([NS]?)[\s,;]+y?\s*(-?[\d.]+)°?\s*([EW]?)\s*$/i);
  if (!found) return null;
  const [first, second] = [1, 3].map((i) => Number(found[i]) * (/[SW]/i.test(found[i + 1]) ? -1 : 1));
  const [across, up] = lonlat ? [((second - west) % 360 + 360) % 360, first] : [first - west, second];
  return [across / (east - west) * size[0], (south - up) / (north - south) * size[1]];
}

// The largest items that together hold this share of the sum of their `weight`.
function holdingMost(items, weight, share) {
  let missing = share * sumOf(items.map(weight));
  return items.toSorted((a, b) => weight(b) - weight(a)).filter((item) => {
    const isNeeded = missing > 0;
    missing -= weight(item);
    return isNeeded;
  });
}

// Each dot has a `point` and a `colour`. It keeps its size at any zoom, and the first lies on top.
function drawDots(layer, dots) {
  for (const { point, colour } of dots.toReversed()) {
    const d = `M${point}h1`;
    shape(layer, "path", { d, class: "dot", stroke: INK, "stroke-width": 11 });
    shape(layer, "path", { d, class: "dot", stroke: colour, "stroke-width": 9 });
  }
}

function drawOutline(layer, map) {
  const width = map.outline.length > 300 ? 0.3 : 0.9;
  shape(layer, "path", { d: pathOf(map.outline.map(decoded)), class: "outline", "stroke-width": width });
}

// A degree of longitude shrinks towards the poles, so no one scale holds on a map of continents.
function drawRuler(viewport, map) {
  const { ruler, perPixel } = viewport;
  const latitude = (y) => coordinatesOf(map, 0, y)[1], narrowing = (y) => Math.cos(latitude(y) * Math.PI / 180);
  const [, top, , bottom] = viewport.visibleBox(), [, north, , south] = wholeOf(map);
  ruler.hidden = !map.km || latitude(Math.max(top, north)) - latitude(Math.min(bottom, south)) > 30;
  if (ruler.hidden) return;
  const kmPerPixel = perPixel * map.km * Math.max(narrowing(viewport.y), 0.01) / narrowing(north / 2);
  const km = breaksUpTo(110 * kmPerPixel, kmPerPixel).at(-1);
  ruler.style.width = `${km / kmPerPixel}px`;
  ruler.textContent = km < 1 ? `${number(km * 1000)} m` : `${number(km)} km`;
}
