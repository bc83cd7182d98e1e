// Starting the page, and its controls.

import { counted, element, legend, setText, UNIT } from "neurosim/drawing.js";
import { Run } from "neurosim/run.js";
import { inflate } from "neurosim/signal.js";
import { divergence, Timeline } from "neurosim/timeline.js";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(new TextDecoder().decode(await inflate(byId("data").textContent)));
const palettes = Object.fromEntries(
  Object.entries(data.palettes).map(([name, bytes]) => [
    name,
    new Uint32Array(Uint8Array.from(bytes).buffer),
  ]),
);
const paired = data.runs.length > 1;
export const runs = await Promise.all(
  data.runs.map((run) => Run.unpack(run, { palettes, paired, redraw })),
);
for (const run of runs) run.all = runs;
const timeline = new Timeline(runs, byId("timeline").querySelector("canvas"));
const diverges = paired ? divergence(...runs) : null;
let position = 0;
let playing = null;
let pending = false;

/** Draw at the next frame, once, however many things have changed. */
function redraw() {
  if (pending) return;
  pending = true;
  document.body.ariaBusy = true;
  requestAnimationFrame(() => {
    pending = false;
    for (const [index, run] of runs.entries()) run.show(timeline.step(index, position));
    timeline.draw(position);
    byId("scrub").ariaValueText = runs.map((run) => `step ${run.step}`).join(" and ");
    document.body.ariaBusy = false;
  });
}

function go(to) {
  position = Math.max(0, Math.min(timeline.length, to));
  byId("scrub").value = position;
  redraw();
}

function pause() {
  cancelAnimationFrame(playing);
  playing = null;
  byId("play").textContent = "Play";
}

function play() {
  if (position === timeline.length) go(0);
  byId("play").textContent = "Pause";
  let [last, owed] = [null, 0];
  const advance = (now) => {
    // A hidden tab gets no frames, and should not leap ahead when it is shown again.
    owed += (Math.min(now - (last ?? now), 250) / 1000) * byId("speed").value;
    last = now;
    if (owed >= 1) go(position + Math.floor(owed));
    owed %= 1;
    if (position === timeline.length) pause();
    else playing = requestAnimationFrame(advance);
  };
  playing = requestAnimationFrame(advance);
}

const jump = (target) => () => {
  pause();
  go(target());
};
const actions = {
  play: () => (playing === null ? play() : pause()),
  back: jump(() => position - 1),
  forward: jump(() => position + 1),
  previous: jump(() => timeline.marks.findLast((mark) => mark < position) ?? 0),
  next: jump(() => timeline.marks.find((mark) => mark > position) ?? position),
  diverge: jump(() => (diverges ? timeline.marks[diverges.index + 1] : position)),
  explain: () => byId("about").showModal(),
};

function onKey(event) {
  const { key, target, shiftKey } = event;
  const taken =
    target.matches("select") || (key === " " && target.matches("button, [type=checkbox]"));
  if (taken || event.ctrlKey || event.metaKey || event.altKey || byId("about").open) return;
  const action = {
    " ": actions.play,
    ArrowLeft: shiftKey ? actions.previous : actions.back,
    ArrowRight: shiftKey ? actions.next : actions.forward,
    PageUp: actions.previous,
    PageDown: actions.next,
    Home: jump(() => 0),
    End: jump(() => timeline.length),
    d: actions.diverge,
    D: actions.diverge,
  }[key];
  if (!action) return;
  event.preventDefault();
  action();
}

function explain() {
  for (const { name, notes, parameters, seed } of runs) {
    const settings = Object.entries(parameters).map(([key, value]) => `${key}=${value}`);
    if (seed !== null) settings.unshift(`seed ${seed}`);
    const remarks = notes.length ? notes : ["No step or unit was left out."];
    const list = element("ul", "notes", ...remarks.map((note) => element("li", "", note)));
    byId("about").append(
      element("h2", "", name),
      list,
      element("p", "caption", settings.join("; ")),
    );
  }
  const count = runs.flatMap((run) => run.notes).length;
  if (count) byId("explain").textContent = `Reduced: ${counted(count, "note")}`;
}

function compare() {
  const verdict = diverges
    ? `First difference at fixation ${diverges.index}: ${diverges.how}`
    : "The fixations agree";
  const images = runs[0].stimulusHash === runs[1].stimulusHash ? "" : "; the images differ";
  setText(byId("verdict"), verdict + images);
  Object.assign(byId("diverge"), { hidden: false, disabled: !diverges });
}

for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("scrub").max = timeline.length;
byId("scrub").addEventListener(
  "input",
  jump(() => byId("scrub").valueAsNumber),
);
document.addEventListener("keydown", onKey);
// After the mouse has used a button or a menu, the keys should move time again.
document.addEventListener(
  "click",
  ({ target, detail }) => detail && target.closest("button")?.blur(),
);
document.addEventListener("resized", redraw);
document.body.classList.toggle("paired", paired);
byId("runs").replaceChildren(...runs.map((run) => run.node));
const phases = [...timeline.colours].map(([name, colour]) => [colour, name]);
if (runs.some((run) => run.events.length)) phases.push([UNIT, "event"]);
byId("phases").append(...legend(phases));
explain();
if (paired) compare();
// The first fixation, complete, says more at a glance than the network at rest does.
go(timeline.marks[1]);
