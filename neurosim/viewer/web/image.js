// The stimulus, with what attention is doing to it.

import {
  element,
  INHIBIT,
  INK,
  legend,
  PASS,
  Plot,
  SOFT,
  setText,
  UNIT,
} from "neurosim/drawing.js";

const MOST_IN_PATH = 20;
const INHIBITED = "#5d3a9b";
const INHIBITED_BGR = 0x9b3a5d;

export class ImagePanel {
  constructor(run) {
    this.run = run;
    this.plot = new Plot();
    const ofImage = (name) => (run.model ? run.signals.get(name) : undefined);
    this.veils = ["inhibition", "suppression"].map(ofImage).filter(Boolean);
    this.gate = ofImage("gate");
    this.zones = Object.values(run.zones).map(ofImage);
    const keys = [
      this.zones.length && [PASS, "pass zone"],
      this.zones.length && [INHIBIT, "inhibit zone"],
      this.gate && [PASS, "open gate"],
      this.veils.length && [INHIBITED, "inhibited"],
      [UNIT, "unit's RF"],
    ];
    this.warning = element("span", "stale");
    this.facts = element("div", "facts");
    const title = element("div", "title", element("h2", "", "Image and scanpath"), this.warning);
    const key = element("div", "legend", ...legend(keys.filter(Boolean)));
    this.node = element("section", "card image", title, this.plot.node, key, this.facts);
    this.plot.onClick((across, down) => run.selectBeneath(across, down));
  }

  draw() {
    const { run, plot } = this;
    this.#describe();
    const stimulus = run.stimulus?.seek(run.step);
    const overlays = [...this.veils, ...this.zones, this.gate].filter(Boolean);
    const old = [stimulus, ...overlays.map((each) => each.seek(run.step))].filter(
      (each) => each?.stale,
    );
    setText(this.warning, old.length ? "partly out of date" : "");
    const field = run.receptiveField();
    const versions = overlays.map(({ applied, stale }) => (stale ? -applied : applied));
    const state = [stimulus?.picture, run.completed, run.fixation, String(field), ...versions];
    if (!plot.begin(...state)) return;
    if (!stimulus) return plot.say("This recording has no stimulus.");
    const [height, width] = run.imageShape;
    plot.place([-0.5, -0.5, width - 0.5, height - 0.5], [40, 6, 10, 29], true);
    plot.picture(stimulus.picture, plot.box);
    plot.axes("x (px)", "y (px)", 1);
    plot.clipped(() => {
      for (const veil of this.veils) this.#veil(veil);
      this.#beam();
      if (field) {
        const [left, top, right, bottom] = field;
        plot.mark(plot.rectangle([left - 0.5, top - 0.5, right + 0.5, bottom + 0.5]), UNIT);
      }
    });
    this.#scanpath();
  }

  #veil(signal) {
    const levels = signal.flattened();
    const opacity = (165 * signal.quantum) / (signal.high || 1);
    this.plot.raster(signal, signal.applied, this.plot.rectangle(signal.extent), (pixels) => {
      for (let i = 0; i < pixels.length; i++)
        pixels[i] = INHIBITED_BGR | ((levels[i] * opacity) << 24);
    });
  }

  /** Draw the lowest layer that the beam has reached, or the open gate. */
  #beam() {
    const { plot, gate } = this;
    if (gate && !gate.stale) plot.outline(gate, gate.flattened(), 1, PASS, 2);
    for (const zone of this.zones.toReversed()) {
      const levels = zone.flattened();
      if (!zone.stale && levels.some(Boolean)) return plot.zones(zone, levels);
    }
  }

  #scanpath() {
    const { run, plot } = this;
    const first = Math.max(0, run.completed - MOST_IN_PATH);
    const shown = run.fixations.slice(first, run.completed);
    const points = shown.map(({ x, y }) => [plot.x(x), plot.y(y)]);
    plot.line(points, "#ffffffb0", 3);
    plot.line(points, INK, 1);
    const latest = shown.at(-1);
    if (latest?.length) {
      const { length, thickness, orientation } = latest;
      const zoom = plot.x(1) - plot.x(0);
      const [local, path] = [new Path2D(), new Path2D()];
      local.rect(-length / 2, -thickness / 2, length, thickness);
      path.addPath(
        local,
        new DOMMatrix()
          .translate(...points.at(-1))
          .rotate(-orientation || 0)
          .scale(zoom),
      );
      plot.clipped(() => plot.stroke(path, PASS, 1));
    }
    points.forEach(([x, y], i) => {
      // The number stands off the fixation, so as not to hide what was attended.
      const repeats = points.slice(0, i).filter((point) => point[0] === x && point[1] === y).length;
      const [left, top] = [x + 13 + 17 * (repeats % 3), Math.max(y - 15, 10)];
      const last = i === points.length - 1;
      plot.stroke(plot.dot(x, y, 2, last ? PASS : INK), "white");
      plot.stroke(
        plot.dot(left, top, first + i > 99 ? 11 : 8, last ? PASS : "white"),
        last ? "white" : SOFT,
      );
      plot.text(first + i, left, top + 0.5, "center", last ? "white" : INK);
    });
  }

  #describe() {
    const { completed, fixations } = this.run;
    if (this.described === completed) return;
    this.described = completed;
    const { onset_step, steps, end_step, ...fields } = fixations[completed - 1] ?? {};
    const facts = Object.entries(fields).map(([name, value]) => {
      const shown =
        typeof value === "number" ? String(Number(value.toFixed(value < 10 ? 3 : 1))) : value;
      return element("span", "", element("small", "", name), shown ?? "none");
    });
    const span = this.run.paired ? "" : `, chosen in steps ${onset_step} to ${end_step}`;
    const none = fixations.length ? "No fixation yet" : "No fixations";
    const title = element("h3", "", completed ? `Fixation ${completed - 1}${span}` : none);
    this.facts.replaceChildren(title, ...facts);
  }
}
