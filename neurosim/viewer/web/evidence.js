// A trial's evidence about each attended item, between its two bounds, and the response.

import { caption, card } from "neurosim/card.js";
import { INK, Plot, SOFT } from "neurosim/drawing.js";
import { element, explained, legend } from "neurosim/text.js";

const HEADINGS = "fixation item x y response step ms evidence".split(" ");
const MOTOR = "#e4e8ee";

export class EvidencePanel {
  constructor(run) {
    Object.assign(this, { run, plot: new Plot() });
    const { outcome, targets, colours, decision, looks } = run.trial;
    const keys = legend([
      ...targets.map((name, index) => [colours[index], `for “${name}”`]),
      decision && [MOTOR, "motor time"],
      [INK, "now"],
    ]);
    const note = caption(
      looks.length ? "A letter names each curve's item." : "No item was attended.",
    );
    const parts = [
      element("p", "outcome", outcome),
      this.plot.node,
      element("div", "legend", ...keys, note),
    ];
    const heading = element("h2", "", ...explained("Evidence that an attended item is a target"));
    this.node = card(run, "evidence", heading, () => this.#rows(), ...parts);
  }

  #rows() {
    const { trial } = this.run;
    const rows = trial.looks.flatMap(({ fixation, item, start, evidence }) =>
      evidence.flatMap((curve, response) => {
        const facts = [fixation, item.name, item.x, item.y, trial.targets[response]];
        return curve.map((value, i) => [...facts, start + i, trial.ms(start + i), value]);
      }),
    );
    return [HEADINGS, ...rows];
  }

  draw() {
    const { plot } = this;
    const { trial, step, all } = this.run;
    if (!plot.begin(step)) return;
    // Trials that are side by side share their axis.
    const times = all.flatMap((run) => run.trial?.span ?? []);
    const [low, high] = trial.limits;
    plot.place([Math.min(...times), high, Math.max(...times), low], [58, 17, 10, 33]);
    if (trial.decision) {
      const { end_step, rt_ms } = trial.decision;
      plot.fill(MOTOR, ...plot.rectangle([trial.ms(end_step), high, rt_ms, low]));
    }
    plot.axes("ms since the clock started", null);
    this.#bounds();
    this.#moments();
    plot.fill(INK, plot.x(trial.ms(step)) - 0.75, plot.box[1], 1.5, plot.box[3]);
    for (const look of trial.looks) this.#look(look);
    for (const [stop, height, names] of trial.letters) {
      plot.text(names, plot.x(trial.ms(stop)), plot.y(height) + 0.5, "center", INK);
    }
  }

  #bounds() {
    const { plot } = this;
    const [left, , width] = plot.box;
    for (const [bound, name] of ["reject 0", "accept 1"].entries()) {
      plot.fill(SOFT, left - 3, plot.y(bound) - 0.5, width + 3, 1);
      plot.text(name, left - 5, plot.y(bound), "right", INK);
    }
    plot.text(0.5, left - 5, plot.y(0.5), "right");
  }

  /** Mark the key press and then the clock's start, whose name gives way to the other. */
  #moments() {
    const { plot } = this;
    const [, top, , height] = plot.box;
    let taken = plot.width;
    for (const [ms, name] of this.run.trial.moments.toReversed()) {
      for (let y = -3; y < height - 2; y += 6) plot.fill(SOFT, plot.x(ms) - 0.5, top + y, 1, 3);
      const wide = plot.measure(name);
      const start = Math.min(plot.x(ms) - wide / 2, taken - wide);
      plot.text(name, start, top - 9, "left", INK);
      taken = start - 8;
    }
  }

  /** Draw an item's curves, faintly where they are still to come. */
  #look({ start, stop, evidence }) {
    const { plot } = this;
    const { trial, step } = this.run;
    const reached = Math.min(step, stop) - start;
    evidence.forEach((curve, response) => {
      const points = curve.map((value, i) => [plot.x(trial.ms(start + i)), plot.y(value)]);
      const colour = trial.colours[response];
      plot.line(points.slice(Math.max(reached, 0)), `${colour}50`, 1.5);
      if (reached < 0) return;
      plot.line(points.slice(0, reached + 1), colour, 1.8);
      plot.dot(...points[reached], 2.8, colour);
    });
  }
}
