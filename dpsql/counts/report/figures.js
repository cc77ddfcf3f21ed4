// The figures of a table of counts, as marginals.py stored them. Nothing is added up here.
//
// A key's values are numbered by codes. A choice has a code for each key, or null for all its values.
const KEYS = drawn.keys.map((key, index) => ({ ...key, index, values: key.values ?? key.labels }));
const MEASURES = drawn.measures;
const keyWith = (role) => KEYS.find((key) => key.role === role);
const ZONE = keyWith("zone"), DESTINATION = keyWith("destination"), PERIOD = keyWith("period");
const LARGER_ZONES = KEYS.filter((key) => key.role === "larger zone");
const PLACES = ZONE ? [...LARGER_ZONES, ZONE] : [];

// A release may also mark a count whose margin is narrow, if too many people could go unseen.
function doubtAbout({ marginal, i }, measure) {
  if (marginal.isSummed) return "Added up mostly from unreliable counts";
  const [count, low, high] = marginal.figures.count.map((column) => column[i]);
  const isNarrow = measure.isCount && high !== null && high - low < 0.6 * (count - 0.5);
  return `Unreliable: ${isNarrow ? "many very busy contributors may be missing" : "the margin is over 30% of the figure"}`;
}

// Give every reason for which some of these rows are marked.
function doubtsAbout(rows, measure) {
  return [...new Set(rows.filter((row) => row.isUnreliable).map((row) => doubtAbout(row, measure)))].join(". ");
}

// A period is stored as the seconds from 1970 to its start.
function valueOf(key, code) {
  const value = key.values[code];
  return key === PERIOD ? new Date(1000 * value).toISOString().slice(0, 19).replace("T", " ") : value;
}

function rowOf(marginal, measure, i) {
  const [value, low, high] = marginal.figures[measure.column].map((column) => column?.[i] ?? null);
  const isNarrow = measure.isCount || marginal.isSummed ? marginal.reliable[i] !== 0 : (high - low) / 2 <= 0.3 * Math.abs(value);
  const codes = KEYS.map((key) => marginal.codes[key.index]?.[i] ?? null);
  const isUnreliable = value !== null && !isNarrow;
  return { marginal, i, codes, value, low, high, isUnreliable, count: marginal.figures.count[0][i] };
}

const keysOf = (marginal) => KEYS.filter((key) => key.index in marginal.codes);

// Find a picture's rows: all values of the keys `along`, at the choice of the other keys.
// If the release has no such figures, the nearest that it has are given, with the keys `ignored`.
function lookUp({ measure, choice }, along) {
  const isFree = (key) => along.includes(key) || (PLACES.includes(key) && along.some((each) => PLACES.includes(each)));
  const chosen = KEYS.filter((key) => choice[key.index] !== null && !isFree(key));
  const worth = (marginal) => sumOf(keysOf(marginal).map((key) => PLACES.includes(key) ? 1.5 : 1));
  const [marginal] = drawn.marginals
    .filter((each) => measure.column in each.figures && along.every((key) => key.index in each.codes))
    .filter((each) => keysOf(each).every((key) => along.includes(key) || chosen.includes(key)))
    .sort((a, b) => worth(b) - worth(a));
  if (!marginal) return { measure, along, marginal, rows: [], fixed: [], ignored: chosen, choice };
  const fixed = chosen.filter((key) => key.index in marginal.codes), rows = [];
  for (let i = 0; i < marginal.size; i++) {
    if (fixed.every(({ index }) => marginal.codes[index][i] === choice[index])) rows.push(rowOf(marginal, measure, i));
  }
  return { measure, along, marginal, rows, fixed, ignored: chosen.filter((key) => !fixed.includes(key)), choice };
}

function labelOf(key, code) {
  const label = key.labels[code];
  // A bare number or code needs its key's name.
  const isBare = key !== PERIOD && key.role !== "hour_of_day" && !/\p{L}{3}/u.test(label);
  if (key === DESTINATION) return `to ${isBare ? `${ZONE.name} ` : ""}${label}`;
  return isBare ? `${key.name} ${label}` : label;
}

function largerZonesOf(zone) {
  return LARGER_ZONES.filter((key) => key.ofZones[zone] !== null).map((key) => labelOf(key, key.ofZones[zone]));
}

const fullNameOf = (zone) => [labelOf(ZONE, zone), ...largerZonesOf(zone)].join(", ");

// Say which rows a picture's figures cover, naming every key that it does not run along.
function scopeOf({ along, fixed, choice }) {
  const hasPlace = [...along, ...fixed].some((key) => PLACES.includes(key));
  return [...new Set([...PLACES, ...KEYS])].filter((key) => !along.includes(key)).flatMap((key) => {
    if (fixed.includes(key)) return [key === ZONE ? fullNameOf(choice[key.index]) : labelOf(key, choice[key.index])];
    return key.role === "larger zone" || (key === ZONE && hasPlace) ? [] : [key.all];
  }).join(" · ");
}

// Say what a reader would otherwise take amiss: a choice that does not apply, or rows left off.
function noticeOf({ along, marginal, ignored, choice }) {
  const names = (keys) => keys.map((key) => key.name).join(" and ");
  // A choice of each of the table's own keys always has figures.
  const open = KEYS.filter((key) => key.role !== "larger zone" && choice[key.index] === null && !along.includes(key));
  const notes = [];
  if (!marginal) notes.push(`This page has no such figures. Choose the ${names(open)} to see them.`);
  else if (ignored.length) {
    notes.push(`Your choice of ${names(ignored)} does not apply here, as this page has no such figures.`);
    if (open.length && along[0]?.role !== "larger zone") notes.push(`Choose the ${names(open)} too.`);
  }
  if (marginal?.isSummed) notes.push("These figures are added up from smaller ones, so they have no margins.");
  if (marginal?.cutoff != null) notes.push(`Some figures are left off this page, where the count is about ${number(marginal.cutoff)} or less.`);
  return notes.join(" ");
}

function whyBlank(row, measure) {
  if (!row) return "left off this page";
  if (drawn.isSeries && row.codes[PERIOD.index] === null && !measure.adds) return "choose a period";
  return measure.column === "rate" ? "no population" : "too little data";
}

const valueText = (row, measure) => row?.value == null ? whyBlank(row, measure) : number(row.value);
const rangeText = ({ low, high }) => low === null || high === null ? "no margin" : `${number(low)} to ${number(high)}`;

// A figure and its own margin, as lines of text.
function describe(row, measure) {
  if (row?.value == null) return [`No figure: ${whyBlank(row, measure)}`];
  const figure = measure.column === "count" ? `About ${counted(row.value, drawn.unit)}`
    : measure.isCount ? `About ${number(row.value)} ${measure.label}` : `${measure.label}: about ${number(row.value)}`;
  const margin = row.low === null ? "No margin is published for this figure" : `Probably ${rangeText(row)}`;
  return [figure, margin, ...(row.isUnreliable ? [doubtAbout(row, measure)] : [])];
}

// These rows with all their figures, under the release's own column names.
function csvOf(rows, keys) {
  const parts = keys.includes(PERIOD) && PERIOD.parts.length ? PERIOD.parts : null;
  const heading = [...keys.map((key) => key.column), ...MEASURES.flatMap((measure) => measure.columns), "reliable"];
  return [[...heading, ...(parts ? ["part_period"] : [])], ...rows.map(({ marginal, i }) => {
    const codeOf = (key) => marginal.codes[key.index]?.[i] ?? null;
    return [
      ...keys.map((key) => codeOf(key) === null ? null : valueOf(key, codeOf(key))),
      ...MEASURES.flatMap(({ column }) => [0, 1, 2].map((end) => marginal.figures[column]?.[end]?.[i])),
      marginal.isSummed || marginal.reliable[i] === null ? null : marginal.reliable[i] === 1,
      ...(parts ? [codeOf(PERIOD) === null ? null : parts.includes(codeOf(PERIOD))] : []),
    ];
  })];
}

// One scale of colour serves every choice within a marginal, so that choices can be compared.
function breaksFor(marginal, measure) {
  const known = (marginal?.figures[measure.column][0] ?? []).filter((value) => value !== null);
  const sorted = Float64Array.from(measure.isCount ? known.filter((value) => value > 0) : known).sort();
  if (!measure.isCount || !sorted.length) return quantileBreaks(sorted);
  if (measure.column === "count") return breaksUpTo(Math.max(sorted.at(-1), 2), Math.max(sorted[0], 2));
  // A few zones with hardly any residents would use up the colours.
  const [least, top] = [quantile(sorted, 0.1), quantile(sorted, 0.99)];
  return top > 5 * least ? breaksUpTo(top, least) : quantileBreaks(sorted);
}
