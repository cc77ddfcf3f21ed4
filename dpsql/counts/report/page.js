// The page of a table of counts: every picture follows the one set of choices.

// A column that draws each figure as a dot within its margin, on a scale that all rows share.
function dotColumn({ rows, measure }) {
  const known = rows.filter((row) => row.value !== null);
  const ends = known.flatMap(({ value, low, high }) => [low ?? value, high ?? value]);
  if (measure.adds || measure.isCount) ends.push(0);
  const least = leastOf(ends), span = mostOf(ends) - least || 1, percent = (value) => 100 * (value - least) / span;
  const draw = (cell, { value, low, high, isUnreliable }) => {
    if (value === null) return;
    const track = element(cell, "div", { className: "track" });
    if (low !== null) element(track, "span", { style: `left: ${percent(low)}%; right: ${100 - percent(high)}%` });
    element(track, "i", { style: `left: ${percent(value)}%`, className: isUnreliable ? "hollow" : "" });
  };
  return { name: "Chart", draw };
}

function contentsOf(found, { choice }, hasDots) {
  // Times, and a few numbers such as ages, are read in their own order.
  const { along, measure, marginal } = found, [{ isTime, role, values }] = along;
  const isOrdered = isTime || (role === "category" && values.length <= MOST_IN_A_LIST && values.every(Number.isInteger));
  const rows = isOrdered ? found.rows : found.rows.toSorted((a, b) => (a.value === null) - (b.value === null) || b.value - a.value);
  const names = along.map((key) => ({
    name: capital(key.name),
    text: (row) => key.labels[row.codes[key.index]],
    order: (row) => row.codes[key.index],
    choose: (row) => choose([key, row.codes[key.index] === choice[key.index] ? null : row.codes[key.index]]),
  }));
  const figure = (row) => valueText(row, measure) + (row.isUnreliable ? "*" : "");
  return {
    name: `by ${along.map((key) => key.name).join(" and ")}`,
    rows,
    columns: [
      ...names,
      ...(hasDots ? [dotColumn(found)] : []),
      { name: "Estimate", isFigure: true, text: figure, order: (row) => row.value },
      { name: "Probably", isFigure: true, text: rangeText },
    ],
    classOf: (row) => along.every((key) => row.codes[key.index] === choice[key.index]) ? "current" : "",
    csv: () => csvOf(rows, marginal ? keysOf(marginal) : along),
  };
}

// Return the picture, if it has one beside its table, and a function that draws both for a state.
function addFigure({ id, type, key: index }) {
  const parts = partsOf(id), key = KEYS[index], listing = new Listing(parts.listing, key?.labels.length <= 24 ? 24 : 10);
  const Picture = { zones: ZoneMap, flows: FlowMap, trend: Trend }[type], picture = Picture && new Picture(parts, key);
  const footnote = element(parts.listing, "p", { className: "quiet" });
  const draw = (state) => {
    const found = type === "flows" ? lookUpFlows(state) : lookUp(state, [key]);
    parts.scope.textContent = capital([found.measure.label, found.route, scopeOf(found)].filter(Boolean).join(" · "));
    parts.notice.textContent = noticeOf(found);
    parts.legend?.replaceChildren();
    picture?.draw(state, found);
    listing.show(contentsOf(found, state, !picture));
    footnote.textContent = found.rows.some((row) => row.isUnreliable) ? `* ${doubtsAbout(found.rows, found.measure)}.` : "";
  };
  return { picture, draw };
}

function answerTo(state) {
  const found = lookUp(state, []), [figure, ...remarks] = describe(found.rows[0], state.measure);
  const notice = found.ignored.length ? [noticeOf(found)] : [];
  return [capital(scopeOf(found)), figure, ...remarks.map((line) => `${line}.`), ...notice];
}

// The release's two tables are kept apart, so that nobody adds totals to the counts.
function addDownloads(box) {
  const own = KEYS.filter((key) => key.role !== "larger zone"), published = drawn.marginals.filter((each) => !each.isSummed);
  const isCells = (marginal) => own.every((key) => key.index in marginal.codes);
  const tables = {
    counts: [published.filter(isCells), own],
    totals: [published.filter((marginal) => own.length < 2 || !isCells(marginal)), KEYS],
  };
  for (const [name, [marginals, keys]] of Object.entries(tables)) {
    const rows = () => marginals.flatMap((marginal) => indices(marginal.size).map((i) => ({ marginal, i })));
    button(box, `Download the ${name} (CSV)`, () => downloadCsv(name, csvOf(rows(), keys)));
  }
}

function start() {
  const figures = drawn.figures.map(addFigure), map = figures.find(({ picture }) => picture instanceof ZoneMap)?.picture;
  const showControls = addControls(document.getElementById("controls"), (key, code) => PLACES.includes(key) && map.reveal(key, code));
  addDownloads(document.getElementById("downloads"));
  address.follow(() => {
    const state = currentState();
    showControls(state);
    showAnswer(answerTo(state));
    for (const { draw } of figures) draw(state);
  });
}
