// A chart's axes, and the reading of its marks by pointer and keyboard.
const LETTER_WIDTH = 6.6;  // No letter of an axis's label is much wider than this many pixels.

// Round numbers that span the range.
function roundTicks(low, high) {
  const span = high - low || Math.abs(high) || 1, power = 10 ** Math.floor(Math.log10(span / 5));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => span / each <= 5);
  const first = Math.floor(low / step), steps = Math.max(Math.ceil(high / step) - first, 1);
  return indices(steps + 1).map((i) => Number(((first + i) * step).toPrecision(12)));
}

// An axis has a `range`, `ticks` as [value, label], and perhaps a `title`.
function linearAxis(low, high, title) {
  const ticks = roundTicks(low, high), isDistinct = new Set(ticks.map(short)).size === ticks.length;
  return { range: [ticks[0], ticks.at(-1)], ticks: ticks.map((tick) => [tick, (isDistinct ? short : number)(tick)]), title };
}

// A mark has `x`, `y` and `lines` of text, and perhaps `choose()`.
class Chart {
  constructor(parts, redraw) {
    Object.assign(this, { parts, marks: [], current: 0, marksInRow: 0 });
    const { plot } = parts;
    this.svg = shape(plot, "svg", { "aria-hidden": true });
    plot.onpointermove = (event) => this.inspect(this.nearest(event));
    plot.onpointerleave = (event) => event.pointerType === "touch" || this.inspect(null);
    plot.onclick = (event) => this.choose(this.nearest(event));
    plot.onfocus = () => plot.matches(":focus-visible") && this.inspect(this.current);
    plot.onblur = () => this.inspect(null);
    plot.onkeydown = (event) => this.onKey(event);
    onResize(plot, redraw);
  }

  // Clear the chart and draw its axes. Return functions from values to pixels.
  start(across, up) {
    const { svg } = this, { clientWidth: width, clientHeight: height } = this.parts.plot;
    const linesOf = (label) => label.split(/ (?=to |\()/);
    const depth = 14 * mostOf([1, ...across.ticks.map(([, label]) => linesOf(label).length)]);
    const left = 10 + LETTER_WIDTH * mostOf([2, ...up.ticks.map(([, label]) => label.length)]);
    const top = up.title ? 28 : 10, right = width - 10, bottom = height - depth - (across.title ? 28 : 10);
    const scale = ({ range: [low, high] }, from, to) => (value) => from + (to - from) * (value - low) / (high - low || 1);
    const x = scale(across, left, right), y = scale(up, bottom, top);
    const write = (text, at, anchor) => shape(svg, "text", { ...at, "text-anchor": anchor }).append(text);
    svg.replaceChildren();
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    for (const [value, label] of up.ticks) {
      if (!up.isBare) shape(svg, "path", { d: `M${left} ${y(value)}H${right}`, class: value ? "grid" : "axis" });
      write(label, { x: left - 6, y: y(value) + 4 }, "end");
    }
    // Labels are thinned evenly until they do not touch.
    const room = 12 + LETTER_WIDTH * mostOf([1, ...across.ticks.flatMap(([, label]) => linesOf(label).map((line) => line.length))]);
    let free = -Infinity;
    for (const [value, label] of across.ticks) {
      const middle = clamp(x(value), room / 2 - 6, width - room / 2 + 6);
      if (middle < free || Math.abs(middle - x(value)) > room / 3) continue;
      free = middle + room;
      shape(svg, "path", { d: `M${x(value)} ${bottom}v4`, class: "axis" });
      linesOf(label).forEach((line, i) => write(line, { x: middle, y: bottom + 17 + 14 * i }, "middle"));
    }
    if (up.title) write(up.title, { x: 0, y: 12 }, "start");
    if (across.title) write(across.title, { x: (left + right) / 2, y: height - 4 }, "middle");
    return { x, y };
  }

  // `marksInRow` makes the marks a grid for the keyboard.
  finish(marks, marksInRow = 0) {
    Object.assign(this, { marks, marksInRow });
    this.ring = shape(this.svg, "circle", { class: "glow", r: 0 });
    this.inspect(null);
  }

  nearest({ clientX, clientY }) {
    const { left, top } = this.svg.getBoundingClientRect(), upright = this.marksInRow ? 1 : 0.05;
    const distances = this.marks.map(({ x, y }) => Math.hypot(clientX - left - x, upright * (clientY - top - y)));
    return distances.indexOf(leastOf(distances));
  }

  inspect(place) {
    const mark = this.marks[place];
    if (mark) this.current = place;
    if (this.ring) withAttributes(this.ring, mark ? { cx: mark.x, cy: mark.y, r: 8 } : { r: 0 });
    showTip(this.parts, mark?.lines, mark?.x, mark?.y);
  }

  choose(place) {
    this.marks[place]?.choose?.();
    this.inspect(place);
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const all = this.marks.length, row = this.marksInRow || 1;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row, Home: -all, End: all }[event.key];
    if (step) this.inspect(clamp(this.current + step, 0, all - 1));
    else if (event.key === "Enter") this.choose(this.current);
    else if (event.key === "Escape") this.inspect(null);
    else return;
    event.preventDefault();
  }
}
