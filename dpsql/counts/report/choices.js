// The reader's choice of a figure and of each key's value. The address holds values and not codes,
// so a link still works after a series has grown.
const MOST_IN_A_LIST = 60;  // A category with more values gets a search box.

const stateName = (key) => `by.${key.column}`;

function currentState() {
  const measure = MEASURES.find(({ column }) => column === address.get("figure")) ?? MEASURES[0];
  const choice = KEYS.map((key) => {
    key.codes ??= new Map(key.values.map((_, code) => [String(valueOf(key, code)), code]));
    return key.codes.get(address.get(stateName(key))) ?? null;
  });
  const place = PLACES.findLast((key) => choice[key.index] !== null);
  for (const key of PLACES) if (key !== place) choice[key.index] = null;
  if (needsPeriod(measure)) choice[PERIOD.index] ??= PERIOD.labels.length - 1;
  return { measure, choice, place };
}

// A series has no figure for all its periods where they cannot be added up.
function needsPeriod(measure) {
  return drawn.isSeries && !measure.adds && drawn.marginals[0].figures[measure.column][0][0] === null;
}

// Each pair is a key and a code, or null for all its values. One place replaces another.
function choose(...pairs) {
  const changes = {};
  for (const [key, code] of pairs) {
    if (PLACES.includes(key)) for (const each of PLACES) changes[stateName(each)] = null;
    changes[stateName(key)] = code === null ? null : valueOf(key, code);
  }
  address.choose(changes);
}

// `reveal(key, code)` brings a place that was found into view.
function searchFor(box, keys, label, reveal) {
  const entry = (key, code) => {
    const isZone = key === ZONE || key === DESTINATION, value = String(key.values[code]);
    const details = isZone ? [...(value === key.labels[code] ? [] : [value]), ...largerZonesOf(code)] : [];
    return {
      label: key.labels[code],
      detail: (key.role === "larger zone" ? [key.name] : details).join(", "),
      choose: () => { choose([key, code]); reveal(key, code); },
    };
  };
  const last = keys.at(-1), byName = finderOf(keys.flatMap((key) => key.labels.map((_, code) => entry(key, code))));
  const find = (text) => {
    const point = (last === ZONE || last === DESTINATION) && typedPoint(drawn.map, text);
    const zone = point ? zoneAt(...point) : -1;
    return [...(zone < 0 ? [] : [entry(last, zone)]), ...byName(text)];
  };
  const hint = last === ZONE ? `Name, or ${drawn.map.lonlat ? "latitude, longitude" : "x, y"}` : capital(last.all);
  const search = new SearchBox(box, label, hint, find, () => choose([last, null]));
  return ({ choice }) => {
    const key = keys.find((each) => choice[each.index] !== null);
    search.show(key ? key.labels[choice[key.index]] : "");
  };
}

function listFor(box, key) {
  const options = [["", capital(key.all)], ...key.labels.entries()];
  const select = selector(box, capital(key.name), options, (code) => choose([key, code ? Number(code) : null]));
  return ({ measure, choice }) => {
    select.value = choice[key.index] ?? "";
    select.options[0].disabled = key === PERIOD && needsPeriod(measure);
  };
}

// Return a function that shows a state in the controls.
function addControls(box, reveal) {
  const shows = ZONE ? [searchFor(box, PLACES, DESTINATION ? "From" : "Find a place", reveal)] : [];
  for (const key of KEYS.filter((each) => !PLACES.includes(each))) {
    const isLong = key.role === "category" && key.labels.length > MOST_IN_A_LIST;
    if (key === DESTINATION) shows.push(searchFor(box, [key], "To", reveal));
    else shows.push(isLong ? searchFor(box, [key], capital(key.name), reveal) : listFor(box, key));
  }
  if (MEASURES.length > 1) {
    const options = MEASURES.map(({ column, label }) => [column, capital(label)]);
    const select = selector(box, "Figure", options, (figure) => address.choose({ figure }));
    shows.push(({ measure }) => { select.value = measure.column; });
  }
  button(box, "Clear", () => address.choose(Object.fromEntries([...address.choices.keys()].map((name) => [name, null]))));
  return (state) => shows.forEach((show) => show(state));
}
