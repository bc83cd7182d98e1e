// Time: laying one run, or two, along one axis, and drawing it.

import { HELD, INHIBITED, INK, PASS, Plot, SOFT, ticks } from "neurosim/drawing.js";
import { countUpTo } from "neurosim/series.js";

const PHASE_COLOURS = new Map([
  ["interpret", "#cfd5de"],
  ["idle", "#eceff3"],
  ["fixate", PASS],
  ["inhibit", INHIBITED],
]);
const TRIAL_COLOURS = new Map([
  ["select", "#56b4e9"],
  ["identify", PASS],
  ["rest", "#cfd5de"],
  ["respond", "#8a94a3"],
]);
const OTHER_COLOURS = ["#a9d8f3", "#56b4e9", "#0072b2", "#e69f00", "#009e73", "#f0e442", "#cc79a7"];

/**
 * Each fixation takes as many positions as the slower run needs for it, and the quicker run waits
 * at the step that completes it. With one run, a position is a step.
 */
export class Timeline {
  constructor(runs, canvas) {
    this.runs = runs;
    this.plot = new Plot(canvas);
    const count = Math.max(...runs.map((run) => run.ends.length));
    // For each run, and for the axis: the start, the end of each fixation, and the end.
    this.knots = runs.map(({ firstStep, ends, lastStep }) => [
      firstStep,
      ...Array.from({ length: count + 1 }, (_, i) => ends[i] ?? lastStep),
    ]);
    this.marks = [0];
    for (let i = 0; i <= count; i++) {
      this.marks.push(
        this.marks[i] + Math.max(...this.knots.map((steps) => steps[i + 1] - steps[i])),
      );
    }
    this.length = this.marks.at(-1);
    const phases = new Set(
      runs.flatMap((run) => run.stages.map(([, name]) => name)).filter(Boolean),
    );
    let others = 0;
    const known = new Map([
      ...PHASE_COLOURS,
      ...(runs.some((run) => run.trial) ? TRIAL_COLOURS : []),
    ]);
    const colour = (name) => known.get(name) ?? OTHER_COLOURS[others++ % OTHER_COLOURS.length];
    this.colours = new Map([...phases].map((name) => [name, colour(name)]));
  }

  /** The step that a run shows at a position. */
  step(run, position) {
    const [steps, i] = [this.knots[run], Math.max(countUpTo(this.marks, position - 1) - 1, 0)];
    return Math.min(steps[i] + position - this.marks[i], steps[i + 1]);
  }

  /** The first position at which a run shows a step. */
  position(run, step) {
    const i = Math.max(countUpTo(this.knots[run], step - 1) - 1, 0);
    return this.marks[i] + step - this.knots[run][i];
  }

  draw(position) {
    const { plot } = this;
    if (!plot.begin(position)) return;
    plot.place([0, 0, this.length || 1, 1], [8, 17, 8, 21]);
    plot.backdrop("", () => {
      this.#bands();
      this.#labels();
      this.#events();
    });
    const [x, [, top, , tall]] = [plot.x(position), plot.box];
    plot.fill("white", x - 2.5, top - 3, 5, tall + 6);
    plot.fill(INK, x - 1, top - 3, 2, tall + 6);
    plot.dot(x, top + tall + 2, 4, INK);
  }

  #bands() {
    const { plot, runs } = this;
    runs.forEach(({ stages, ends }, run) => {
      const [top, bottom] = [run / runs.length, (run + 0.92) / runs.length];
      const band = (colour, from, to) => {
        const [left, right] = [Math.max(from - 0.5, 0), Math.min(to + 0.5, this.length)];
        plot.fill(colour, ...plot.rectangle([left, top, right, bottom]));
      };
      stages.forEach(([start, phase], i) => {
        const last = (stages[i + 1]?.[0] ?? runs[run].lastStep + 1) - 1;
        band(
          this.colours.get(phase) ?? "#eceff3",
          this.position(run, start),
          this.position(run, last),
        );
      });
      ends.forEach((end, i) => {
        const waitsFrom = this.position(run, end) + 1;
        if (waitsFrom <= this.marks[i + 1]) band("white", waitsFrom, this.marks[i + 1]);
      });
    });
  }

  /** Mark frames and restarts with a notch, and interventions with a flag, named if there is room. */
  #events() {
    const { plot, runs } = this;
    const [left, , width, height] = plot.box;
    runs.forEach(({ events }, run) => {
      const [top, tall] = [plot.y(run / runs.length), (0.92 * height) / runs.length];
      const at = ({ step }) => plot.x(this.position(run, step));
      for (const event of events) if (event.routine) plot.fill(INK, at(event) - 0.5, top, 1, 4);
      let taken = 0;
      for (const event of events.filter(({ routine }) => !routine)) {
        const [x, wide] = [at(event), plot.measure(event.kind) + 8];
        plot.fill(HELD, x - 1.5, top - 2, 3, tall + 4);
        const start = Math.min(x, left + width - wide);
        if (start < taken) continue;
        plot.fill(HELD, start, top + tall / 2 - 7, wide, 14);
        plot.text(event.kind, start + 4, top + tall / 2, "left", "white");
        taken = start + wide;
      }
    });
  }

  #labels() {
    const { plot, runs } = this;
    const [, top, width, height] = plot.box;
    let taken = 0;
    /** Write a label at a tick, unless it would meet the last. */
    const label = (text, x, y, colour) => {
      const wide = plot.measure(text);
      const start = Math.max(2, Math.min(x - wide / 2, plot.width - wide - 2));
      if (start < taken) return;
      plot.text(text, start, y, "left", colour);
      taken = start + wide + 8;
    };
    if (this.marks.length > 2) label("fixation", 0, 7, SOFT);
    for (const index of this.marks.length > 2
      ? ticks(0, this.marks.length - 3, width / 45, 1)
      : []) {
      const x = plot.x(this.marks[index + 1]);
      plot.fill(INK, x - 0.5, top - 4, 1, 4);
      label(index, x, 7, INK);
    }
    taken = 0;
    const bottom = top + height + 14;
    if (runs.length > 1)
      return label("upper: the run on the left · lower: the run on the right", 0, bottom, SOFT);
    const { firstStep, lastStep } = runs[0];
    for (const step of ticks(firstStep, lastStep, width / 90, 1)) {
      const x = plot.x(step - firstStep);
      plot.fill(SOFT, x - 0.5, top + height, 1, 3);
      label(step === firstStep ? `step ${step}` : step, x, bottom, SOFT);
    }
  }
}
