// A recorded competition, as `page_competitions.py` stores it.

import { LOSER, PASS } from "neurosim/drawing.js";
import { countUpTo } from "neurosim/series.js";
import { counted, placeName } from "neurosim/text.js";

export class Contest {
  constructor(run, row) {
    Object.assign(this, row, { run, start: row.start_step, rows: row.members, members: null });
    // One that is settled from the start still takes a step.
    this.end = this.start + Math.max(this.steps, 1);
    this.times = this.samples.length > 1 ? this.samples : [0, 1];
    /** Old recordings do not say how many competed besides those that they hold. */
    this.count = this.entrants || this.competitors;
    this.noun = run.entrant ?? (this.label === "regions" ? "region" : "unit");
    /** Words to follow a drive, if it is not simply what the competitor's layer gives. */
    this.luck = run.shotNoise ? " after shot noise" : "";
  }

  /** The competitors that are drawn: the winners first, and each kind from the most driven. */
  get drawn() {
    const { curveLevels } = this.run;
    const scale = Math.max(this.best, -this.low) / curveLevels;
    this.members ??= this.rows.map(([won, feature, y, x, length, thickness, drive, ...curve]) => ({
      ...{ won: won === 1, feature, y, x, length, thickness },
      drive: (drive * this.drive) / curveLevels,
      curve: this.times.map((_, i) => (curve[i] ?? curve.at(-1)) * scale),
    }));
    return this.members;
  }

  /** The index in `times` that a step has reached. */
  reached(step) {
    return Math.max(countUpTo(this.times, step - this.start) - 1, 0);
  }

  /** Where it is held, such as "layer2 of edge 90". */
  get venue() {
    if (this.noun === "region") return "the saliency map";
    const pyramid = this.run.hasPyramids && this.run.channels[this.feature]?.name;
    return [this.signal || this.label || "the network", pyramid].filter(Boolean).join(" of ");
  }

  /** A competitor's corners in pixels, if its layer was recorded. */
  corners({ feature, y, x, length, thickness }) {
    const signal = this.run.layerOf(this.signal);
    if (!signal) return null;
    const { steep = false, shear = 0 } = this.run.channels[feature] ?? {};
    return [
      [0, 0],
      [length, 0],
      [length, thickness],
      [0, thickness],
    ].map(([along, across]) => {
      const offsets = [along - 0.5, across - 0.5 + (length > 1 ? shear * (along - 0.5) : 0)];
      const [dx, dy] = steep ? offsets.toReversed() : offsets;
      return signal.pixel(x + dx, y + dy);
    });
  }

  centre(member) {
    const corners = this.corners(member);
    return corners && [0, 1].map((axis) => (corners[0][axis] + corners[2][axis]) / 2);
  }

  featureOf(member) {
    return (
      this.run.channels[member.feature]?.name ??
      this.run.layerOf(this.signal)?.features[member.feature]
    );
  }

  /** The colour and the width of a competitor's curve. */
  penOf(member) {
    return [member.won ? PASS : LOSER, 1.2];
  }

  /** The entries of a legend for those colours. */
  get key() {
    const { outcome, winners, count, drawn, entrants } = this;
    const won = drawn.filter((member) => member.won).length;
    const rest = counted(count - winners, outcome === "settled" ? "loser" : "competitor");
    return [
      outcome === "settled" && [PASS, `${counted(winners, "winner")} (${won} drawn)`],
      [LOSER, `${rest}${entrants ? "" : " recorded"} (${drawn.length - won} drawn)`],
    ];
  }

  /** Name a competitor, such as "the RF of edge 90 at x 84, y 54". */
  nameOf(member) {
    const centre = this.centre(member);
    const kind = this.feature < 0 && this.noun !== "region" && this.featureOf(member);
    const place = centre ? `at ${placeName(...centre)}` : `in row ${member.y}, column ${member.x}`;
    return `the ${this.noun} ${kind ? `of ${kind} ` : ""}${place}`;
  }
}
