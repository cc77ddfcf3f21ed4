// The map of the largest flows between zones.
const FLOW_WIDTHS = [0.9, 1.5, 2.4, 3.8, 5.5];

// An arc bends to its left, so that the two directions lie apart. A flow within a zone is a ring.
function arcOf(from, to, leastRadius) {
  const [ax, ay] = from.centre, [bx, by] = to.centre, radius = Math.max(longerSide(from.box) / 6, leastRadius);
  return indices(25).map((i) => {
    const t = i / 24, bend = 0.5 * t * (1 - t), turn = 2 * Math.PI * t;
    return from === to ? [ax + radius * Math.cos(turn), ay + radius * Math.sin(turn)]
      : [ax + t * (bx - ax) + bend * (by - ay), ay + t * (by - ay) - bend * (bx - ax)];
  }).map((point) => point.map(Math.round));
}

// The flows that start and end where the reader chose, largest first.
function lookUpFlows(state) {
  const found = lookUp(state, [ZONE, DESTINATION]), { place, choice } = state, end = choice[DESTINATION.index];
  const starts = place && new Set(zonesIn(place, choice[place.index]));
  const isChosen = ({ codes }) => (!starts || starts.has(codes[ZONE.index])) && (end === null || codes[DESTINATION.index] === end);
  const route = [place && `from ${labelOf(place, choice[place.index])}`, end !== null && labelOf(DESTINATION, end)];
  return { ...found, route: route.filter(Boolean).join(" "), rows: found.rows.filter(isChosen).sort((a, b) => b.count - a.count) };
}

class FlowMap {
  constructor(parts) {
    this.parts = parts;
    this.viewport = new Viewport(parts, this);
    shape(this.viewport.layers, "path", { class: "ground", d: pathOfZones(indices(ZONES.length)) });
    drawOutline(this.viewport.layers, drawn.map);
    this.lines = shape(this.viewport.layers, "g", { class: "flows" });
    this.home = padded(boxOfZones([...busyZones(ZONE, 0.99), ...busyZones(DESTINATION, 0.99)]), 0.05);
  }

  draw(state, found) {
    const { measure, marginal } = found, { legend } = this.parts;
    let doubtful = 0;
    const rows = found.rows.filter((row) => row.count > 0 && row.value !== null)
      .filter((row) => !row.isUnreliable || ++doubtful <= drawn.mostUnreliableFlows).slice(0, drawn.mostFlows);
    const breaks = [-Infinity, ...breaksFor(marginal, measure).slice(1).slice(1 - FLOW_WIDTHS.length)];
    this.found = found;
    const endsOf = (row) => [ZONE, DESTINATION].map((key) => ZONES[row.codes[key.index]]);
    this.flows = rows.map((row) => ({ row, arc: arcOf(...endsOf(row), longerSide(this.home) / 150) }));
    this.lines.replaceChildren();
    element(legend, "span", { textContent: capital(measure.label), className: "title" });
    breaks.forEach((start, i) => {
      const style = i + FLOW_WIDTHS.length - breaks.length, stroke = COLOURS[style + 2], width = FLOW_WIDTHS[style];
      for (const isUnreliable of [true, false]) {
        const arcs = this.flows.filter(({ row }) => classOf(breaks, row.value) === i && row.isUnreliable === isUnreliable);
        const dashes = isUnreliable ? `${width} ${width + 2}` : "none";
        shape(this.lines, "path", { d: pathOf(arcs.map(({ arc }) => arc)), stroke, "stroke-width": width, "stroke-dasharray": dashes });
      }
      const text = i ? `${short(start)} or more` : breaks.length > 1 ? `under ${short(breaks[1])}` : "any";
      legendKey(legend, text).style.cssText = `background: ${stroke}; height: ${width + 1}px; outline: 0`;
    });
    if (rows.some((row) => row.isUnreliable)) legendKey(legend, doubtsAbout(rows, measure), "dotted");
    this.viewport.frame(wholeOf(drawn.map), this.home);
  }

  rescale() {
    drawRuler(this.viewport, drawn.map);
  }

  find(x, y) {
    const distances = this.flows.map(({ arc }) => leastOf(arc.map((point) => Math.hypot(point[0] - x, point[1] - y))));
    const nearest = leastOf(distances);
    if (nearest > 14 * this.viewport.perPixel) return null;
    const { row, arc } = this.flows[distances.indexOf(nearest)], [from, to] = [ZONE, DESTINATION].map((key) => row.codes[key.index]);
    const route = from === to ? `Within ${labelOf(ZONE, from)}` : `From ${labelOf(ZONE, from)} ${labelOf(DESTINATION, to)}`;
    const lines = [route, capital(scopeOf(this.found)), ...describe(row, this.found.measure)];
    return { path: pathOf([arc]), lines: lines.filter(Boolean), choose: () => choose([ZONE, from], [DESTINATION, to]) };
  }
}
