// The sentence that says what is happening at a step, and why.

import { brief, capital, counted, grouped, listed, placeName } from "neurosim/text.js";

const withArticle = (noun) => `${/^[aeiou]/i.test(noun) ? "an" : "a"} ${noun}`;

export function story(run) {
  const { step, contest, events } = run;
  const restart = events.find((event) => event.step === step && event.kind === "restart");
  let sentence;
  if (run.ends[run.fixation] === step) sentence = conclusion(run, run.fixations[run.fixation]);
  else if (step === unreportedEnd(run))
    sentence = `the next place is chosen, which ends fixation ${run.fixation - 1} after ${stay(run.fixations.at(-1))}, but the eye does not go there, since the run has all its fixations`;
  else if (restart)
    sentence = `the selection starts again, because ${restart.detail}${newFrame(run) ? " with a new frame" : ""}`;
  else if (contest && underWay(run, contest)) sentence = competing(run, contest);
  else sentence = between(run);
  return `${capital(landing(run) + sentence)}${step === run.lastStep ? "; here the recording ends" : ""}.`;
}

const stay = ({ duration_ms }) => `${Math.round(duration_ms)} ms`;

/** The step that completes a run's extra selection, which only gives the last fixation a duration. */
function unreportedEnd({ fixations, parameters, msPerStep }) {
  const last = fixations[parameters.fixations - 1];
  return last?.duration_ms ? last.end_step + Math.round(last.duration_ms / msPerStep) : undefined;
}

/** Say that the eye has moved, which shows a step after its fixation is chosen. */
function landing({ hasRetina, ends, fixations, fixation, step }) {
  if (!hasRetina || ends[fixation - 1] !== step - 1) return "";
  const latest = fixations[fixation - 1];
  const time = latest.duration_ms ? `for ${stay(latest)}` : "until the recording ends";
  return `the eye is now at ${placeName(latest.x, latest.y)} ${time}, and the bias moves with it; `;
}

/** Whether a new frame is still climbing the layers. */
function newFrame({ events, step, layers, hasWindow }) {
  const climb = hasWindow ? 3 : layers.length + 1;
  return events.some(
    (each) => each.kind === "stimulus" && step - climb <= each.step && each.step <= step,
  );
}

/** Whether a competition is still going, or is waiting for those of the other pyramids. */
function underWay(run, contest) {
  const waiting = run.hasPyramids && run.phaseAt(run.step - 1) === run.phaseAt(contest.start);
  return run.step <= contest.end || (waiting && contest.fixation === run.fixation);
}

function competing(run, contest) {
  const { step } = run;
  const { count, noun, rule, venue, drawn, winners, outcome } = contest;
  const across = contest.label === "across";
  const some = contest.entrants ? counted(count, noun) : `${counted(count, noun)} or more`;
  const who = across ? `the winners of all the pyramids (${some})` : some;
  if (step >= contest.end && outcome === "settled") {
    const lost = `${grouped(count - winners)}${contest.entrants ? "" : " or more"}`;
    const where = across ? `between the pyramids in ${venue}` : `in ${venue}`;
    const result = `${where}, ${counted(winners, noun)} won and ${lost} lost`;
    return result + consequence(run, contest);
  }
  const contestants = `${who} ${count === 1 ? "competes" : "compete"} in ${venue} under ${rule}`;
  if (step === contest.start) {
    const most = drawn.reduce((best, each) => (each.drive > best.drive ? each : best));
    if (rule === "random") return `a selection begins: ${contestants}, so one is drawn by lot`;
    return `a selection begins: ${contestants}, and ${contest.nameOf(most)} has the most drive${contest.luck}`;
  }
  const now = (member) => member.curve[contest.reached(step)];
  const [leader, ...others] = drawn.toSorted((a, b) => now(b) - now(a));
  const rival = others.find((each) => !(each.won && leader.won));
  const lead = `${contestants}: ${contest.nameOf(leader)} leads with ${brief(now(leader))}`;
  if (!rival) return lead;
  const before = rival.curve[0];
  const course = now(rival) < before ? `has fallen from ${brief(before)} to` : "is at";
  return `${lead}, and the best of ${leader.won ? "the losers" : "the rest"} ${course} ${brief(now(rival))}`;
}

function consequence(run, contest) {
  const phase = run.phaseAt(run.step);
  const gates = run.gating ? ", so the gate closes on the losers" : "";
  if (!run.hasPyramids) return gates;
  if (phase === run.phaseAt(contest.start)) return ", and the beam waits for the other pyramids";
  if (phase?.startsWith("between")) return "; next the pyramids' winners compete with each other";
  if (phase?.startsWith("layer")) return `, so the beam narrows to the winners' inputs in ${phase}`;
  return ", so the winners are the pass zone that attention settles on";
}

function conclusion(run, fixation) {
  const place = placeName(fixation.x, fixation.y);
  if (run.hasWindow) return reading(fixation, place);
  const winner = run.pyramids[run.fixation];
  const own = run.contests.filter(
    (each) =>
      each.fixation === run.fixation && each.outcome === "settled" && run.shows(each, winner),
  );
  // With one pyramid, the place is chosen at the top, and the layers below only refine it.
  const top = own.findLast((each) => each.signal === run.layers.at(-1));
  const across = own.findLast((each) => each.label === "across");
  const contest = across ?? top ?? own.at(-1);
  const gone = run.fromTrace.includes(run.fixation) ? "the trace of what has gone, in " : "";
  const on = run.hasPyramids ? `on ${gone}${run.channels[winner].name} ` : "";
  const what = `fixation ${run.fixation} is ${on}at ${place}`;
  if (!contest) return what;
  const others = (run.hasPyramids ? fixation.winners : contest.winners) - 1;
  const ties = others ? ` (${counted(others, contest.noun)} won with it)` : "";
  const priors = Object.entries(run.parameters).some(
    ([name, value]) => /_priors?$/.test(name) && !["{}", "none"].includes(value),
  );
  const conditions = [
    run.fixation && run.signals.has("inhibition") && "earlier places under inhibition of return",
    priors && "the priors applied",
    run.hasRetina && "places weighted by the retina",
  ].filter(Boolean);
  const state = conditions.length ? `, with ${listed(conditions)}, ` : " ";
  const layer = run.hasPyramids && !across ? `in ${contest.signal} ` : "";
  return `${what}${ties}, because${state}${layer}${reason(contest)}`;
}

function reason(contest) {
  const [winner, rival] = [contest.drawn[0], contest.drawn.find((each) => !each.won)];
  if (contest.rule === "random" && rival) return `it was drawn by lot among ${contest.count}`;
  if (!rival) return "nothing else could compete with it";
  const [own, other] = [brief(winner.drive), `${brief(rival.drive)} of ${contest.nameOf(rival)}`];
  const drive = `its drive of ${own}${contest.luck}`;
  const odds = contest.luck && "; the stronger are only likelier to win";
  if (winner.drive > rival.drive) return `${drive} beat the ${other}, the best loser${odds}`;
  return `it came first under ${contest.rule}, though ${drive} was no more than the ${other}`;
}

/** Say what the classifier named, and why it is one thing or many. */
function reading({ scale, shape, number, plural }, place) {
  if (!shape) {
    return `nothing is recognised at ${place} at the ${scale} frequency, because no one shape's output unit passed the threshold alone`;
  }
  const [one, many] = [`“${withArticle(shape)}”`, `“${plural}”`];
  if (number === "plural") {
    return `the answer at ${place} is ${many} and not ${one}, because the ${shape} was found in the parts of a larger region, at the high frequency`;
  }
  const how = scale === "low" ? "the region as a whole" : "a region that is one small figure";
  return `the answer at ${place} is ${one} and not ${many}, because the ${shape} was found in ${how}, at the ${scale} frequency`;
}

/** Say what goes on outside competitions. A phase is recorded from the step that decides on it. */
function between(run) {
  const [before, now] = [run.phaseAt(run.step - 1), run.phaseAt(run.step)];
  const latest = run.completed - 1;
  const spread = Number(run.parameters.inhibition_spread) > 0;
  if (run.step === run.firstStep) return "the network is at rest, and nothing has climbed it yet";
  if (["idle", "interpret"].includes(before) && newFrame(run)) {
    return "a new frame has come, and what it changes climbs a layer a step";
  }
  if (now === "idle") {
    return "nothing is left that is strong enough to attend to, so attention waits";
  }
  if (run.hasWindow && before?.startsWith("classify")) return classifying(run, before);
  if (before === "inhibit" && run.hasPyramids) {
    if (!run.gating) return "the beam withdraws";
    return "the gates open and the beam withdraws, so that the losers' activation comes back";
  }
  if ([before, now].includes("inhibit") && latest >= 0) {
    const place = run.step > unreportedEnd(run) ? "that was chosen last" : `of fixation ${latest}`;
    if (!spread) {
      return `inhibition of return falls on the place ${place}, so that attention can move on`;
    }
    return `inhibition of return weakens a Gaussian patch round the place ${place}`;
  }
  if (before === "fixate") {
    const answer = run.gating < 1 ? "less to the losers" : "to it alone";
    const effect = `, while the gates' effect climbs to the top layer, which then answers ${answer}`;
    return `the pass zone is held${run.gating ? effect : ""}`;
  }
  if (before === "interpret") {
    const left = spread ? "the picture, less the inhibition," : "what is not inhibited";
    const source = latest < 0 ? "the picture" : left;
    return `activation from ${source} climbs a layer a step, so that a selection can begin at the top`;
  }
  const changed = run.changedAt(run.step);
  const phase = before ? `the model is in its phase “${before}”, and ` : "";
  if (!changed.length) return `${phase}no recorded signal changes`;
  return `${phase}this step changes ${listed(changed)}`;
}

function classifying(run, phase) {
  const { x, y } = run.fixations[run.fixation] ?? {};
  const region = x === undefined ? "one region" : `the region at ${placeName(x, y)}`;
  const view = phase.endsWith("low") ? "low frequency, as a whole" : "high frequency, in detail";
  const top = run.changedAt(run.step).findLast((name) => run.layers.includes(name));
  return `the gate shows the classifier ${region} at the ${view}${top ? `, and that has climbed to ${top}` : ""}`;
}
