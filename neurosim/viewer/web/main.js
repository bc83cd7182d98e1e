// Starting the page, and moving through time.

import { HELD, INK } from "neurosim/drawing.js";
import { addNotes, pairCard } from "neurosim/notes.js";
import { eventName, Run } from "neurosim/run.js";
import { inflate } from "neurosim/series.js";
import { counted, legend, useGlossary } from "neurosim/text.js";
import { Timeline } from "neurosim/timeline.js";
import { View } from "neurosim/view.js";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(new TextDecoder().decode(await inflate(byId("data").textContent)));
const palettes = Object.fromEntries(
  Object.entries(data.palettes).map(([name, bytes]) => [
    name,
    new Uint32Array(Uint8Array.from(bytes).buffer),
  ]),
);
useGlossary(data.glossary, byId("tip"));
const { pair } = data;
const view = new View(pair ? 0 : data.runs[0].firstStep, redraw);
export const runs = [];
const unpacking = data.runs.map((run, index) =>
  Run.unpack(run, { palettes, view, all: runs, index }),
);
runs.push(...(await Promise.all(unpacking)));
const timeline = new Timeline(runs, byId("timeline").querySelector("canvas"));
const interventions = runs
  .flatMap((run) => run.events.filter(({ routine }) => !routine).map((event) => ({ run, event })))
  .map(({ run, event }) => {
    const inEffect = Math.min(event.step + 1, run.lastStep);
    return { run, event, position: timeline.position(run.index, inEffect) };
  })
  .sort((a, b) => a.position - b.position);
let playing = null;
let pending = false;

/** Draw at the next frame, once, however many things have changed. */
function redraw() {
  if (pending) return;
  pending = true;
  document.body.ariaBusy = true;
  requestAnimationFrame(() => {
    pending = false;
    draw();
    document.body.ariaBusy = false;
  });
}

export function draw() {
  for (const run of runs) run.moveTo(timeline.step(run.index, view.position));
  for (const run of runs) run.draw();
  timeline.draw(view.position);
  byId("scrub").value = view.position;
  byId("scrub").ariaValueText = runs.map((run) => `step ${run.step}`).join(" and ");
}

function go(to, passing = false) {
  view.set({ position: Math.max(0, Math.min(timeline.length, to)) }, passing);
}

function pause() {
  cancelAnimationFrame(playing);
  playing = null;
  byId("play").textContent = "Play";
}

function play() {
  if (view.position === timeline.length) go(0);
  byId("play").textContent = "Pause";
  let [last, owed] = [null, 0];
  const advance = (now) => {
    // A hidden tab gets no frames, and should not leap ahead when it is shown again.
    owed += (Math.min(now - (last ?? now), 250) / 1000) * byId("speed").value;
    last = now;
    if (owed >= 1) go(view.position + Math.floor(owed), true);
    owed %= 1;
    if (view.position === timeline.length) pause();
    else playing = requestAnimationFrame(advance);
  };
  playing = requestAnimationFrame(advance);
}

/** Make an action that stops playing, and goes to wherever `target` says from here. */
const jump = (target) => (event) => {
  pause();
  go(target(view.position) ?? view.position, event.repeat || event.type === "input");
};
const stay = jump((here) => here);
const actions = {
  play: (event) => (playing === null ? play() : stay(event)),
  back: jump((here) => here - 1),
  forward: jump((here) => here + 1),
  previous: jump((here) => timeline.marks.findLast((mark) => mark < here)),
  next: jump((here) => timeline.marks.find((mark) => mark > here)),
  diverge: jump(() => timeline.marks[(pair?.fixation ?? Number.NaN) + 1]),
  explain: () => byId("about").showModal(),
};
const keys = {
  " ": actions.play,
  ArrowLeft: actions.back,
  ArrowRight: actions.forward,
  ",": actions.back,
  ".": actions.forward,
  PageUp: actions.previous,
  PageDown: actions.next,
  Home: jump(() => 0),
  End: jump(() => timeline.length),
  d: actions.diverge,
  i: jump(
    (here) => (interventions.find(({ position }) => position > here) ?? interventions[0])?.position,
  ),
};

function onKey(event) {
  const { key, target, shiftKey } = event;
  const taken =
    (key === " " && target.matches("button, select, [type=checkbox]")) ||
    (/^[a-z]$/i.test(key) && target.matches("select"));
  if (taken || event.ctrlKey || event.metaKey || event.altKey || byId("about").open) return;
  const byFixation = shiftKey && { ArrowLeft: actions.previous, ArrowRight: actions.next }[key];
  const action = byFixation || (keys[key] ?? keys[key.toLowerCase()]);
  if (!action) return;
  event.preventDefault();
  action(event);
}

function listInterventions(menu) {
  const entries = interventions.map(({ run, event, position }) => {
    return new Option(
      `${pair ? `${run.name}, ` : ""}step ${event.step}: ${eventName(event)}`,
      position,
    );
  });
  menu.append(new Option(`${counted(entries.length, "intervention")}…`, ""), ...entries);
  menu.hidden = !entries.length;
  menu.addEventListener(
    "change",
    jump(() => (menu.value ? Number(menu.value) : null)),
  );
}

/** Open where the address says, or else as the first selection begins. */
function readAddress() {
  const starts = runs.map(({ index, stages, firstStep }) => {
    const [start = firstStep] =
      stages.find(([, name]) => !["interpret", "idle"].includes(name)) ?? [];
    return timeline.position(index, start);
  });
  view.read(Math.min(...starts), timeline.length);
}

for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("scrub").max = timeline.length;
for (const kind of ["input", "change"]) {
  byId("scrub").addEventListener(
    kind,
    jump(() => byId("scrub").valueAsNumber),
  );
}
document.addEventListener("keydown", onKey);
// After the mouse has used a button, Space should play again.
document.addEventListener(
  "click",
  ({ target, detail }) => detail && target.closest("button")?.blur(),
);
document.addEventListener("resized", redraw);
addEventListener("hashchange", readAddress);
document.body.classList.toggle("paired", Boolean(pair));
byId("heads").replaceChildren(...runs.map((run) => run.head));
byId("runs").replaceChildren(
  ...(pair ? [pairCard(pair, runs)] : []),
  ...runs.map((run) => run.node),
);
Object.assign(byId("diverge"), { hidden: !pair, disabled: pair?.fixation === null });
listInterventions(byId("interventions"));
byId("phases").append(
  ...legend([
    ...[...timeline.colours].map(([name, colour]) => [colour, name]),
    interventions.length && [HELD, "intervention"],
    runs.some((run) => run.events.some(({ routine }) => routine)) && [INK, "frame or restart"],
  ]),
);
byId("explain").textContent = addNotes(byId("about"), runs, data.glossary);
readAddress();
