// A trial's display, with each item marked by what attention is doing to it.

import { INHIBIT, INHIBITED, INK, PASS, PICKED } from "neurosim/drawing.js";
import { ImagePanel } from "neurosim/image.js";
import { element } from "neurosim/text.js";

export class ItemsPanel extends ImagePanel {
  constructor(run) {
    super(run, "Display");
    const inhibition = run.signals.get("inhibition");
    this.inhibition = run.trial.items.map(({ row, column }) =>
      inhibition.history({ feature: 0, y: row, x: column }),
    );
    this.facts.append(element("h3", "", run.trial.setting), "The letters name the items.");
  }

  get key() {
    return [
      [INHIBIT, "competing (thicker is more active)"],
      [PASS, "attended"],
      [INHIBITED, "inhibition of return"],
    ];
  }

  get moment() {
    return this.run.step;
  }

  describe() {}

  /** For each item: its share of the greatest activity, whether attended, and how inhibited. */
  get marks() {
    const { trial, contest, step } = this.run;
    const competing = this.run.phaseAt(step) === "select" ? (contest?.drawn ?? []) : [];
    const accepted = trial.looks.filter(({ fate, stop }) => fate === "accepted" && stop <= step);
    const looks = [...trial.looksAt(step).filter(({ won }) => won), ...accepted];
    return trial.items.map((item, number) => {
      const member = competing.find((each) => contest.itemOf(each) === item);
      return {
        item,
        share: member ? member.curve[contest.reached(step)] / contest.best : 0,
        attended: looks.some((look) => look.item === item),
        inhibition: Math.max(0, Math.min(this.inhibition[number](step).activation, 1)),
      };
    });
  }

  drawAttention() {
    const { plot, marks } = this;
    const radius = plot.x(this.run.trial.radius) - plot.x(0);
    for (const { item, share, attended, inhibition } of marks) {
      const opacity = Math.round(165 * inhibition).toString(16);
      const veil = INHIBITED + opacity.padStart(2, "0");
      const ring = plot.dot(plot.x(item.x), plot.y(item.y), radius, veil);
      if (share > 0) plot.stroke(ring, INHIBIT, 0.3 + 3.5 * share);
      if (attended) this.ring([item.x, item.y, this.run.trial.radius], PASS, 3);
    }
  }

  drawPicked({ contest, picked, trial }) {
    const centre = contest.centre(picked);
    if (centre) this.ring([...centre, 1.2 * trial.radius], PICKED, 2.5);
  }

  /** Several items are attended at once, or none, so they are lettered and no path is drawn. */
  scanpath() {
    const { plot } = this;
    const { items, radius } = this.run.trial;
    for (const { name, x, y } of items) {
      const right = Math.min(plot.x(x + 0.8 * radius), plot.width - 7);
      const at = [right, Math.max(plot.y(y - 0.8 * radius), 7)];
      plot.line([[plot.x(x + 0.4 * radius), plot.y(y - 0.4 * radius)], at], "#c8c8c8");
      plot.dot(...at, 6.5, "#ffffffd8");
      plot.text(name, at[0], at[1] + 0.5, "center", INK);
    }
    return "";
  }
}
