// The page of a released query: its answer as a table that can be searched.
const ROWS_ON_SCREEN = 25, ROWS_ON_PAPER = 500;

// Each row holds the result's columns in order. A figure's margin is in two columns of its own.
function answerColumns() {
  const placeOf = (name) => drawn.columns.findIndex((column) => column.name === name);
  return drawn.columns.flatMap(({ name, label, kind }, i) => {
    if (kind === "low" || kind === "high") return [];
    const isFigure = kind !== "key", order = (row) => row[i];
    const text = (row) => row[i] === null ? (isFigure ? "too few" : "none") : isFigure && typeof row[i] === "number" ? number(row[i]) : String(row[i]);
    if (kind !== "figure") return [{ name: label, isFigure, text, order }];
    const ends = [`${name}_low`, `${name}_high`].map(placeOf);
    const margin = (row) => ends.some((end) => row[end] == null) ? "no margin" : ends.map((end) => number(row[end])).join(" to ");
    return [{ name: label, isFigure, text, order }, { name: "Probably", isFigure, text: margin }];
  });
}

function start() {
  const columns = answerColumns(), listing = new Listing(document.querySelector("#result .listing"), ROWS_ON_SCREEN, ROWS_ON_PAPER);
  const keys = columns.filter((column) => !column.isFigure);
  const texts = drawn.rows.map((row) => folded(keys.map(({ text }) => text(row)).join(" ")));
  const field = element(document.getElementById("controls"), "div", { className: "field search", hidden: !keys.length || drawn.rows.length < 2 });
  element(field, "label", { textContent: "Find rows", htmlFor: "find" });
  const input = element(field, "input", { id: "find", type: "search", autocomplete: "off" });
  input.oninput = () => address.choose({ find: input.value || null });
  address.follow(() => {
    const typed = address.get("find") ?? "", words = folded(typed).split(/\s+/);
    const rows = drawn.rows.filter((_, i) => words.every((word) => texts[i].includes(word)));
    if (input.value !== typed) input.value = typed;
    document.querySelector("#result .scope").textContent = typed && `Rows that match “${typed}”`;
    listing.show({ name: "result", columns, rows, csv: () => [drawn.columns.map(({ name }) => name), ...rows] });
  });
}
