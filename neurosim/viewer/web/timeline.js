// Time: laying one run, or two, along one axis, and drawing it.

import { INK, PASS, Plot, SOFT, ticks, UNIT } from "neurosim/drawing.js";
import { countUpTo } from "neurosim/signal.js";

const SAME_PLACE = 1; // Pixels.
const KINDS = ["feature", "orientation", "scale", "shape", "number"];
const PHASE_COLOURS = new Map([
  ["interpret", "#cfd5de"],
  ["idle", "#eceff3"],
  ["fixate", PASS],
  ["inhibit", "#5d3a9b"],
]);
const OTHER_COLOURS = ["#a9d8f3", "#56b4e9", "#0072b2", "#e69f00", "#009e73", "#f0e442", "#cc79a7"];

/** The first fixation at which two runs differ, and how; null if none does. */
export function divergence(first, second) {
  const [tall, wide] = [0, 1].map((axis) => first.imageShape[axis] / second.imageShape[axis]);
  const count = Math.max(first.fixations.length, second.fixations.length);
  for (let index = 0; index < count; index++) {
    const [a, b] = [first.fixations[index], second.fixations[index]];
    if (!a || !b) return { index, how: `only ${(a ? first : second).name} has it` };
    const apart = Math.hypot(a.x + 0.5 - (b.x + 0.5) * wide, a.y + 0.5 - (b.y + 0.5) * tall);
    if (apart > SAME_PLACE) return { index, how: `${apart.toFixed(1)} px apart` };
    const kind = KINDS.find((name) => name in a && name in b && a[name] !== b[name]);
    if (kind) return { index, how: `${kind} ${a[kind] ?? "none"} and ${b[kind] ?? "none"}` };
  }
  return null;
}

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
    const colour = (name) =>
      PHASE_COLOURS.get(name) ?? OTHER_COLOURS[others++ % OTHER_COLOURS.length];
    this.colours = new Map([...phases].map((name) => [name, colour(name)]));
  }

  /** The step that a run shows at a position. */
  step(run, position) {
    const [steps, i] = [this.knots[run], Math.max(countUpTo(this.marks, position - 1) - 1, 0)];
    return Math.min(steps[i] + position - this.marks[i], steps[i + 1]);
  }

  /** The first position at which a run shows a step. */
  #position(run, step) {
    const i = Math.max(countUpTo(this.knots[run], step - 1) - 1, 0);
    return this.marks[i] + step - this.knots[run][i];
  }

  draw(position) {
    const { plot } = this;
    if (!plot.begin(position)) return;
    const { width, height } = plot.canvas;
    plot.place([0, 0, this.length || 1, 1], [8, 17, 8, this.runs.length > 1 ? 15 : 21]);
    if (this.backdrop?.width === width && this.backdrop.height === height) {
      plot.context.putImageData(this.backdrop, 0, 0);
    } else {
      this.#bands();
      this.#labels();
      this.backdrop = plot.context.getImageData(0, 0, width, height);
    }
    const [x, [, top, , tall]] = [plot.x(position), plot.box];
    plot.line(
      [
        [x, top - 3],
        [x, top + tall + 3],
      ],
      "white",
      5,
    );
    plot.line(
      [
        [x, top - 3],
        [x, top + tall + 3],
      ],
      INK,
      2,
    );
    plot.dot(x, top + tall + 3, 4.5, INK);
  }

  #bands() {
    const { plot, runs } = this;
    runs.forEach(({ stages, events, ends, name }, run) => {
      const [top, bottom] = [run / runs.length, (run + 0.92) / runs.length];
      const band = (colour, from, to) => {
        const [left, right] = [Math.max(from - 0.5, 0), Math.min(to + 0.5, this.length)];
        plot.fill(colour, ...plot.rectangle([left, top, right, bottom]));
      };
      stages.forEach(([start, phase], i) => {
        const last = (stages[i + 1]?.[0] ?? runs[run].lastStep + 1) - 1;
        band(
          this.colours.get(phase) ?? "#eceff3",
          this.#position(run, start),
          this.#position(run, last),
        );
      });
      ends.forEach((end, i) => {
        const waitsFrom = this.#position(run, end) + 1;
        if (waitsFrom <= this.marks[i + 1]) band("white", waitsFrom, this.marks[i + 1]);
      });
      const middle = plot.y((top + bottom) / 2);
      for (const { step } of events) {
        plot.stroke(plot.dot(plot.x(this.#position(run, step)), middle, 3, UNIT), "white");
      }
      if (runs.length > 1) {
        plot.text(
          `${run ? "lower" : "upper"}: ${name}`,
          run ? plot.width - 8 : 8,
          plot.height - 6,
          run ? "right" : "left",
        );
      }
    });
  }

  #labels() {
    const { plot, runs } = this;
    const [, top, width, height] = plot.box;
    plot.text("fixation", 8, 7, "left");
    const last = this.marks.length - 3;
    let taken = 34;
    ticks(0, last, width / 45, 1).forEach((index) => {
      const x = plot.x(this.marks[index + 1]);
      if (x - taken < 14 + 6 * String(index).length) return;
      taken = x;
      plot.line(
        [
          [x, top - 4],
          [x, top],
        ],
        INK,
      );
      plot.text(index, x, 7, "center", INK);
    });
    if (runs.length > 1) return;
    const { firstStep, lastStep } = runs[0];
    for (const step of ticks(firstStep, lastStep, width / 90, 1)) {
      const x = plot.x(step - firstStep);
      plot.line(
        [
          [x, top + height],
          [x, top + height + 3],
        ],
        SOFT,
      );
      if (step === firstStep) plot.text(`step ${step}`, x, top + height + 13, "left");
      else plot.text(step, x, top + height + 13, x > width - 8 ? "right" : "center");
    }
  }
}
