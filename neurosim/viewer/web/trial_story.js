// The sentences that say what is happening at a step of a trial, and why.

import { brief, capital, counted, listed } from "neurosim/text.js";

const MOST_NAMED = 4;

export function trialStory(run) {
  const { step, trial, lastStep } = run;
  const cutShort = step === lastStep && step !== trial.pressedAt && "here the recording ends";
  const sentences = [display(run), ...doings(run), cutShort].filter(Boolean);
  return sentences.map((each) => `${capital(each)}.`).join(" ");
}

function display({ step, firstStep, events, trial }) {
  const changes = events.some((each) => each.kind === "stimulus" && each.step === step);
  const parts = [
    step === firstStep ? "the display appears" : changes && "the display changes",
    step === trial.zero && "the clock starts",
  ];
  return parts.filter(Boolean).join(" and ");
}

function doings(run) {
  const { step, trial } = run;
  if (step === run.firstStep) return ["no item is attended yet"];
  if (step >= trial.decision?.end_step) return responding(run);
  const looks = trial.looksAt(step);
  if (looks.some(({ won, start }) => won && start === step)) return selected(run, looks);
  if (looks.length) return identifying(run, looks);
  if (["identify", "inhibit"].includes(run.phaseAt(step))) {
    return ["the gate is held shut on the winners, so they gather no evidence"];
  }
  const resting = run.phaseAt(step) === "rest";
  if (run.ends[run.fixation] === step) {
    const next = resting ? "attention rests" : "a new selection begins";
    return [`the give-up unit has won alone, but too early to end the search, so ${next}`];
  }
  return [resting ? "attention rests until a change in the display reaches it" : competing(run)];
}

function names(looks) {
  if (looks.length > MOST_NAMED) return counted(looks.length, "item");
  return `${looks.length > 1 ? "items" : "item"} ${listed(looks.map(({ item }) => item.name))}`;
}

function competing({ step, contest, events, trial }) {
  const rivals = `${counted(trial.items.length, "item")} and the give-up unit compete for attention`;
  const restart = events.find((each) => each.kind === "restart" && each.step === step);
  if (restart) {
    const cause = restart.detail === "frame changed" ? "the display has changed" : restart.detail;
    return `the competition starts again, because ${cause}`;
  }
  if (!contest || step > contest.end) return rivals;
  const now = (member) => member.curve[contest.reached(step)];
  const begins = step === contest.start;
  const strength = begins ? (member) => member.drive : now;
  const [first, second] = contest.drawn.toSorted((a, b) => strength(b) - strength(a));
  const leader = strength(first) > strength(second) ? contest.nameOf(first) : "no single one";
  if (begins) return `a selection begins: ${rivals}, and ${leader} has the most drive`;
  return `${rivals} under ${contest.rule}, and ${leader} leads`;
}

function selected({ contest }, looks) {
  const winners = looks.filter(({ won }) => won);
  const [level] = winners[0].evidence[0];
  const passes = winners.length > 1 ? "win together and pass" : "wins and passes";
  return [
    `${names(winners)} ${passes} the gate, and the evidence starts at ${brief(level)}`,
    contest?.giveUp.won &&
      "the give-up unit has won too, but ends the search only if it wins alone",
    winners.length < looks.length &&
      "the gate does not shut on the losers, so they gather some too",
  ];
}

function identifying({ step, trial, parameters }, looks) {
  const ended = (fate) => looks.filter((look) => look.stop === step && look.fate === fate);
  const [rejected, skipped] = [ended("rejected"), ended("skipped")];
  const going = looks.filter((look) => !rejected.includes(look) && !skipped.includes(look));
  const they = (some) => (some.length > 1 ? "they are" : "it is");
  const inhibited = Number(parameters.inhibition) ? " and inhibited" : "";
  const early = step <= trial.zero && going.some((look) => Math.max(...levels(look, step)) >= 1);
  return [
    rejected.length &&
      `the evidence about ${names(rejected)} has fallen to 0, so ${they(rejected)} rejected${inhibited}`,
    skipped.length &&
      `${names(skipped)} can gather no evidence, since ${they(skipped)} already wholly inhibited`,
    going.length && gathering(trial, going, step),
    early && "no response is made until the clock is running",
  ];
}

const levels = ({ evidence, start }, step) => evidence.map((curve) => curve[step - start]);

function gathering({ targets }, looks, step) {
  if (looks.length > MOST_NAMED) return `${names(looks)} are gathering evidence`;
  const states = looks.map((look) => {
    const each = levels(look, step).map((level, i) => `${brief(level)} for “${targets[i]}”`);
    return `item ${look.item.name} is at ${listed(each)}`;
  });
  return `evidence is being gathered: ${states.join("; ")}`;
}

function responding({ step, trial }) {
  const { end_step, items, verdict, response, rt_ms } = trial.decision;
  const accepted = trial.looks.filter(({ fate }) => fate === "accepted");
  const decided = items
    ? `the evidence for “${verdict}” is at 1 in ${names(accepted)}, so it is taken for a target and the search ends`
    : "the give-up unit has won alone, so the search ends with no target found";
  const pressed = `the key for “${response}” is pressed, ${Math.round(rt_ms)} ms after the clock started`;
  const waiting = "the decision has been made, and the motor time passes before a key is pressed";
  const sentences = [step === end_step && decided, step >= trial.pressedAt && pressed];
  return sentences.some(Boolean) ? sentences : [waiting];
}
