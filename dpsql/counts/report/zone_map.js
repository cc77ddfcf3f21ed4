// The map of zones, coloured by the chosen figure.
const NO_FIGURE = "#e4e7ec";
const SPECK = 10;  // A zone under this many pixels across is hard to see.
const HATCH_GAP = 8;  // Lines of hatching are this many pixels apart.
const TONES = [INK, "#fff"];  // Dark lines show on light colours, and light lines on dark ones.

const toneOn = (colour) => Number(COLOURS.indexOf(colour) > 3);

const ZONES = (drawn.map?.zones ?? []).map((steps, code) => {
  const rings = steps.map(decoded), [x, y] = drawn.map.centres[code];
  return { code, rings, path: pathOf(rings, "Z"), box: boxAround(rings.flat()), centre: [x, -y] };
});

const pathOfZones = (codes) => codes.map((code) => ZONES[code].path).join("");
const zonesIn = (key, code) => key.ofZones ? indices(ZONES.length).filter((zone) => key.ofZones[zone] === code) : [code];

function zoneAt(x, y) {
  return ZONES.findIndex(({ box, rings }) => x >= box[0] && y >= box[1] && x <= box[2] && y <= box[3] && isInside(rings, x, y));
}

// Without any shape, this is the whole map.
function boxOfZones(codes) {
  const corners = codes.filter((code) => ZONES[code].rings.length).flatMap((code) => [ZONES[code].box.slice(0, 2), ZONES[code].box.slice(2)]);
  return corners.length ? boxAround(corners) : wholeOf(drawn.map);
}

// The zones that hold most of the count. Reliable ones alone decide, since noise is everywhere.
function busyZones(key, share) {
  const all = lookUp({ measure: MEASURES.find(({ column }) => column === "count"), choice: KEYS.map(() => null) }, [key]).rows;
  const reliable = all.filter((row) => !row.isUnreliable);
  return holdingMost(reliable.length ? reliable : all, (row) => row.count ?? 0, share).map((row) => row.codes[key.index]);
}

// Lines that cover a box. They lie at multiples of the gap, so they move with the map.
function diagonals([left, top, right, bottom], gap) {
  const first = Math.floor((left + top) / gap), height = bottom - top;
  return indices(Math.ceil((right - left + height) / gap) + 2).map((i) => `M${(first + i) * gap - top} ${top}l${-height} ${height}`).join("");
}

class ZoneMap {
  constructor(parts) {
    this.parts = parts;
    this.viewport = new Viewport(parts, this);
    const { layers, svg } = this.viewport;
    this.fills = shape(layers, "g", { class: "fills" });
    // Hatching is clipped lines, since PDF viewers drop a pattern at a map's scale.
    this.hatchings = TONES.map((stroke, tone) => ({
      clip: shape(shape(svg, "clipPath", { id: `hatched${tone}` }), "path"),
      lines: shape(layers, "path", { stroke, "stroke-opacity": tone ? 0.9 : 0.35, "clip-path": `url(#hatched${tone})` }),
    }));
    this.borders = TONES.map((stroke) => shape(layers, "path", { class: "borders", stroke }));
    this.veil = shape(layers, "path", { class: "veil" });
    drawOutline(layers, drawn.map);
    this.dots = shape(layers, "g", { class: "dots" });
    this.chosen = ["halo", "chosen"].map((name) => shape(layers, "path", { class: name }));
    const sides = Float64Array.from(ZONES.filter((zone) => zone.rings.length), (zone) => longerSide(zone.box)).sort();
    this.typicalSide = quantile(sides, 0.5) ?? 1;
    // Data in one corner of the zones opens on that corner.
    const whole = wholeOf(drawn.map), home = padded(boxOfZones(busyZones(ZONE, 0.995)), 0.15);
    this.home = longerSide(home) < longerSide(whole) / 2 ? home : whole;
    this.busy = busyZones(ZONE, 0.95).filter((code) => ZONES[code].rings.length).slice(0, 300);
  }

  draw(state, found) {
    const { measure, rows, marginal } = found, { legend } = this.parts, breaks = breaksFor(marginal, measure);
    const codeOf = (row) => row.codes[ZONE.index], isNothing = (row) => measure.isCount && row.value === 0;
    Object.assign(this, { found, rows: new Map(rows.map((row) => [codeOf(row), row])) });
    this.colourOf = (row) => row?.value == null ? NO_FIGURE : isNothing(row) ? "#fff" : colourOf(breaks, classOf(breaks, row.value));
    this.fills.replaceChildren();
    const paint = (codes, fill) => shape(this.fills, "path", { d: pathOfZones(codes), fill });
    const used = [NO_FIGURE, "#fff", ...COLOURS].filter((colour) => {
      const codes = indices(ZONES.length).filter((code) => this.colourOf(this.rows.get(code)) === colour);
      return codes.length && paint(codes, colour);
    });
    const doubtful = rows.filter((row) => row.isUnreliable && !isNothing(row));
    const inTone = (codes, tone) => pathOfZones(codes.filter((code) => toneOn(this.colourOf(this.rows.get(code))) === tone));
    this.hatchings.forEach(({ clip }, tone) => clip.setAttribute("d", inTone(doubtful.map(codeOf), tone)));
    this.borders.forEach((lines, tone) => lines.setAttribute("d", inTone(indices(ZONES.length), tone)));
    drawRamp(legend, breaks, measure.label);
    if (used.includes("#fff")) legendKey(legend, "About 0").style.background = "#fff";
    if (used.includes(NO_FIGURE)) legendKey(legend, "No figure").style.background = NO_FIGURE;
    if (doubtful.length) legendKey(legend, doubtsAbout(doubtful, measure), "hatched");
    this.dotKey = legendKey(legend, "A busy zone too small to see", "hollow").parentNode;
    this.drawChosen(state);
    this.dotted = null;
    this.viewport.frame(wholeOf(drawn.map), this.home);
  }

  // A zone is outlined. A larger zone is shown by veiling all the rest.
  drawChosen({ place, choice }) {
    const inside = new Set(place ? zonesIn(place, choice[place.index]) : []);
    for (const line of this.chosen) line.setAttribute("d", place === ZONE ? pathOfZones([...inside]) : "");
    const outside = place && place !== ZONE ? indices(ZONES.length).filter((code) => !inside.has(code)) : [];
    this.veil.setAttribute("d", pathOfZones(outside));
  }

  rescale() {
    const { perPixel } = this.viewport, pixels = this.typicalSide / perPixel;
    // Borders firm up as zones grow, and fade before they would blot out small ones.
    const firmness = { "stroke-width": clamp(pixels / 40, 0.3, 1), "stroke-opacity": clamp(pixels / 30, 0.12, 0.6) };
    for (const lines of this.borders) withAttributes(lines, firmness);
    const d = diagonals(this.viewport.visibleBox(), HATCH_GAP * perPixel);
    for (const { lines } of this.hatchings) lines.setAttribute("d", d);
    drawRuler(this.viewport, drawn.map);
    this.drawSpecks();
  }

  // Where the busy zones are few and small, as cities are in a country, each gets a dot.
  drawSpecks() {
    const pixelsOf = (code) => longerSide(ZONES[code].box) / this.viewport.perPixel;
    const { clientWidth, clientHeight } = this.parts.plot;
    const isSparse = this.busy.length < ZONES.length / 20 || sumOf(ZONES.map(({ code }) => pixelsOf(code) ** 2)) < clientWidth * clientHeight / 20;
    const dotted = isSparse ? this.busy.filter((code) => pixelsOf(code) < SPECK) : [];
    if (dotted.length === this.dotted?.length) return;
    this.dotted = dotted;
    this.dotKey.hidden = !dotted.length;
    this.dots.replaceChildren();
    drawDots(this.dots, dotted.map((code) => ({ point: ZONES[code].centre, colour: this.colourOf(this.rows.get(code)) })));
  }

  find(x, y) {
    const isNear = (code) => Math.hypot(ZONES[code].centre[0] - x, ZONES[code].centre[1] - y) < SPECK * this.viewport.perPixel;
    const code = this.dotted?.find(isNear) ?? zoneAt(x, y);
    if (code < 0) return null;
    const lines = [capital(fullNameOf(code)), capital(scopeOf(this.found)), ...describe(this.rows.get(code), this.found.measure)];
    return { path: ZONES[code].path, lines: lines.filter(Boolean), choose: () => choose([ZONE, code]) };
  }

  reveal(key, code) {
    this.viewport.reveal(boxOfZones(zonesIn(key, code)), key === ZONE ? 7 : 1);
  }
}
