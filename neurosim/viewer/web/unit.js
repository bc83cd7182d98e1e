// One unit over time: its drive, its gate, and the activation that they give.

import { caption, card } from "neurosim/card.js";
import { INK, Plot, SOFT, UNIT } from "neurosim/drawing.js";
import { element, legend, placeName, setExplained, setText } from "neurosim/text.js";

const [DRIVE, GATE] = ["#b7bec9", "#009e73"];
const INVITATION =
  "Click a map or the image to follow a unit; or reach one with Tab, press Enter, and move with the arrows.";

export class UnitPanel {
  constructor(run) {
    Object.assign(this, { run, plot: new Plot(), heading: element("h2"), caption: caption() });
    this.outputs = ["activation", "drive", "gate"].map((name) =>
      Object.assign(element("output"), { name }),
    );
    const keys = legend([
      [UNIT, "activation "],
      [DRIVE, "drive "],
      [GATE, "gate "],
    ]);
    for (const [i, key] of keys.entries()) key.append(this.outputs[i]);
    this.zoom = Object.assign(element("input"), { type: "checkbox" });
    this.zoom.addEventListener("change", () => run.view.set({ zoom: this.zoom.checked }));
    const key = element(
      "div",
      "legend",
      ...keys,
      element("label", "", this.zoom, "this fixation only"),
    );
    const parts = [this.caption, this.plot.node, key];
    this.node = card(run, "unit", this.heading, () => this.#rows(), ...parts);
  }

  /** The unit's values at the first and last step of a span, and at each change between. */
  #points([first, last]) {
    const { signal, at } = this.run.selected;
    const steps = new Set([
      first,
      ...signal.moments.filter((step) => first < step && step < last),
      last,
    ]);
    return [...steps].map((step) => ({ step, ...at(step) }));
  }

  #rows() {
    const { selected, firstStep, lastStep } = this.run;
    const steps = Array.from(
      { length: selected ? lastStep - firstStep + 1 : 0 },
      (_, i) => firstStep + i,
    );
    const rows = steps.map((step) => {
      const { drive, gate, activation, stale } = selected.at(step);
      return stale ? [step, null, null, null] : [step, drive, gate, activation];
    });
    return [["step", "drive", "gate", "activation"], ...rows];
  }

  #describe() {
    const { selected, step, view } = this.run;
    if (!selected) {
      setExplained(this.heading, "Unit");
      const absent = view.unit.length && this.run.all.some((run) => run.selected);
      setExplained(this.caption, absent ? "This run has no such unit." : INVITATION);
      for (const output of this.outputs) setText(output, "");
      return;
    }
    const { signal, feature, y, x, at } = selected;
    const where = this.run.windowed(signal) ? " of the window" : "";
    const place =
      signal.width * signal.height > 1 &&
      `${placeName(signal.x.centre[x], signal.y.centre[y])} px${where}`;
    const name = `${signal.name}, ${signal.features[feature]}`;
    setExplained(this.heading, place ? `Unit at ${place}: ${name}` : `Unit: ${name}`);
    const [now, field] = [at(step), this.run.receptiveField()];
    const digits = Math.max(0, -Math.round(Math.log10(signal.drive.quantum)));
    for (const output of this.outputs) {
      setText(output, now[output.name].toFixed(output.name === "gate" ? 3 : digits));
    }
    // A product is rounded once more as it is written.
    const error = signal.error + (signal.gate ? signal.drive.quantum / 2 : 0);
    const facts = [
      `row ${y}, column ${x}`,
      field && `RF x ${field[0]}…${field[2]}, y ${field[1]}…${field[3]}`,
      `± ${Number((1.05 * error).toPrecision(2))}`,
      now.held && "held by a lesion or clamp",
      signal.seek(step).warning,
    ];
    setExplained(this.caption, facts.filter(Boolean).join(" · "));
  }

  draw() {
    const { run, plot } = this;
    const { selected, step, view, ends, fixation } = run;
    this.zoom.checked = view.zoom;
    this.#describe();
    if (!plot.begin(selected, step, view.zoom) || !selected) return;
    const own = view.zoom ? [ends[fixation - 1], ends[fixation]] : [];
    const [first = run.firstStep, last = run.lastStep] = own;
    const [low, high] = rangeOf(run.all.map((each) => each.selected).filter(Boolean));
    const pad = 0.06 * (high - low);
    plot.place([first, high + pad, Math.max(last, first + 1), low - pad], [54, 7, 26, 33]);
    plot.backdrop(`${view.unit} ${first} ${last}`, () => {
      const points = this.#points([first, last]);
      plot.axes("step", "activation");
      this.#curve(points, ({ drive }) => drive, DRIVE, 4.5);
      if (selected.signal.gate) {
        this.#curve(points, ({ gate }) => low + gate * (high - low), GATE, 1.3);
        const right = plot.box[0] + plot.box[2];
        plot.text(1, right + 5, plot.y(high), "left", GATE);
        plot.text(0, right + 5, plot.y(low) - 3, "left", GATE);
        if (plot.box[3] > 70) plot.upright("gate", right + 12, plot.y((low + high) / 2), GATE);
      }
      this.#curve(points, ({ activation }) => activation, UNIT, 1.8);
    });
    plot.fill(SOFT, plot.x(step) - 0.5, plot.box[1], 1, plot.box[3]);
    const { activation, stale } = selected.at(step);
    if (!stale) plot.dot(plot.x(step), plot.y(activation), 3, INK);
  }

  /** Draw values that hold from one point to the next. A gap marks changes that were left out. */
  #curve(points, value, colour, width) {
    const [{ plot }, path] = [this, new Path2D()];
    points.forEach((point, i) => {
      if (point.stale) return;
      const [x, y] = [plot.x(point.step), plot.y(value(point))];
      path[points[i - 1]?.stale ? "moveTo" : "lineTo"](x, y);
      path.lineTo(Math.max(plot.x(points[i + 1]?.step ?? point.step), x + 1), y);
    });
    plot.stroke(path, colour, width);
  }
}

/** The least and greatest value that any of some units ever has. */
function rangeOf(units) {
  for (const unit of units) {
    const parts = [unit.signal.drive, unit.signal.clamps].filter(Boolean);
    unit.range ??= [
      Math.min(...parts[0].trace(unit)),
      Math.max(...parts.flatMap((part) => part.trace(unit))),
    ];
  }
  const high = Math.max(...units.map(({ range }) => range[1])) || units[0].signal.high || 1;
  return [Math.min(...units.map(({ range }) => range[0])), high];
}
