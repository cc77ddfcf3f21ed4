// A picture's figures as a table, which can be sorted, paged and downloaded.
//
// A column has a `name` and a `text(row)`. It may have `order(row)` to sort by, `isFigure`,
// `choose(row)` to make its cells buttons, and `draw(cell, row)` in place of `text`.
class Listing {
  constructor(box, pageSize = 15, paperSize = pageSize) {
    Object.assign(this, { pageSize, paperSize, page: 0, sort: null });
    this.scroller = element(box, "div", { className: "wide", tabIndex: 0, role: "group" });
    this.table = element(this.scroller, "table");
    const bar = element(box, "div", { className: "pager" });
    this.place = element(bar, "span", { role: "status" });
    this.turners = [["Previous", -1], ["Next", 1]].map(([text, step]) => button(bar, text, () => {
      this.page += step;
      this.draw();
    }));
    button(bar, "Download CSV", () => downloadCsv(this.contents.name, this.contents.csv()));
    this.folder = box.closest("details");
    this.folder?.addEventListener("toggle", () => this.draw());
    for (const event of ["beforeprint", "afterprint"]) addEventListener(event, () => this.draw());
  }

  // The contents are a `name`, `columns`, `rows` and `csv()`, and may have `classOf(row)`.
  show(contents) {
    if (contents.rows.length !== this.contents?.rows.length) this.page = 0;
    this.contents = contents;
    this.draw();
  }

  sorted() {
    const { rows, columns } = this.contents, order = columns[this.sort?.column]?.order;
    if (!order) return rows;
    return rows.toSorted((first, second) => {
      const [a, b] = [order(first), order(second)];
      if (a === null || b === null) return (a === null) - (b === null);
      return this.sort.way * (a < b ? -1 : a > b ? 1 : 0);
    });
  }

  draw() {
    if (this.folder?.open === false) return;
    const buttons = () => [...this.table.querySelectorAll("button")];
    const focused = buttons().indexOf(document.activeElement);
    const { name, rows } = this.contents, lastPage = Math.max(Math.ceil(rows.length / this.pageSize) - 1, 0);
    this.page = clamp(this.page, 0, lastPage);
    const length = document.documentElement.classList.contains("paper") ? this.paperSize : this.pageSize;
    const start = this.page * this.pageSize, shown = this.sorted().slice(start, start + length);
    this.scroller.ariaLabel = name;
    this.table.replaceChildren();
    this.drawHead(this.table.createTHead().insertRow());
    const body = this.table.createTBody();
    for (const row of shown) this.drawRow(body.insertRow(), row);
    this.place.textContent = !rows.length ? "No rows"
      : lastPage ? `${number(start + 1)} to ${number(start + shown.length)} of ${number(rows.length)}` : "";
    // A disabled button would drop the keyboard's focus.
    this.turners.forEach((turner, i) => {
      Object.assign(turner, { hidden: !lastPage, ariaDisabled: this.page === i * lastPage });
    });
    buttons()[focused]?.focus({ preventScroll: true });
  }

  drawHead(line) {
    this.contents.columns.forEach(({ name, order, isFigure, draw }, column) => {
      const cell = element(line, "th", { scope: "col", className: draw ? "drawing" : isFigure ? "figure" : "" });
      if (!order) return element(cell, "span", { textContent: name });
      const way = this.sort?.column === column ? this.sort.way : 0;
      if (way) cell.setAttribute("aria-sort", way > 0 ? "ascending" : "descending");
      button(cell, name, () => {
        Object.assign(this, { page: 0, sort: { column, way: -way || (isFigure ? -1 : 1) } });
        this.draw();
      }, "plain");
    });
  }

  drawRow(line, row) {
    line.className = this.contents.classOf?.(row) ?? "";
    for (const { text, isFigure, choose, draw } of this.contents.columns) {
      const cell = element(line, "td", { className: draw ? "drawing" : isFigure ? "figure" : "" });
      if (draw) draw(cell, row);
      else if (choose) button(cell, text(row), () => choose(row), "plain");
      else cell.textContent = text(row);
    }
  }
}

// Contents for rows that are plain arrays of text and numbers.
function plainContents(name, headings, rows) {
  const columns = headings.map((heading, i) => {
    const isFigure = typeof rows[0]?.[i] === "number";
    return { name: heading, isFigure, order: (row) => row[i], text: (row) => isFigure ? number(row[i]) : row[i] };
  });
  return { name, columns, rows, csv: () => [headings, ...rows] };
}
