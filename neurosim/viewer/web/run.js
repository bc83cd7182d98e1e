// One recording: its state at the current step, and its panels.

import { CompetitionPanel } from "neurosim/competition.js";
import { Contest } from "neurosim/contest.js";
import { EvidencePanel } from "neurosim/evidence.js";
import { ImagePanel } from "neurosim/image.js";
import { ItemsPanel } from "neurosim/items.js";
import { Maps, outputsCard } from "neurosim/maps.js";
import { countUpTo, Film } from "neurosim/series.js";
import { Signal } from "neurosim/signal.js";
import { story } from "neurosim/story.js";
import { element, setExplained, setText } from "neurosim/text.js";
import { ItemContest, Trial } from "neurosim/trial.js";
import { trialStory } from "neurosim/trial_story.js";
import { UnitPanel } from "neurosim/unit.js";

export class Run {
  /** `page` has what the runs share: `view`, `palettes`, and the list of them `all`. */
  static async unpack(data, page) {
    const unpacked = await Promise.all(data.signals.map(Signal.unpack));
    const signals = new Map(unpacked.map((signal) => [signal.name, signal]));
    for (const signal of unpacked) signal.gate = signals.get(signal.gateName);
    const stimulus = data.stimulus && (await Film.unpack(data.stimulus));
    return new Run({ ...data, ...page, signals, stimulus });
  }

  constructor(data) {
    Object.assign(this, data);
    this.zones = new Map(Object.entries(data.zones));
    this.ends = this.fixations.map((fixation) => fixation.end_step);
    this.hasRetina = this.parameters.retina === "true";
    this.shotNoise = this.parameters.shot_noise === "true";
    this.trial &&= new Trial(this, this.trial);
    const Kind = this.trial ? ItemContest : Contest;
    this.contests = this.competitions.map((row) => new Kind(this, row));
    this.gating = Number(this.parameters.gating ?? 1);
    this.maps = new Maps(this);
    const first = this.trial ? [ItemsPanel, EvidencePanel] : [ImagePanel];
    const leading = [...first, CompetitionPanel].map((Panel) => new Panel(this));
    const outputs = this.output ? [outputsCard(this)] : [];
    this.panels = [...leading, this.maps, ...outputs, new UnitPanel(this)];
    this.node = element("article", "run", ...this.panels.map(({ node }) => node));
    this.head = this.#head();
  }

  #head() {
    const model = this.model ? `${this.model}, ${this.parameters.wta}` : "a network of your own";
    const summary = element("p", this.complete ? "summary" : "summary incomplete");
    setText(summary, `${model} · ${this.ending}`);
    [this.now, this.story, this.happened] = ["now", "story", "events"].map((name) =>
      element("p", name),
    );
    this.happened.hidden = this.events.every((event) => event.kind === "restart");
    const title = element("div", "title", element("h1", "", this.name), summary);
    return element("div", "head", title, this.now, this.story, this.happened);
  }

  /** Work out what is on show at a step. Every run does so before any is drawn. */
  moveTo(step) {
    this.step = step;
    this.completed = countUpTo(this.ends, step);
    // The fixation that is being worked on, which at its last step is also complete.
    this.fixation = countUpTo(this.ends, step - 1);
    const chosen = this.channels.findIndex(({ name }) => name === this.view.pyramid);
    // The beam stays up for a step after its fixation.
    this.winning = this.pyramids[countUpTo(this.ends, step - 2)] ?? this.pyramids.at(-1) ?? 0;
    this.pyramid = chosen >= 0 ? chosen : this.winning;
    this.contest = this.#contest();
    const [run, competition, member] = this.view.competitor;
    const own = run === this.index && competition === this.contest?.competition;
    this.picked = own ? this.contest.drawn[member] : undefined;
    if (this.picked && this.hasPyramids) this.pyramid = this.picked.feature;
    this.#findUnit();
  }

  draw() {
    const { step, msPerStep } = this;
    // A phase is recorded from the step that decides on it, which still shows the last one's work.
    const phases = [...new Set([this.phaseAt(step - 1), this.phaseAt(step)])].filter(Boolean);
    const clock = this.trial?.clock(step) ?? `${Number((step * msPerStep).toPrecision(9))} ms`;
    const time = msPerStep ? ` (${clock})` : "";
    setText(this.now, [`step ${step}${time}`, phases.join(" → ")].filter(Boolean).join(" · "));
    setExplained(this.story, this.trial ? trialStory(this) : story(this));
    const listed = (label, wanted) => {
      const names = this.events.filter(wanted).map(eventName);
      return names.length ? `${label}: ${names.join("; ")}. ` : "";
    };
    const acting = listed("Now in effect", (event) => event.step === step - 1 && !event.routine);
    setExplained(this.happened, acting + listed("At this step", (event) => event.step === step));
    for (const panel of this.panels) panel.draw();
  }

  phaseAt(step) {
    return this.stages[countUpTo(this.stages, step, ([start]) => start) - 1]?.[1];
  }

  /** The names of the signals whose drive changes at a step. */
  changedAt(step) {
    const changes = ({ drive }) => drive.steps[countUpTo(drive.steps, step) - 1] === step;
    return [...this.signals.values()].filter(changes).map(({ name }) => name);
  }

  /** Whether a competition is in a pyramid, or among all of them. */
  shows({ feature }, pyramid) {
    return !this.hasPyramids || feature < 0 || feature === pyramid;
  }

  /** The latest competition to have started. The one before it is first left to finish. */
  #contest() {
    const { contests, step } = this;
    const latest = (start) => {
      let i = countUpTo(contests, start, (each) => each.start) - 1;
      while (i >= 0 && !this.shows(contests[i], this.pyramid)) i--;
      return contests[i];
    };
    const [old, next] = [latest(step - 1), latest(step)];
    const goesOn = old?.outcome === "settled" && old.fixation === next.fixation;
    const found = goesOn || old?.end >= step ? old : next;
    return this.thinned && found?.fixation + 1 < this.fixation ? undefined : found;
  }

  /** A layer or, if it was not recorded, its zone, which has the same axes. */
  layerOf(name) {
    return this.signals.get(name) ?? this.signals.get(this.zones.get(name));
  }

  /** The same signal in each run that has it, with that run. */
  peers(signal) {
    return this.all.flatMap((run) => {
      const own = run.signals.get(signal.name);
      return own ? [[own.seek(run.step), run]] : [];
    });
  }

  select(signal, { feature, y, x }, changes = {}) {
    this.view.set({ unit: [this.index, signal.name, feature, y, x], ...changes });
  }

  /** Take the chosen unit or, if it is another run's, the one at its place in this. */
  #findUnit() {
    if (this.unitFor === this.view.unit) return;
    this.unitFor = this.view.unit;
    const [run, name, feature, y, x] = this.view.unit;
    const [source, signal] = [this.all[run]?.signals.get(name), this.signals.get(name)];
    const place = [source?.x.centre[x], source?.y.centre[y]];
    const own = source === signal ? feature : signal?.features.indexOf(source?.features[feature]);
    this.selected = null;
    if (signal?.features[own] === undefined || place.includes(undefined)) return;
    const unit = { feature: own, ...signal.nearest(...place) };
    this.selected = { signal, ...unit, at: signal.history(unit) };
  }

  /** Select, for a place on the image, the unit there in the finest map on show. */
  selectBeneath(x, y) {
    const maps = this.maps.panels.filter((panel) => !panel.asBars && !this.windowed(panel.signal));
    const [finest] = maps.toSorted((a, b) => b.signal.width - a.signal.width);
    if (!finest) return;
    const { signal } = finest;
    const place = signal.nearest(x, y);
    if (!finest.inPyramid) return this.select(signal, { feature: finest.feature, ...place });
    const feature = this.#pyramidAt(x, y);
    const shown = feature === this.pyramid ? {} : { pyramid: this.channels[feature].name };
    this.select(signal, { feature, ...place }, { ...shown, competitor: [] });
  }

  /** The pyramid of the fixation at a place, or else the one that is ever most driven there. */
  #pyramidAt(x, y) {
    const away = ({ orientation, length, thickness, ...centre }) => {
      const angle = ((orientation ?? 0) * Math.PI) / 180;
      const [cos, sin, dx, dy] = [Math.cos(angle), Math.sin(angle), x - centre.x, y - centre.y];
      const across = Math.abs(dx * sin + dy * cos) / thickness;
      return Math.max(across, (2 * Math.abs(dx * cos - dy * sin)) / length);
    };
    const near = this.fixations.flatMap((each, index) => (away(each) <= 1 ? [index] : []));
    const [soonest] = near.sort(
      (a, b) => Math.abs(a - this.fixation) - Math.abs(b - this.fixation),
    );
    if (soonest !== undefined) return this.pyramids[soonest];
    const bottom = this.layers.map((name) => this.signals.get(name)).find(Boolean);
    if (!bottom) return this.pyramid;
    const place = bottom.nearest(x, y);
    const peaks = this.channels.map((_, feature) =>
      Math.max(...bottom.drive.trace({ feature, ...place })),
    );
    return Math.max(...peaks) > 0 ? peaks.indexOf(Math.max(...peaks)) : this.pyramid;
  }

  /** Whether a signal's axes are those of a window that follows attention. */
  windowed(signal) {
    return this.hasWindow && this.layers.includes(signal.name);
  }

  /** The left, top, right and bottom of the pixels that some rows and columns look at. */
  field(signal, [left, top, right, bottom]) {
    const own = [signal.x.reach[0][left], signal.y.reach[0][top]];
    own.push(signal.x.reach[1][right], signal.y.reach[1][bottom]);
    if (!this.windowed(signal)) return own;
    const window = this.signals.get("window")?.seek(this.step).drive;
    if (!window || window.stale) return null;
    const [y, x, side] = Array.from(window.levels, (level) => Math.round(level * window.quantum));
    const zoom = side ? side / this.windowSide : 1;
    const [height, width] = this.imageShape;
    return own.map((pixel, i) => {
      const scaled = i < 2 ? Math.floor(pixel * zoom) : Math.ceil((pixel + 1) * zoom) - 1;
      return Math.max(0, Math.min((i % 2 ? y : x) + scaled, (i % 2 ? height : width) - 1));
    });
  }

  /** The selected unit's `field`, if there is one and it is known. */
  receptiveField() {
    const { signal, y, x } = this.selected ?? {};
    return signal ? this.field(signal, [x, y, x, y]) : null;
  }
}

export const eventName = ({ kind, detail }) =>
  kind === "stimulus" ? "a new frame" : `${kind} ${detail}`.trim();
