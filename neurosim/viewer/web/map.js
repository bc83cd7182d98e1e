// A picture of one signal: a map with a colour bar, or bars for units that have no place.

import { HELD, INK, LOSER, PASS, PICKED, Plot, UNIT } from "neurosim/drawing.js";
import { brief, element, explained, setExplained, setText } from "neurosim/text.js";

const COLOUR_BAR = { width: 1, height: 256 };
const GREYS = Uint32Array.from({ length: 256 }, (_, level) => 0xff000000 | (level * 0x010101));
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Make a menu. `changed` gets the chosen value, which for the `automatic` entry is "". */
export function menu(label, automatic, entries, changed) {
  const options = [[automatic, ""], ...entries].map((entry) => new Option(...entry));
  const select = Object.assign(element("select", "", ...options), { ariaLabel: label });
  select.addEventListener("change", () => changed(select.value));
  return select;
}

/** Move the selected unit as an arrow key says: by one, or with Shift by ten. */
export function moveUnit(run, { key, shiftKey }) {
  if (!MOVES[key]) return false;
  const { signal, feature, y, x } = run.selected;
  const [dx, dy] = MOVES[key].map((move) => move * signal.stride * (shiftKey ? 10 : 1));
  const within = (index, size) => Math.max(0, Math.min(index, size - 1));
  if (signal.width * signal.height === 1) {
    run.select(signal, { feature: within(feature + dx + dy, signal.depth), y, x });
  } else {
    run.select(signal, {
      feature,
      y: within(y + dy, signal.height),
      x: within(x + dx, signal.width),
    });
  }
  return true;
}

/** Round up to two digits, so that a colour bar's label is the very value at its end. */
function roundedUp(value) {
  const power = 10 ** (Math.floor(Math.log10(value)) - 1);
  return Number((Math.ceil(value / power - 1e-4) * power).toPrecision(2));
}

export class MapPanel {
  constructor(run, name, feature) {
    Object.assign(this, { run, fixed: feature, signal: run.signals.get(name), plot: new Plot() });
    const { signal, plot } = this;
    [this.heading, this.note] = [element("h3"), element("p", "caption")];
    const bar = element("div", "title", this.heading);
    this.inPyramid = run.hasPyramids && feature === null && signal.depth === run.channels.length;
    this.asBars = signal.width * signal.height === 1 && !this.inPyramid;
    if (feature === null && signal.depth > 1 && !this.inPyramid && !this.asBars) {
      const entries = signal.features.map((each, index) => [each, index]);
      this.menu = menu(`Feature of ${name}`, "most active", entries, (chosen) => {
        run.view.set({ features: new Map(run.view.features).set(name, chosen) });
      });
      bar.append(this.menu);
    }
    const pictures = element("div", "pictures", plot.node);
    pictures.classList.toggle("tall", signal.width < 1.15 * signal.height);
    this.node = element("div", "panel", bar, this.note, pictures);
    this.node.dataset.signal = name;
    if (signal.gate && run.layers.includes(name) && !this.asBars && !run.trial) {
      this.factors = [new Plot(), new Plot()];
      const [drive, gate] = this.factors.map(({ node }) => node);
      const labels = ["drive", "× gate"].map((text) => element("span", "", ...explained(text)));
      pictures.append(element("div", "factors", labels[0], drive, labels[1], gate));
    }
    for (const each of [plot, ...(this.factors ?? [])]) each.onClick((x, y) => this.#choose(x, y));
    plot.onKey(`${name}: Enter chooses the most active unit, and arrows move it`, (event) => {
      if (event.key !== "Enter" && run.selected?.signal === signal) return moveUnit(run, event);
      if (!/^(Enter|Arrow)/.test(event.key)) return false;
      run.select(signal, signal.strongest(this.feature));
      return true;
    });
  }

  #choose(x, y) {
    const { run, signal } = this;
    const bar = Math.max(0, Math.min(Math.floor(x), signal.depth - 1));
    run.select(signal, { feature: this.asBars ? bar : this.feature, ...signal.nearest(x, y) });
  }

  /** The feature that this panel shows of a signal, which may be another run's. */
  #featureOf(signal, run) {
    if (this.inPyramid) return Math.min(run.pyramid, signal.depth - 1);
    const chosen = String(this.fixed ?? run.view.features.get(signal.name) ?? "");
    if (signal.features[chosen] !== undefined) return Number(chosen);
    if (signal.depth === 1) return 0;
    const peaks = signal.features.map((_, feature) => signal.strongest(feature).value);
    return peaks.indexOf(Math.max(...peaks));
  }

  /** The values at the ends of the colour bar, which are the same in every run. */
  #range() {
    const peers = this.run.peers(this.signal);
    const peaks = peers.map(([signal, run]) => {
      if (!run.view.fit) return Math.max(signal.high, -signal.low);
      const values = signal.plane(this.#featureOf(signal, run));
      return values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    });
    const high = roundedUp(Math.max(...peaks) || 1);
    return [peers.some(([signal]) => signal.low < 0) ? -high : 0, high];
  }

  draw() {
    const { run, plot } = this;
    const signal = this.signal.seek(run.step);
    const zone = run.signals.get(run.zones.get(signal.name))?.seek(run.step);
    const range = this.#range();
    this.feature = this.#featureOf(signal, run);
    if (this.menu) this.menu.value = run.view.features.get(signal.name) ?? "";
    const feature = signal.depth > 1 && !this.asBars ? ` · ${signal.features[this.feature]}` : "";
    const size = this.inPyramid ? ` (${signal.width}×${signal.height})` : "";
    setText(this.heading, `${signal.name}${size}${feature}`);
    const picked = run.picked && run.layerOf(run.contest.signal) === signal && run.picked;
    const state = [signal.version, signal.warning, zone?.version, zone?.warning, this.feature];
    const sizes = this.factors?.map(({ width, height }) => [width, height]);
    if (!plot.begin(...state, run.selected, picked, String([range, sizes]))) return;
    setExplained(this.note, signal.warning || (zone ? beamShare(zone, this.feature) : ""));
    this.note.classList.toggle("stale", Boolean(signal.warning || zone?.warning));
    if (this.asBars) return this.#bars();
    this.#map(range);
    plot.clipped(() => {
      const { clamps } = signal;
      if (clamps)
        plot.held(signal, clamps.plane(this.feature), `${clamps.applied} ${this.feature}`);
      if (zone && !zone.warning) plot.zones(zone, zone.drive.plane(this.feature));
    });
    const outline = picked && run.contest.corners(picked);
    if (outline) plot.markPolygon(outline, PICKED);
    const unit = run.selected;
    if (unit?.signal === signal && unit.feature === this.feature) {
      const corners = [-0.5, 0.5].flatMap((side) => signal.pixel(unit.x + side, unit.y + side));
      plot.mark(plot.rectangle(corners), UNIT);
    }
  }

  #map([low, high]) {
    const { run, plot, signal, feature } = this;
    const palette = run.palettes[low < 0 ? "diverging" : "sequential"];
    const labels = [high, low].map(brief);
    const right = 16 + Math.max(...labels.map((label) => plot.measure(label)));
    plot.place(signal.extent, [32, 7, right, 20], true);
    const colours = [palette, low, high];
    paint(
      plot,
      signal,
      `${signal.version} ${feature} ${high}`,
      () => signal.plane(feature),
      colours,
    );
    plot.axes("", "", 1);
    const [left, top, wide, tall] = plot.box;
    const [x, length] = [left + wide + 5, Math.max(tall, 28)];
    const y = top + (tall - length) / 2;
    plot.raster(COLOUR_BAR, palette, [x, y, 7, length], (pixels) =>
      pixels.set(palette.toReversed()),
    );
    plot.text(labels[0], x + 10, y + 4, "left");
    plot.text(labels[1], x + 10, y + length - 7, "left");
    if (!this.factors) return;
    const [drive, gate] = this.factors;
    for (const each of this.factors) each.shown = null;
    if (!drive.begin() || !gate.begin()) return;
    for (const each of this.factors) each.place(signal.extent, [1, 1, 1, 1], true);
    const version = `${signal.drive.applied} ${feature} ${high}`;
    paint(drive, signal, version, () => signal.drivePlane(feature), colours);
    const opening = signal.gate.seek(run.step);
    paint(gate, opening, `${opening.version} ${feature}`, () => opening.plane(feature), [
      GREYS,
      0,
      1,
    ]);
    gate.axes(null, null);
  }

  #bars() {
    const { run, plot, signal } = this;
    const { context } = plot;
    const peers = run.peers(signal).map(([each]) => each);
    const low = Math.min(...peers.map((each) => each.low));
    const high = Math.max(...peers.map((each) => each.high)) || 1;
    const widest = Math.max(...signal.features.map((name) => plot.measure(name)));
    const room = (plot.width - 54) / signal.depth;
    const upright = widest + 4 > room;
    const below = upright ? Math.min(widest + 8, plot.height / 2) : 20;
    plot.place([0, high, signal.depth, low], [48, 7, 6, below]);
    plot.axes(null, "");
    const every = Math.ceil(13 / room);
    signal.features.forEach((name, feature) => {
      const colour = feature === this.feature ? PASS : LOSER;
      const held = signal.clamps?.levels[feature] >= 0;
      const [value] = signal.plane(feature);
      plot.fill(colour, ...plot.rectangle([feature + 0.15, value, feature + 0.85, 0]));
      const chosen = run.selected?.signal === signal && run.selected.feature === feature;
      if (chosen || held) {
        plot.mark(plot.rectangle([feature, high, feature + 1, low]), chosen ? UNIT : HELD);
      }
      if (feature % every) return;
      context.save();
      context.translate(plot.x(feature + 0.5), plot.y(low) + (upright ? 5 : 11));
      if (upright) context.rotate(-Math.PI / 2);
      plot.text(name, 0, 0, upright ? "right" : "center", INK, upright ? below - 6 : undefined);
      context.restore();
    });
  }

  /** The numbers that are on show, as rows under `MapPanel.HEADINGS`. */
  rows() {
    const { signal, run } = this;
    const { width, stride } = signal.drive;
    const features = this.asBars ? signal.features.keys() : [this.feature];
    return [...features].flatMap((feature) => {
      const [drive, gate] = [signal.drivePlane(feature), signal.gate?.plane(feature, signal.drive)];
      return Array.from(signal.plane(feature), (activation, i) => {
        const [y, x] = [Math.floor(i / width) * stride, (i % width) * stride];
        const unit = [signal.name, signal.features[feature], y, x];
        const values = [drive[i], gate?.[i] ?? 1, activation, signal.warning];
        return [run.step, ...unit, signal.x.centre[x], signal.y.centre[y], ...values];
      });
    });
  }

  static HEADINGS = "step signal feature row column x y drive gate activation note".split(" ");
}

function paint(plot, signal, version, values, [palette, low, high]) {
  const rectangle = plot.rectangle(signal.extentOf(signal.drive));
  plot.clipped(() =>
    plot.raster(signal.drive, version, rectangle, (pixels) => {
      const [plane, gain] = [values(), 255 / (high - low)];
      for (let i = 0; i < pixels.length; i++) {
        pixels[i] = palette[Math.max(0, Math.min(255, (plane[i] - low) * gain + 0.5)) | 0];
      }
    }),
  );
}

/** Say how much of a layer the beam takes in, and how much of it has won. */
function beamShare(zone, feature) {
  if (zone.warning) return "zones left out";
  const [levels, pass] = [zone.drive.plane(feature), 1.5 / zone.drive.quantum];
  let [within, passed] = [0, 0];
  for (const level of levels) {
    if (level > 0) within++;
    if (level > pass) passed++;
  }
  const share = (count) => `${Number(((100 * count) / levels.length).toPrecision(2))}%`;
  return within ? `beam ${share(within)}, pass zone ${share(passed)}` : "outside the beam";
}
