// The cards that hold a run's maps, in tabs, and its output units.

import { caption, card } from "neurosim/card.js";
import { HELD, INHIBIT, LOSER, PASS, UNIT } from "neurosim/drawing.js";
import { MapPanel, menu } from "neurosim/map.js";
import { button, element, legend, setExplained } from "neurosim/text.js";

const OF_TRIAL = {
  Priority:
    "A cell is an item's place. Its priority is guidance × (1 + onset) × (1 − inhibition) × gate.",
  Evidence:
    "Evidence is 0 until an item passes the gate, and stays when that shuts. Empty cells' gates never shut.",
  Likeness: "Above 0, likeness speaks for the response, and below 0 against. A trace adds to it.",
};

export class Maps {
  constructor(run) {
    this.run = run;
    const { view } = run;
    this.grid = element("div", "grid");
    this.groups = run.groups.map(([title, members]) => ({
      title,
      tab: button(title, "", () => view.set({ tab: title })),
      panels: members.map(([name, feature]) => new MapPanel(run, name, feature)),
    }));
    const bar = element("div", "choices", ...this.groups.map(({ tab }) => tab));
    if (run.hasPyramids) {
      const entries = run.channels.map(({ name }) => [name, name]);
      this.menu = menu("Pyramid", "the winning pyramid", entries, (name) => this.#turnTo(name));
      bar.append(this.menu);
    }
    this.fit = Object.assign(element("input"), { type: "checkbox" });
    this.fit.addEventListener("change", () => view.set({ fit: this.fit.checked }));
    bar.append(element("label", "", this.fit, "fit colours to each step"));
    const keys = legend([
      run.zones.size && [PASS, "pass zone"],
      run.zones.size && [INHIBIT, "inhibit zone"],
      [...run.signals.values()].some(({ clamps }) => clamps) && [HELD, "lesion or clamp"],
      [UNIT, "chosen unit"],
    ]);
    this.note = caption("No signal was recorded.");
    const rows = () => [MapPanel.HEADINGS, ...this.panels.flatMap((panel) => panel.rows())];
    this.node = card(
      run,
      "maps",
      bar,
      rows,
      this.grid,
      element("div", "legend", ...keys, this.note),
    );
    this.panels = [];
  }

  /** Show another pyramid, and take the chosen unit along. */
  #turnTo(pyramid) {
    const { run } = this;
    const { signal, y, x } = run.selected ?? {};
    const feature = signal?.features.indexOf(pyramid || run.channels[run.winning].name);
    const changes = { pyramid, competitor: [] };
    if (feature >= 0) run.select(signal, { feature, y, x }, changes);
    else run.view.set(changes);
  }

  draw() {
    const { run } = this;
    const group = this.groups.find(({ title }) => title === run.view.tab) ?? this.groups[0];
    this.fit.checked = run.view.fit;
    const known = run.channels.some(({ name }) => name === run.view.pyramid);
    if (this.menu) this.menu.value = known ? run.view.pyramid : "";
    if (group && group.panels !== this.panels) this.#open(group);
    for (const panel of this.panels) panel.draw();
  }

  #open(group) {
    this.panels = group.panels;
    for (const { tab } of this.groups) tab.ariaPressed = tab === group.tab;
    this.grid.replaceChildren(...this.panels.map(({ node }) => node));
    const window = this.panels.some(({ signal }) => this.run.windowed(signal));
    const gated = this.panels.some(({ factors }) => factors);
    const meaning = `Colour is activation${gated ? ": drive × gate (black is shut)" : ""}.`;
    const retina = this.run.hasRetina && this.panels.some(({ signal }) => signal.name === "bias");
    const bias = retina ? " The bias holds the retina's weighting, which follows the eye." : "";
    const axes = `Axes are pixels of the ${window ? "window" : "image"}.`;
    setExplained(
      this.note,
      (this.run.trial && OF_TRIAL[group.title]) || `${meaning}${bias} ${axes}`,
    );
  }
}

export function outputsCard(run) {
  const bars = new MapPanel(run, run.output, null);
  const rows = () => [MapPanel.HEADINGS, ...bars.rows()];
  const keys = legend([
    [PASS, "highest activation"],
    [LOSER, "others"],
  ]);
  const parts = [bars.plot.node, element("div", "legend", ...keys)];
  const node = card(run, "outputs", element("h2", "", "Output units"), rows, ...parts);
  return { node, draw: () => bars.draw() };
}
