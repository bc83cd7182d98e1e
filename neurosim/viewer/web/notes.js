// What is said of whole runs: how two differ, and what the page leaves out.

import { counted, element, explained } from "neurosim/text.js";

/** The first divergence of two runs with its cause, and the parameters that differ. */
export function pairCard({ verdict, differences }, runs) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const table = element(
    "table",
    "",
    row("th", ["what differs", ...runs.map(({ name }) => name)]),
    ...differences.map((cells) => row("td", cells)),
  );
  const same = element("p", "caption", "Their parameters, seeds and first pictures are the same.");
  const words = Object.assign(element("p", "", ...explained(verdict)), { id: "verdict" });
  return element("section", "card pair", words, differences.length ? table : same);
}

/** Add each run's reductions and parameters to a dialog, and the glossary. Gives its button's label. */
export function addNotes(dialog, runs, glossary) {
  for (const { name, notes, parameters, seed } of runs) {
    const settings = Object.entries(parameters).map(([key, value]) => `${key}=${value}`);
    if (seed !== null) settings.unshift(`seed ${seed}`);
    const remarks = notes.length ? notes : ["No step or unit was left out."];
    const list = element("ul", "notes", ...remarks.map((note) => element("li", "", note)));
    dialog.append(element("h2", "", name), list, element("p", "caption", settings.join("; ")));
  }
  const entries = Object.entries(glossary).flatMap(([term, meaning]) => [
    element("dt", "", term),
    element("dd", "", meaning),
  ]);
  dialog.append(element("h2", "", "Terms"), element("dl", "", ...entries));
  const count = runs.flatMap((run) => run.notes).length;
  return count ? `Reduced: ${counted(count, "note")}` : "Keys and notes";
}
