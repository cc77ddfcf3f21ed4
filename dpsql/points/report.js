// The page of a point release: a map of density, under boxes that have counts.
const SPECK = 6;  // A patch under this many pixels across is hard to see.

// One of the maps, with its boxes row by row from the south-west.
function layerOf(index) {
  const layer = drawn.figures.density.views[index], map = drawn.maps[index];
  const { edges, counts, areas, density } = layer, [dx, dy] = map.size.map((length) => length / density.length);
  const side = edges.length - 1;
  const boxes = counts.map((count, place) => {
    const row = Math.floor(place / side), column = place % side;
    const box = [edges[column] * dx, -edges[row + 1] * dy, edges[column + 1] * dx, -edges[row] * dy];
    const area = Number((areas[row] * (edges[column + 1] - edges[column])).toPrecision(2));
    return { place, row, column, count, box, area, label: positionOf(map, ...middleOf(box), map.size[1] / side) };
  });
  const boxAt = (x, y) => {
    const column = classOf(edges, x / dx), row = classOf(edges, -y / dy);
    return Math.min(column, row) < 0 || Math.max(column, row) >= side ? null : boxes[row * side + column];
  };
  return { ...layer, index, map, dx, dy, boxes, boxAt, breaks: breaksUpTo(...layer.range) };
}

const outlineOf = ({ box: [left, top, right, bottom] }) => `M${left} ${top}H${right}V${bottom}H${left}Z`;

function describeBox({ label, area, count }) {
  return [`The box of ${number(area)} ${drawn.areaUnit} at ${label}`, `About ${counted(count, drawn.unit)}`, "No margin is known"];
}

class DensityMap {
  constructor(parts) {
    Object.assign(this, { parts, viewport: new Viewport(parts, this) });
  }

  draw(layer, chosen) {
    const { layers } = this.viewport, { map, breaks } = layer;
    if (layer !== this.layer) {
      this.layer = layer;
      layers.replaceChildren();
      const [x, y] = wholeOf(map), frame = { x, y, width: map.size[0], height: map.size[1] };
      shape(layers, "rect", { ...frame, class: "ground" });
      shape(layers, "image", { ...frame, href: this.painted(), preserveAspectRatio: "none" });
      drawOutline(layers, map);
      this.dots = shape(layers, "g", { class: "dots" });
      drawDots(this.dots, this.specks());
      this.chosen = ["halo", "chosen"].map((name) => shape(layers, "path", { class: name }));
      this.parts.legend.replaceChildren();
      drawRamp(this.parts.legend, breaks, `${drawn.unit} per ${drawn.areaUnit.replace(/s$/, "")}`);
    }
    for (const line of this.chosen) line.setAttribute("d", chosen ? outlineOf(chosen) : "");
    this.viewport.frame(wholeOf(map));
  }

  colourOf(density) {
    const { breaks } = this.layer;
    return density > 0 && !(density < breaks[1] / 10) ? colourOf(breaks, classOf(breaks, density)) : null;
  }

  painted() {
    const { density } = this.layer, side = density.length;
    const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
    const context = canvas.getContext("2d"), image = context.createImageData(side, side);
    const bytes = new Map(COLOURS.map((colour) => [colour, [...colour.match(/\w\w/g).map((pair) => parseInt(pair, 16)), 255]]));
    density.forEach((row, up) => row.forEach((value, across) => {
      const colour = this.colourOf(value);
      if (colour) image.data.set(bytes.get(colour), 4 * ((side - 1 - up) * side + across));
    }));
    context.putImageData(image, 0, 0);
    return canvas.toDataURL();
  }

  // Where few pixels hold most of the count, as at stations, each busy box gets a dot on its peak.
  specks() {
    const { density, boxes, edges, dx, dy } = this.layer, pixels = density.flat().filter((value) => value > 0);
    if (holdingMost(pixels, (value) => value, 0.8).length > density.length ** 2 / 200) return [];
    return holdingMost(boxes, (box) => Math.max(box.count, 0), 0.9).slice(0, 300).map(({ row, column }) => {
      let peak = { value: -1 };
      for (let up = edges[row]; up < edges[row + 1]; up++) {
        for (let across = edges[column]; across < edges[column + 1]; across++) {
          if (density[up][across] > peak.value) peak = { value: density[up][across], point: [(across + 0.5) * dx, -(up + 0.5) * dy] };
        }
      }
      return { point: peak.point, colour: this.colourOf(peak.value) ?? COLOURS[0] };
    });
  }

  rescale() {
    drawRuler(this.viewport, this.layer.map);
    this.dots.style.display = Math.max(this.layer.dx, this.layer.dy) / this.viewport.perPixel < SPECK ? "" : "none";
  }

  find(x, y) {
    const box = this.layer.boxAt(x, y);
    return box && { path: outlineOf(box), lines: describeBox(box), choose: () => address.choose({ box: box.place }) };
  }
}

function boxContents({ boxes, map }, chosen, choose) {
  const corners = ({ box }) => [...coordinatesOf(map, box[0], box[3]), ...coordinatesOf(map, box[2], box[1])];
  return {
    name: "boxes",
    rows: boxes.toSorted((a, b) => b.count - a.count),
    columns: [
      { name: "Centre of the box", text: (box) => box.label, order: (box) => box.place, choose },
      { name: `Area in ${drawn.areaUnit}`, isFigure: true, text: (box) => number(box.area) },
      { name: capital(drawn.unit), isFigure: true, text: (box) => number(box.count), order: (box) => box.count },
    ],
    classOf: (box) => box === chosen ? "current" : "",
    csv: () => [
      ["xmin", "ymin", "xmax", "ymax", "area", "count"],
      ...boxes.map((box) => [...corners(box).map((each) => Number(each.toPrecision(12))), box.area, box.count]),
    ],
  };
}

function start() {
  const { labels } = drawn.figures.density, parts = partsOf("density"), picture = new DensityMap(parts);
  const controls = document.getElementById("controls");
  const listing = new Listing(parts.listing), layers = [];
  const layerAt = (index) => layers[index] ??= layerOf(index);
  const goTo = (layer, box) => {
    address.choose({ map: layer.index, box: box.place });
    picture.viewport.reveal(box.box, 9);
  };
  // Every map that holds the point offers its box, the smallest first.
  const find = (text) => indices(labels.length).flatMap((index) => {
    const point = typedPoint(drawn.maps[index], text), box = point && layerAt(index).boxAt(...point);
    return box ? [{ area: box.area, label: describeBox(box)[0], choose: () => goTo(layerAt(index), box) }] : [];
  }).sort((a, b) => a.area - b.area);
  const hint = drawn.maps[0].lonlat ? "Latitude, longitude" : "x, y";
  const search = new SearchBox(controls, "Find a place", hint, find, () => address.choose({ box: null }));
  const changeMap = (map) => address.choose({ map, box: null, [picture.viewport.stateName]: null });
  const select = labels.length > 1 && selector(controls, "Map", labels.entries(), changeMap);
  address.follow(() => {
    const layer = layerAt(Math.max(labels.findIndex((_, i) => String(i) === address.get("map")), 0));
    const chosen = layer.boxes.find(({ place }) => String(place) === address.get("box"));
    if (select) select.value = layer.index;
    parts.scope.textContent = select ? labels[layer.index] : "";
    search.show(chosen?.label ?? "");
    showAnswer(chosen ? describeBox(chosen) : []);
    picture.draw(layer, chosen);
    listing.show(boxContents(layer, chosen, (box) => goTo(layer, box)));
  });
}
