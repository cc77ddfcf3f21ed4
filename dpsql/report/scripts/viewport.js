// A drawing that can be moved and zoomed by mouse, touch and keyboard, as a map on a news page can.
// One finger and the bare wheel scroll the page, so the drawing never traps it.
const MOST_ZOOM = 4096;
const KEY_MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_ZOOMS = { "+": 2, "=": 2, "-": 0.5, _: 0.5 };

// The `subject` has `find(x, y)`, which gives what lies there as { path, lines, choose }, or null.
// Its `rescale()` is called whenever the view changes.
class Viewport {
  constructor(parts, subject) {
    Object.assign(this, { parts, subject, stateName: `view.${parts.id}` });
    this.svg = shape(parts.plot, "svg", { "aria-hidden": true });
    this.layers = shape(this.svg, "g");
    this.glow = shape(this.svg, "path", { class: "glow" });
    this.ruler = element(parts.stage, "div", { className: "ruler", hidden: true });
    this.hint = element(parts.stage, "div", { className: "hint" });
    const buttons = element(parts.stage, "div", { className: "zoom" });
    button(buttons, "+", () => this.zoomAndSave(2)).ariaLabel = "Zoom in";
    button(buttons, "−", () => this.zoomAndSave(0.5)).ariaLabel = "Zoom out";
    button(buttons, "Reset", () => this.reset()).ariaLabel = "Reset the view";
    this.listenToMouse();
    this.listenToTouch();
    parts.plot.onkeydown = (event) => this.onKey(event);
    parts.plot.onfocus = () => parts.plot.matches(":focus-visible") && this.inspectMiddle();
    parts.plot.onblur = () => this.inspect(null);
    onResize(parts.plot, () => this.moveTo(this));
  }

  // The view stays within the box `whole`. It shows `home` unless the address holds another view.
  frame(whole, home = whole) {
    Object.assign(this, { whole, home });
    const stored = (address.get(this.stateName) ?? "").split("_").map(Number);
    const [x, y, zoom] = stored.length === 3 && stored.every(Number.isFinite) ? stored : [...middleOf(home), 1];
    this.moveTo({ x, y, zoom });
  }

  // How many units a pixel has when this box just fits.
  fitting([left, top, right, bottom]) {
    const { clientWidth, clientHeight } = this.parts.plot;
    return 1.06 * Math.max((right - left) / (clientWidth || 1), (bottom - top) / (clientHeight || 1), 1e-3);
  }

  visibleBox() {
    const [across, down] = [this.parts.plot.clientWidth, this.parts.plot.clientHeight].map((side) => side * this.perPixel / 2);
    return [this.x - across, this.y - down, this.x + across, this.y + down];
  }

  moveTo({ x, y, zoom }) {
    const { whole, home } = this;
    this.zoom = clamp(zoom, Math.min(this.fitting(home) / this.fitting(whole), 1), MOST_ZOOM);
    this.perPixel = this.fitting(home) / this.zoom;
    this.x = clamp(x, whole[0], whole[2]);
    this.y = clamp(y, whole[1], whole[3]);
    const [left, top, right, bottom] = this.visibleBox();
    this.svg.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);
    this.inspect(null);
    this.subject.rescale?.();
  }

  // Bring a box into view, with `room` times its size around it.
  reveal(box, room) {
    const [x, y] = middleOf(box);
    this.moveTo({ x, y, zoom: Math.max(this.fitting(this.home) / this.fitting(box) / room, Math.min(this.zoom, 1)) });
    this.save();
  }

  reset() {
    address.store({ [this.stateName]: null });
    this.frame(this.whole, this.home);
  }

  save() {
    address.store({ [this.stateName]: [Math.round(this.x), Math.round(this.y), this.zoom.toPrecision(5)].join("_") });
  }

  // Pixels are counted from the middle of the plot.
  pixelOf({ clientX, clientY }) {
    const { left, top, width, height } = this.svg.getBoundingClientRect();
    return [clientX - left - width / 2, clientY - top - height / 2];
  }

  // Zoom by a factor, and move what lay at the pixel `from` to the pixel `to`.
  shift(from, to, factor = 1) {
    const least = Math.min(this.fitting(this.home) / this.fitting(this.whole), 1);
    const zoom = clamp(this.zoom * factor, least, MOST_ZOOM), perPixel = this.perPixel * this.zoom / zoom;
    const [x, y] = [this.x, this.y].map((middle, i) => middle + from[i] * this.perPixel - to[i] * perPixel);
    this.moveTo({ x, y, zoom });
  }

  zoomAndSave(factor, pixel = [0, 0]) {
    this.shift(pixel, pixel, factor);
    this.save();
  }

  findAt([across, down]) {
    return this.subject.find(this.x + across * this.perPixel, this.y + down * this.perPixel);
  }

  inspect(pixel) {
    const found = pixel && this.findAt(pixel), { clientWidth, clientHeight } = this.parts.plot;
    this.glow.setAttribute("d", found?.path ?? "");
    showTip(this.parts, found?.lines, clientWidth / 2 + pixel?.[0], clientHeight / 2 + pixel?.[1]);
  }

  inspectMiddle() {
    this.inspect([0, 0]);
  }

  chooseAt(pixel) {
    this.findAt(pixel)?.choose?.();
    this.inspect(pixel);
  }

  showHint(text) {
    this.hint.textContent = text;
    clearTimeout(this.hintTimer);
    this.hintTimer = setTimeout(() => this.hint.replaceChildren(), 1200);
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") return this.inspect(null);
    const move = KEY_MOVES[event.key], factor = KEY_ZOOMS[event.key];
    if (move) {
      this.shift(move.map((way) => way * (event.shiftKey ? 5 : 40)), [0, 0]);
      this.save();
    } else if (factor) this.zoomAndSave(factor);
    else if (event.key === "0") this.reset();
    else if (event.key === "Enter") this.chooseAt([0, 0]);
    else return;
    event.preventDefault();
    this.inspectMiddle();
  }

  listenToMouse() {
    const { plot } = this.parts;
    let held = null, dragged = false;
    plot.onpointerdown = (event) => {
      dragged = false;
      if (event.pointerType === "touch" || event.button) return;
      held = this.pixelOf(event);
      plot.setPointerCapture(event.pointerId);
    };
    plot.onpointermove = (event) => {
      if (event.pointerType === "touch") return;
      const pixel = this.pixelOf(event);
      if (!held) return this.inspect(pixel);
      dragged ||= Math.hypot(pixel[0] - held[0], pixel[1] - held[1]) > 4;  // A click may wobble.
      if (!dragged) return;
      this.shift(held, pixel);
      held = pixel;
    };
    plot.onpointerup = plot.onpointercancel = () => {
      held = null;
      if (dragged) this.save();
    };
    plot.onpointerleave = (event) => event.pointerType === "touch" || this.inspect(null);
    plot.onclick = (event) => dragged || this.chooseAt(this.pixelOf(event));
    plot.ondblclick = (event) => this.zoomAndSave(2, this.pixelOf(event));
    // A pinch on a trackpad arrives as the wheel with Ctrl.
    plot.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return this.showHint("Hold Ctrl or ⌘ and scroll to zoom");
      event.preventDefault();
      const pixel = this.pixelOf(event);
      this.shift(pixel, pixel, 2 ** clamp(-event.deltaY / 100, -0.5, 0.5));
      // Browsers limit how often the address may change.
      clearTimeout(this.saveTimer);
      this.saveTimer = setTimeout(() => this.save(), 150);
    }, { passive: false });
  }

  listenToTouch() {
    const { plot } = this.parts;
    let last = null;
    const pinchOf = ({ touches }) => {
      if (touches.length !== 2) return null;
      const [a, b] = [...touches].map((touch) => this.pixelOf(touch));
      return { middle: middleOf([...a, ...b]), spread: Math.hypot(a[0] - b[0], a[1] - b[1]) || 1 };
    };
    plot.addEventListener("touchstart", (event) => {
      last = pinchOf(event);
      if (last && event.cancelable) event.preventDefault();
    }, { passive: false });
    plot.addEventListener("touchmove", (event) => {
      const pinch = pinchOf(event);
      if (!pinch) return this.showHint("Use two fingers to move the map");
      if (event.cancelable) event.preventDefault();
      if (last) this.shift(last.middle, pinch.middle, pinch.spread / last.spread);
      last = pinch;
    }, { passive: false });
    for (const end of ["touchend", "touchcancel"]) {
      plot.addEventListener(end, () => {
        if (last) this.save();
        last = null;
      });
    }
  }
}
