// The reader's choices live in the page's address, so Back, a reload and a shared link keep them.
const address = {
  choices: new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : ""),
  listeners: [],

  get(name) {
    return this.choices.get(name);
  },

  // A value of null removes its name. Nothing is drawn again.
  store(changes) {
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) this.choices.delete(name);
      else this.choices.set(name, value);
    }
    try {
      history.replaceState(null, "", `#${this.choices}`);
    } catch {
      // A sandboxed frame may not change its address. The choices then last until it is left.
    }
  },

  choose(changes) {
    this.store(changes);
    for (const draw of this.listeners) draw();
  },

  // Draw now, and after every choice.
  follow(draw) {
    this.listeners.push(draw);
    draw();
  },
};

addEventListener("hashchange", () => {
  // A link to a heading keeps the choices.
  if (document.getElementById(location.hash.slice(1))) {
    if (address.choices.size) address.store({});
    return;
  }
  address.choices = new URLSearchParams(location.hash.slice(1));
  address.choose({});
});
