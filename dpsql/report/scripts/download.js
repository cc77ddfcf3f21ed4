// Figures as a CSV file, which is made in the browser.

// An apostrophe keeps a spreadsheet from running text as a formula, as in dpsql's exports.
function csvField(value) {
  if (typeof value !== "string") return String(value ?? "");
  const isFormula = /^['\s]*[=+\-@]/.test(value) && !/^[+-][0-9.]+$/.test(value);
  return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

// The first row is the heading. The byte order mark tells Excel that the file is UTF-8.
function downloadCsv(name, rows) {
  const lines = rows.map((row) => `${row.map(csvField).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  const download = `${drawn.name} ${name}`.replace(/[^\p{L}\p{N}_]+/gu, "-") + ".csv";
  const link = element(document.body, "a", { href, download });
  link.click();
  link.remove();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
