// The running competition: each competitor's activity over time.

import { caption, card } from "neurosim/card.js";
import { BAND, INK, PICKED, Plot } from "neurosim/drawing.js";
import { brief, counted, element, legend, setExplained } from "neurosim/text.js";

export class CompetitionPanel {
  constructor(run) {
    Object.assign(this, { run, plot: new Plot(), heading: element("h2"), caption: caption() });
    this.key = element("div", "legend");
    const parts = [this.caption, this.plot.node, this.key];
    this.node = card(run, "competition", this.heading, () => this.#rows(), ...parts);
    this.plot.onClick((step, activity) => this.#pickNearest(step, activity));
    this.plot.onKey("Competition: Enter, up and down choose a competitor", ({ key }) => {
      const move = { Enter: 1, ArrowDown: 1, ArrowUp: -1 }[key];
      const drawn = run.contest?.drawn;
      if (!move || !drawn) return false;
      this.#pick((drawn.indexOf(run.picked) + move + drawn.length) % drawn.length);
      return true;
    });
  }

  #pick(member) {
    const { view, index, contest } = this.run;
    view.set({ competitor: [index, contest.competition, member] });
  }

  #pickNearest(step, activity) {
    const { contest } = this.run;
    const { times } = contest;
    const i = Math.min(contest.reached(step), times.length - 2);
    const part = (step - contest.start - times[i]) / (times[i + 1] - times[i]);
    const gaps = contest.drawn.map(({ curve }) =>
      Math.abs(curve[i] + part * (curve[i + 1] - curve[i]) - activity),
    );
    this.#pick(gaps.indexOf(Math.min(...gaps)));
  }

  #rows() {
    const { contest } = this.run;
    const rows = (contest?.drawn ?? []).flatMap((member, number) => {
      const [x, y] = contest.centre(member) ?? [];
      const facts = [contest.competition, number, member.won, contest.featureOf(member), x, y];
      return contest.times.map((time, i) => [
        ...facts,
        member.drive,
        contest.start + time,
        member.curve[i],
      ]);
    });
    return ["competition competitor won feature x y drive step activity".split(" "), ...rows];
  }

  #describe() {
    const { contest, picked, contests, thinned } = this.run;
    if (!contest) {
      setExplained(this.heading, "Competition");
      const any = contests.length || thinned;
      setExplained(
        this.caption,
        any ? "None to show at this step." : "No competition was recorded.",
      );
      return this.key.replaceChildren();
    }
    const { label, venue, rule, outcome, steps, theta } = contest;
    setExplained(
      this.heading,
      `Competition in ${venue}${label === "across" ? ", between pyramids" : ""}`,
    );
    const course = `${rule}: ${outcome} after ${counted(steps, "step")} (no. ${contest.competition})`;
    const chosen =
      picked &&
      `Chosen: ${contest.nameOf(picked)}, with drive ${brief(picked.drive)}${contest.luck}`;
    setExplained(this.caption, `${course}. ${chosen || "Click a curve"}.`);
    const keys = legend([...contest.key, theta && [`${BAND}70`, `θ = ${brief(theta)}`]]);
    this.key.replaceChildren(...keys);
  }

  draw() {
    const { run, plot } = this;
    const { contest, picked } = run;
    if (!this.described || this.described.some((was, i) => was !== [contest, picked][i]))
      this.#describe();
    this.described = [contest, picked];
    const reached = contest?.reached(run.step);
    if (!plot.begin(contest, picked, reached)) return;
    plot.box = null;
    if (!contest) return;
    const { start, end, low, best, theta, times, drawn } = contest;
    plot.place([start, 1.06 * best || 1, end, low], [54, 7, 26, 33]);
    if (theta) {
      // The band overhangs the axes, so that it shows however many winners lie in it.
      const first = Math.max(...drawn.map(({ curve }) => curve[0]));
      const [x, y, width, height] = plot.rectangle([start, first, end, Math.max(first - theta, 0)]);
      plot.fill(`${BAND}70`, x, y, width + 12, height);
      plot.text("θ", x + width + 18, y + height / 2, "center", INK);
    }
    plot.axes("step", "activity");
    for (const member of [...drawn.toReversed(), picked].filter(Boolean)) {
      const [colour, width] = member === picked ? [PICKED, 3] : contest.penOf(member);
      const points = times.map((time, i) => [plot.x(start + time), plot.y(member.curve[i])]);
      plot.line(points.slice(reached), `${colour}38`, width);
      plot.line(points.slice(0, reached + 1), `${colour}c0`, width);
      plot.dot(...points[reached], width + 1, colour);
    }
  }
}
