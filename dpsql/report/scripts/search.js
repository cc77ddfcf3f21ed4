// A box that finds things by name. It follows the ARIA pattern for a combobox.
const MOST_MATCHES = 8;

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

// Return a function that finds entries by the words of their `label` and `detail`, best first.
function finderOf(entries) {
  let texts;
  return (typed) => {
    texts ??= entries.map(({ label, detail }) => [folded(label), folded(`${label} ${detail ?? ""}`)]);
    const sought = folded(typed), words = sought.split(/\s+/), ranks = [[], [], []];
    texts.forEach(([label, all], i) => {
      if (!words.every((word) => all.includes(word))) return;
      ranks[label === sought ? 0 : label.startsWith(sought) ? 1 : 2].push(entries[i]);
    });
    return ranks.flat();
  };
}

// `find(text)` gives entries that have a `choose()`. Emptying the box calls `clear()`.
class SearchBox {
  constructor(parent, label, placeholder, find, clear) {
    const field = element(parent, "div", { className: "field search" }), id = `field${parent.children.length}`;
    Object.assign(this, { find, matches: [], active: 0, chosen: "" });
    element(field, "label", { textContent: label, htmlFor: id });
    this.input = element(field, "input", { id, placeholder, type: "search", autocomplete: "off", spellcheck: false });
    withAttributes(this.input, {
      role: "combobox", "aria-autocomplete": "list", "aria-controls": `${id}-list`, "aria-expanded": false,
    });
    this.popup = element(field, "div", { className: "popup", hidden: true });
    this.list = element(this.popup, "ul", { id: `${id}-list`, role: "listbox", ariaLabel: label });
    this.status = element(this.popup, "p", { role: "status" });
    this.popup.onmousedown = (event) => event.preventDefault();  // The box keeps the focus.
    this.input.onfocus = () => this.input.select();
    this.input.onclick = () => this.open();
    // Typing replaces the last choice. The browser would put a caret inside it.
    this.input.onmousedown = (event) => {
      if (!this.chosen || this.input.value !== this.chosen) return;
      event.preventDefault();
      this.input.focus();
      this.input.select();
    };
    this.input.onblur = () => this.close();
    this.input.onkeydown = (event) => this.onKey(event);
    this.input.oninput = () => {
      if (!this.input.value && this.chosen) clear();
      this.open();
    };
  }

  show(chosen) {
    this.input.value = this.chosen = chosen;
  }

  open() {
    const all = this.find(this.input.value === this.chosen ? "" : this.input.value);
    this.matches = all.slice(0, MOST_MATCHES);
    this.list.replaceChildren();
    this.matches.forEach((match, i) => {
      const option = element(this.list, "li", { id: `${this.list.id}${i}`, role: "option", textContent: match.label });
      if (match.detail) element(option, "small", { textContent: ` ${match.detail}` });
      option.onclick = () => this.take(match);
    });
    const more = all.length - this.matches.length;
    this.status.textContent = more ? `${number(more)} more: keep typing` : all.length ? "" : "Nothing matches";
    this.popup.hidden = !all.length && !this.input.value;
    this.input.ariaExpanded = all.length > 0;
    this.list.hidden = !all.length;
    this.activate(0);
  }

  close() {
    this.popup.hidden = true;
    this.input.ariaExpanded = false;
    this.input.removeAttribute("aria-activedescendant");
    this.input.value = this.chosen;
  }

  activate(place) {
    const options = [...this.list.children];
    if (!options.length) return this.input.removeAttribute("aria-activedescendant");
    this.active = (place + options.length) % options.length;
    options.forEach((option, i) => { option.ariaSelected = i === this.active; });
    this.input.setAttribute("aria-activedescendant", options[this.active].id);
  }

  take(match) {
    match.choose();
    this.close();
    this.input.select();
  }

  onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], isOpen = !this.popup.hidden;
    if (step && isOpen) this.activate(this.active + step);
    else if (step) this.open();
    else if (event.key === "Enter" && isOpen && this.matches.length) this.take(this.matches[this.active]);
    else if (event.key === "Escape" && isOpen) this.close();
    else return;
    event.preventDefault();
  }
}
