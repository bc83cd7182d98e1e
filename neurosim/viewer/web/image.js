// The stimulus, with what attention is doing to it.

import { drawBadges } from "neurosim/badges.js";
import { caption, card } from "neurosim/card.js";
import {
  BAND,
  EYE,
  HELD,
  INHIBIT,
  INHIBITED,
  INK,
  LOSER,
  PASS,
  PICKED,
  Plot,
  packed,
  UNIT,
} from "neurosim/drawing.js";
import { moveUnit } from "neurosim/map.js";
import { element, explained, legend, setExplained } from "neurosim/text.js";

const MOST_IN_PATH = 20;

export class ImagePanel {
  constructor(run, title = "Image and scanpath") {
    this.run = run;
    this.plot = new Plot();
    const ofImage = (name) => (run.model && !run.trial ? run.signals.get(name) : undefined);
    this.veils = ["inhibition", "suppression"].map(ofImage).filter(Boolean);
    this.gate = ofImage("gate");
    this.eye = ofImage(run.eye);
    this.zones = [...run.zones.values()].map(ofImage);
    this.held = [...run.signals.values()].filter((each) => each.clamps && !run.windowed(each));
    this.cues = run.events.filter(({ kind }) => kind === "cue");
    const keys = legend([
      ...this.key,
      this.held.length && [HELD, "lesion or clamp"],
      this.cues.length && [BAND, "cue"],
      [UNIT, "chosen unit's RF"],
      run.contests.length && [PICKED, "chosen competitor"],
    ]);
    [this.note, this.facts] = [caption(), element("div", "facts")];
    const parts = [this.plot.node, this.note, element("div", "legend", ...keys), this.facts];
    const heading = element("h2", "", title);
    this.node = card(run, "image", heading, () => this.#rows(), ...parts);
    this.plot.onClick((x, y) => run.selectBeneath(x, y));
    this.plot.onKey(
      "Image: Enter chooses the unit at the fixation, and arrows move it",
      (event) => {
        if (event.key !== "Enter" && run.selected) return moveUnit(run, event);
        if (!/^(Enter|Arrow)/.test(event.key) || !run.stimulus) return false;
        const [height, width] = run.imageShape;
        const { x = width / 2, y = height / 2 } = run.fixations[run.fixation] ?? {};
        run.selectBeneath(x, y);
        return true;
      },
    );
  }

  /** The legend's entries for what `drawAttention` and `scanpath` draw. */
  get key() {
    return [
      [INK, "fixation"],
      this.eye && [EYE, "eye"],
      this.zones.length && [PASS, "pass zone"],
      this.zones.length && [INHIBIT, "inhibit zone"],
      !this.zones.length && this.run.contests.length && [LOSER, "competitor"],
      this.gate && [PASS, "open gate"],
      this.veils.length && [INHIBITED, "inhibition of return"],
    ];
  }

  /** The step, if competitors are ringed at it, since then each step is drawn afresh. */
  get moment() {
    const { step, contest } = this.run;
    return !this.zones.length && step <= contest?.end && step;
  }

  #rows() {
    const rows = this.run.fixations.map(({ plural, ...fields }, fixation) => ({
      fixation,
      ...fields,
    }));
    return [Object.keys(rows[0] ?? { fixation: 0, x: 0, y: 0 }), ...rows.map(Object.values)];
  }

  draw() {
    const { run, plot } = this;
    this.describe();
    const stimulus = run.stimulus?.seek(run.step);
    if (!stimulus) return setExplained(this.note, "This recording has no stimulus.");
    const overlays = [...this.veils, ...this.zones, this.gate, this.eye].filter(Boolean);
    const series = [
      ...overlays.map(({ drive }) => drive),
      ...this.held.map(({ clamps }) => clamps),
    ];
    const versions = series.map((each) =>
      each.seek(run.step).stale ? -each.applied : each.applied,
    );
    const field = run.receptiveField();
    const cue = this.cues.findLast(({ step }) => step < run.step)?.circle;
    const state = [stimulus.picture, stimulus.stale, run.completed, String(field), run.picked, cue];
    if (!plot.begin(...state, this.moment, ...versions)) return;
    const [height, width] = run.imageShape;
    plot.place([-0.5, -0.5, width - 0.5, height - 0.5], [48, 7, 8, 33], true);
    plot.picture(stimulus.picture, plot.box);
    plot.axes("x (px)", plot.box[3] > 40 ? "y (px)" : "", 1);
    plot.clipped(() => {
      for (const veil of this.veils) this.#veil(veil);
      for (const each of this.held) plot.held(each, each.clamps.flattened(), each.clamps.applied);
      if (cue) this.ring(cue.map(Number), BAND, 3);
      this.drawAttention();
      if (field) {
        const [left, top, right, bottom] = field;
        plot.mark(plot.rectangle([left - 0.5, top - 0.5, right + 0.5, bottom + 0.5]), UNIT);
      }
      if (run.picked) this.drawPicked(run);
    });
    const old = [stimulus, ...series].some((each) => each.stale) && "Partly out of date.";
    setExplained(this.note, [this.scanpath(), old].filter(Boolean).join(" "));
  }

  drawAttention() {
    if (this.eye && !this.eye.drive.stale) this.#eye();
    this.#beam();
    if (this.moment !== false) this.#competitors(this.run.contest);
  }

  drawPicked({ contest, picked }) {
    const corners = contest.corners(picked);
    if (corners) this.plot.markPolygon(corners, PICKED);
  }

  #veil(signal) {
    const { drive } = signal;
    const [levels, colour] = [drive.flattened(), packed(INHIBITED, 0)];
    const opacity = (165 * drive.quantum) / (drive.high || 1);
    this.plot.raster(
      drive,
      drive.applied,
      this.plot.rectangle(signal.extentOf(drive)),
      (pixels) => {
        for (let i = 0; i < pixels.length; i++) pixels[i] = colour | ((levels[i] * opacity) << 24);
      },
    );
  }

  ring([x, y, radius], colour, width) {
    const { plot } = this;
    const path = plot.dot(plot.x(x), plot.y(y), plot.x(radius) - plot.x(0), "transparent");
    plot.stroke(path, "white", width + 2);
    plot.stroke(path, colour, width);
  }

  /** Draw sights that are open in the middle, where the fixation is marked. */
  #eye() {
    const { plot, eye } = this;
    const [x, y] = [plot.x(eye.plane(0)[0]), plot.y(eye.plane(1)[0])];
    const path = plot.dot(x, y, 9, "transparent");
    for (const side of [-1, 1]) {
      path.moveTo(x + 5 * side, y);
      path.lineTo(x + 15 * side, y);
      path.moveTo(x, y + 5 * side);
      path.lineTo(x, y + 15 * side);
    }
    plot.stroke(path, INK, 4);
    plot.stroke(path, EYE, 2);
  }

  /** Ring the competitors that are drawn, each as large as it is active. */
  #competitors(contest) {
    const largest = 11 / (this.plot.x(1) - this.plot.x(0));
    for (const member of contest.drawn.toReversed()) {
      const centre = contest.centre(member);
      const share = member.curve[contest.reached(this.run.step)] / contest.best;
      if (centre && share > 0) this.ring([...centre, largest * Math.sqrt(share)], LOSER, 1.5);
    }
  }

  /** Draw the lowest layer that the beam has reached, or the open gate. */
  #beam() {
    const { plot, gate } = this;
    if (gate && !gate.drive.stale) {
      plot.outline(gate.drive, gate.extentOf(gate.drive), gate.drive.flattened(), 1, PASS, 2);
    }
    for (const zone of this.zones.toReversed()) {
      const levels = zone.drive.flattened();
      if (!zone.drive.stale && levels.some(Boolean)) return plot.zones(zone, levels);
    }
  }

  /** Draw the latest fixations, and say which are left out. */
  scanpath() {
    const { run, plot } = this;
    const first = Math.max(0, run.completed - MOST_IN_PATH);
    const points = run.fixations
      .slice(first, run.completed)
      .map(({ x, y }) => [plot.x(x), plot.y(y)]);
    plot.line(points, "#ffffffb0", 3);
    plot.line(points, INK, 1);
    const numbered = run.completed - drawBadges(plot, points, first);
    const span = (from, to) =>
      to - from > 1 ? `Fixations ${from} to ${to - 1} are` : `Fixation ${from} is`;
    return [
      first && `${span(0, first)} not drawn.`,
      numbered > first && `${span(first, numbered)} not numbered, for lack of room.`,
    ]
      .filter(Boolean)
      .join(" ");
  }

  describe() {
    const { completed, fixations } = this.run;
    if (this.described === completed) return;
    this.described = completed;
    const { onset_step, steps, end_step, plural, ...fields } = fixations[completed - 1] ?? {};
    const facts = Object.entries(fields).map(([name, value]) => {
      const shown = typeof value === "number" ? Number(value.toFixed(value < 10 ? 3 : 1)) : value;
      return element("span", "", element("small", "", ...explained(name)), ` ${shown ?? "none"}`);
    });
    const none = fixations.length ? "No fixation yet" : "No fixations";
    const title = completed
      ? `Fixation ${completed - 1}, chosen in steps ${onset_step} to ${end_step}`
      : none;
    this.facts.replaceChildren(element("h3", "", title), ...facts);
  }
}
