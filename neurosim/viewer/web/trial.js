// A reaction-time trial, as `page_trial.py` stores it, and its competitions.

import { Contest } from "neurosim/contest.js";
import { INK, LOSER, PASS } from "neurosim/drawing.js";
import { counted, placeName } from "neurosim/text.js";

export class Trial {
  constructor(run, data) {
    Object.assign(this, data, { run });
    this.looks = data.looks.map((look) => ({ ...look, item: this.items[look.item] }));
    /** The fixation that led to a response, if any did. */
    this.decision = run.fixations.find(({ response }) => response !== null);
  }

  /** A step's time by the trial's clock. */
  ms(step) {
    return Number(((step - this.zero) * this.run.msPerStep).toPrecision(9));
  }

  clock(step) {
    const ms = this.ms(step);
    return ms < 0 ? `${-ms} ms before the clock starts` : `${ms} ms on the clock`;
  }

  /** The looks that gather evidence at a step, or begin or end at it. */
  looksAt(step) {
    return this.looks.filter(({ start, stop }) => start <= step && step <= stop);
  }
}

/** A competition between the items and the give-up unit, which is at no place. */
export class ItemContest extends Contest {
  itemOf({ y, x, length }) {
    if (!length) return null;
    return this.run.trial.items.find(({ row, column }) => row === y && column === x);
  }

  get giveUp() {
    return this.drawn.find((member) => !this.itemOf(member));
  }

  corners(member) {
    return this.itemOf(member) && super.corners(member);
  }

  centre(member) {
    const item = this.itemOf(member);
    return item && [item.x, item.y];
  }

  featureOf(member) {
    const item = this.itemOf(member);
    return item ? `item ${item.name}` : "give-up unit";
  }

  nameOf(member) {
    const centre = this.centre(member);
    return centre ? `${this.featureOf(member)} at ${placeName(...centre)}` : "the give-up unit";
  }

  penOf(member) {
    return member === this.giveUp ? [INK, 2.2] : super.penOf(member);
  }

  get key() {
    const items = this.count - 1;
    if (this.outcome !== "settled") {
      return [
        [LOSER, counted(items, "item")],
        [INK, "give-up unit"],
      ];
    }
    const won = this.winners - this.giveUp.won;
    return [
      [PASS, `${counted(won, "item")} won`],
      [LOSER, `${items - won} lost`],
      [INK, `give-up unit ${this.giveUp.won ? "won" : "lost"}`],
    ];
  }
}
