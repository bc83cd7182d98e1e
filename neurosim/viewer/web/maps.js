// Pictures of signals: a map with a colour bar, or bars for units that have no place.

import {
  brief,
  element,
  INHIBIT,
  INK,
  LOSER,
  legend,
  PASS,
  Plot,
  setText,
  UNIT,
} from "neurosim/drawing.js";

const MOST_IN_A_ROW = 5;
const COLOUR_BAR = { width: 1, height: 256 };

function menu(label, automatic, names, changed) {
  const select = element("select", "", new Option(automatic, -1));
  select.append(...names.map((name, index) => new Option(name, index)));
  select.ariaLabel = label;
  select.addEventListener("change", changed);
  return select;
}

export class MapPanel {
  constructor(run, name, feature, title = name) {
    Object.assign(this, { run, fixed: feature, signal: run.signals.get(name), plot: new Plot() });
    const { signal, plot } = this;
    this.name = title;
    this.heading = element("h3", "", title);
    this.warning = element("span", "stale");
    const bar = element("div", "title", this.heading);
    this.inPyramid =
      run.hasPyramids && feature === null && signal.depth === run.pyramidNames.length;
    this.asBars = signal.area === 1 && !this.inPyramid;
    if (feature === null && signal.depth > 1 && !this.inPyramid && !this.asBars) {
      this.menu = menu(`Feature of ${name}`, "most active", signal.features, run.redraw);
      bar.append(this.menu);
    }
    bar.append(this.warning);
    this.node = element("div", "panel", bar, plot.node);
    this.node.dataset.signal = name;
    plot.onClick((across, down) => {
      if (this.asBars) run.select(signal, Math.floor(across * signal.depth));
      else run.select(signal, this.unitAt(across, down));
    });
  }

  unitAt(across, down) {
    const { area, width, height } = this.signal;
    return this.feature * area + Math.floor(down * height) * width + Math.floor(across * width);
  }

  #chosenFeature() {
    if (this.inPyramid) return this.run.pyramid;
    const chosen = this.fixed ?? Number(this.menu?.value ?? 0);
    return chosen >= 0 ? chosen : Math.floor(this.signal.strongest() / this.signal.area);
  }

  draw(stretch = false) {
    const { run, plot } = this;
    const signal = this.signal.seek(run.step);
    const zone = run.signals.get(run.zones[signal.name])?.seek(run.step);
    this.feature = this.#chosenFeature();
    const feature =
      signal.depth > 1 && !this.asBars && !(this.menu?.value >= 0)
        ? ` · ${signal.features[this.feature]}`
        : "";
    const size = this.inPyramid ? ` (${signal.fullShape[2]}×${signal.fullShape[1]})` : "";
    setText(this.heading, `${this.name}${size}${feature}`);
    setText(this.warning, signal.warning || (zone?.stale ? "zones left out" : ""));
    const state = [signal.applied, zone?.applied, zone?.stale, this.feature, run.selected, stretch];
    if (!plot.begin(...state)) return;
    const unit = run.selected?.signal === signal ? run.selected.unit : -1;
    if (this.asBars) this.#bars(unit);
    else this.#map(zone, unit, stretch);
  }

  #map(zone, unit, stretch) {
    const { run, plot, signal, feature } = this;
    const { width, height, quantum, area } = signal;
    const levels = signal.plane(feature);
    const signed = signal.low < 0;
    const peak = stretch ? levels.reduce((most, level) => Math.max(most, Math.abs(level)), 0) : 0;
    const high = peak * quantum || Math.max(signal.high, -signal.low) || 1;
    const low = signed ? -high : 0;
    const palette = run.palettes[signed ? "diverging" : "sequential"];
    plot.place(signal.extent, [40, 5, 40, 28], true);
    plot.raster(signal, `${signal.applied} ${feature} ${high}`, plot.box, (pixels) => {
      const [gain, offset] = [(255 * quantum) / (high - low), 0.5 - (255 * low) / (high - low)];
      for (let i = 0; i < area; i++) {
        pixels[i] = palette[Math.max(0, Math.min(255, levels[i] * gain + offset)) | 0];
      }
    });
    const units = run.windowed(signal) ? "window px" : "px";
    plot.axes(`x (${units})`, plot.box[3] > 90 ? `y (${units})` : "y", 1);
    if (zone && !zone.stale) plot.zones(zone, zone.plane(feature));
    const [left, top, wide, tall] = plot.box;
    if (Math.floor(unit / area) === feature) {
      const [x, y] = [unit % width, Math.floor((unit % area) / width)];
      const [dx, dy] = [wide / width, tall / height];
      plot.mark([left + x * dx, top + y * dy, dx, dy], UNIT);
    }
    const bar = left + wide + 5;
    plot.raster(COLOUR_BAR, signed, [bar, top, 7, tall], (pixels) =>
      pixels.set(palette.toReversed()),
    );
    plot.text(brief(Number(high.toPrecision(high < 10 ? 2 : 3))), bar + 10, top + 4, "left");
    plot.text(brief(Number(low.toPrecision(2))), bar + 10, top + tall - 4, "left");
    if (tall > 90)
      plot.upright(signal.name === "regions" ? "region" : "activation", bar + 17, top + tall / 2);
  }

  #bars(unit) {
    const { plot, signal } = this;
    const { context } = plot;
    const [low, high] = [signal.low, signal.high || 1];
    const widest = Math.max(...signal.features.map((name) => context.measureText(name).width));
    const slanted = widest > (plot.width - 46) / signal.depth;
    const below = slanted ? Math.min(0.8 * widest + 14, plot.height / 2) : 18;
    plot.place([0, high, signal.depth, low], [40, 6, 6, below]);
    plot.axes(null, "activation");
    const strongest = signal.strongest();
    signal.features.forEach((name, i) => {
      const value = signal.levels[i] * signal.quantum;
      const colour = i === strongest ? PASS : LOSER;
      plot.fill(colour, ...plot.rectangle([i + 0.15, value, i + 0.85, 0]));
      if (i === unit) plot.mark(plot.rectangle([i, high, i + 1, low]), UNIT);
      context.save();
      context.translate(plot.x(i + 0.5), plot.y(low) + 9);
      if (slanted) context.rotate(-0.9);
      plot.text(name, 0, 0, slanted ? "right" : "center", INK);
      context.restore();
    });
  }
}

/** The card that holds a run's maps, in tabs. */
export class Maps {
  constructor(run) {
    this.run = run;
    this.grid = element("div", "grid");
    this.groups = run.groups.map(([title, members], index) => {
      const tab = element("button", "", title);
      tab.addEventListener("click", () => {
        this.#open(index);
        run.redraw();
      });
      return { tab, panels: members.map(([name, feature]) => new MapPanel(run, name, feature)) };
    });
    const bar = element(
      "div",
      "title",
      element("div", "tabs", ...this.groups.map(({ tab }) => tab)),
    );
    if (run.pyramidNames.length) {
      this.menu = menu("Pyramid", "the winning pyramid", run.pyramidNames, run.redraw);
      const keys = legend([
        [PASS, "pass zone"],
        [INHIBIT, "inhibit zone"],
      ]);
      if (!run.paired) bar.append(element("span", "legend", ...keys));
      bar.append(this.menu);
    }
    this.stretch = element("input");
    this.stretch.type = "checkbox";
    this.stretch.addEventListener("change", run.redraw);
    bar.append(element("label", "", this.stretch, "fit colours to each step"));
    this.node = element("section", "card maps", bar, this.grid);
    this.panels = [];
    if (this.groups.length) this.#open(0);
    else this.grid.append(element("p", "caption", "No signal was recorded."));
  }

  #open(index) {
    this.panels = this.groups[index].panels;
    this.groups.forEach(({ tab }, i) => {
      tab.ariaPressed = i === index;
    });
    const count = this.panels.length;
    const columns = Math.ceil(count / Math.ceil(count / MOST_IN_A_ROW));
    if (!this.run.paired)
      this.grid.style.gridTemplateColumns = `repeat(${columns}, minmax(0, 1fr))`;
    this.grid.classList.toggle("one-row", count <= MOST_IN_A_ROW);
    this.grid.replaceChildren(...this.panels.map(({ node }) => node));
  }

  draw() {
    for (const panel of this.panels) panel.draw(this.stretch.checked);
  }
}
