// A figure along a time, with the margin of each point.
const MOST_DOTS = 120;  // More points are drawn as a line in a band.

class Trend {
  constructor(parts, key) {
    Object.assign(this, { parts, key, chart: new Chart(parts, () => this.plot()) });
  }

  draw(state, found) {
    const { key, parts } = this, rows = found.rows.filter((row) => row.value !== null);
    Object.assign(this, { state, found, rows });
    if (rows.some((row) => row.low !== null)) legendKey(parts.legend, "Margin", "margin");
    if (rows.length <= MOST_DOTS && rows.some((row) => row.isUnreliable)) legendKey(parts.legend, doubtsAbout(rows, found.measure), "hollow");
    if (key.parts?.length) legendKey(parts.legend, "Counted only in part", "cross");
    this.plot();
  }

  plot() {
    const { key, rows, found, chart } = this, { measure } = found, { svg } = chart;
    const codeOf = (row) => row.codes[key.index], placeOf = (code) => key.places?.[code] ?? code;
    const ends = rows.flatMap(({ value, low, high }) => [low ?? value, high ?? value]);
    if (measure.adds || measure.isCount || !ends.length) ends.push(0);
    const range = [placeOf(0) - 0.5, placeOf(key.labels.length - 1) + 0.5];
    const ticks = key.labels.map((label, code) => [placeOf(code), label]);
    const up = linearAxis(leastOf(ends), mostOf(ends)), { x, y } = chart.start({ range, ticks }, up);
    const across = (row) => x(placeOf(codeOf(row))), isPart = (row) => key.parts?.includes(codeOf(row));
    const chosen = this.state.choice[key.index], width = x(1) - x(0), isDense = rows.length > MOST_DOTS;
    if (chosen !== null) shape(svg, "path", { class: "now", d: `M${x(placeOf(chosen))} 0V${y(up.range[0])}`, "stroke-width": clamp(width, 2, 28) });
    const bars = rows.filter((row) => row.low !== null).map((row) => `M${across(row)} ${y(row.low)}V${y(row.high)}`);
    shape(svg, "path", { class: "margins", d: bars.join(""), "stroke-width": isDense ? Math.max(width, 1) : clamp(0.6 * width, 2, 10) });
    // A line across a gap, or to a part period, would draw a change that nobody measured.
    const whole = rows.filter((row) => !isPart(row));
    const isJoined = (row, i) => i && placeOf(codeOf(row)) - placeOf(codeOf(whole[i - 1])) === 1;
    shape(svg, "path", { class: "line", d: whole.map((row, i) => `${isJoined(row, i) ? "L" : "M"}${across(row)} ${y(row.value)}h0`).join("") });
    for (const row of rows) {
      const [cx, cy] = [across(row), y(row.value)];
      if (isPart(row)) shape(svg, "path", { class: "line", d: `M${cx - 4} ${cy - 4}l8 8m0 -8l-8 8` });
      else if (!isDense) shape(svg, "circle", { cx, cy, r: clamp(width / 3, 2, 4), class: row.isUnreliable ? "point hollow" : "point" });
    }
    chart.finish(rows.map((row) => ({
      x: across(row), y: y(row.value), choose: () => choose([key, codeOf(row) === chosen ? null : codeOf(row)]),
      lines: [key.labels[codeOf(row)], capital(scopeOf(found)), ...describe(row, measure)].filter(Boolean),
    })));
  }
}
