// The fixations' numbers, placed so that none hides another.

import { INK, PASS, SOFT } from "neurosim/drawing.js";

const DISTANCES = [19, 34, 50, 68];
const DIRECTIONS = 12;

/** Number some points, which are in order. The latest get the nearest places. Gives how many. */
export function drawBadges(plot, points, firstNumber) {
  const [left, top, width, height] = plot.box;
  const radius = Math.max(8, plot.measure(firstNumber + points.length - 1) / 2 + 2.5);
  const placed = [];
  const free = ([x, y]) =>
    Math.abs(x - left - width / 2) <= width / 2 - radius &&
    Math.abs(y - top - height / 2) <= height / 2 - radius &&
    placed.every(({ at }) => Math.hypot(at[0] - x, at[1] - y) > 2 * radius + 2) &&
    points.every((point) => Math.hypot(point[0] - x, point[1] - y) > radius + 2);
  for (const [index, [x, y]] of [...points.entries()].reverse()) {
    const places = DISTANCES.flatMap((distance) =>
      Array.from({ length: DIRECTIONS }, (_, turn) => {
        const angle = (2 * Math.PI * (turn - 2)) / DIRECTIONS;
        return [x + distance * Math.cos(angle), y + distance * Math.sin(angle)];
      }),
    );
    const at = places.find(free);
    if (!at) break;
    placed.push({ index, at, last: index === points.length - 1 });
  }
  for (const { index, at } of placed) {
    plot.line([points[index], at], "white", 2.5);
    plot.line([points[index], at], SOFT);
  }
  for (const { index, at, last } of placed) {
    plot.stroke(plot.dot(...points[index], 2.5, last ? PASS : INK), "white");
    plot.stroke(plot.dot(...at, radius, last ? PASS : "white"), last ? "white" : SOFT);
    plot.text(firstNumber + index, at[0], at[1] + 0.5, "center", last ? "white" : INK);
  }
  return placed.length;
}
