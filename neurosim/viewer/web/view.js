// What the reader has chosen to look at. All runs share it, and the page's address holds it.

const SETTLED_MS = 400;

export class View {
  position = 0;
  /** The names of the pyramid and the tab. With none, the winning pyramid and the first tab. */
  pyramid = "";
  tab = "";
  /** Whether colours are fitted to each step, and the unit's curve to each fixation. */
  fit = false;
  zoom = false;
  /** [run, signal, feature, y, x] and [run, competition, member], or nothing. */
  unit = [];
  competitor = [];
  /** The feature that is chosen for each signal with a menu of its own. */
  features = new Map();

  /** `origin` is the step at position 0, and `changed` is called after each change. */
  constructor(origin, changed) {
    Object.assign(this, { origin, changed });
  }

  /** Change some choices. A `passing` change is one of many, as in playing or dragging. */
  set(changes, passing = false) {
    Object.assign(this, changes);
    this.changed();
    // Browsers refuse to have the address changed many times a second.
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.#write(), SETTLED_MS);
    if (!passing) this.#write();
  }

  /** Take the choices from the address. `start` is the position if it has none. */
  read(start, last) {
    const given = new URLSearchParams(location.hash.slice(1));
    const list = (name) => given.get(name)?.split(",") ?? [];
    const position = Number.parseInt(given.get("step"), 10) - this.origin;
    Object.assign(this, {
      position: Number.isNaN(position) ? start : Math.max(0, Math.min(position, last)),
      pyramid: given.get("pyramid") ?? "",
      tab: given.get("tab") ?? "",
      fit: given.has("fit"),
      zoom: given.has("zoom"),
      unit: list("unit").map((part, index) => (index === 1 ? part : Number(part))),
      competitor: list("competitor").map(Number),
      features: new Map(list("features").map((pair) => pair.split(":"))),
    });
    this.changed();
  }

  #write() {
    const { pyramid, tab, fit, zoom, unit, competitor } = this;
    const features = [...this.features].map((pair) => pair.join(":"));
    const choices = Object.entries({ pyramid, tab, fit, zoom, unit, competitor, features });
    const made = choices.filter(([, value]) => value && String(value));
    const query = new URLSearchParams([["step", this.position + this.origin], ...made]);
    history.replaceState(null, "", `#${String(query).replaceAll("%2C", ",")}`);
  }
}
