// A recorded ply. As in the recording, an activation is drive × gate, unless it is held.

import { countUpTo, Series } from "neurosim/series.js";

const divisor = (a, b) => (b ? divisor(b, a % b) : a);

export class Signal {
  static async unpack(data) {
    const shape = [data.features.length, data.y.centre.length, data.x.centre.length];
    const [drive, clamps] = await Promise.all(
      [data.drive, data.clamps].map((part) => part && Series.unpack(part, shape)),
    );
    const [depth, height, width] = shape;
    return Object.assign(new Signal(), data, { drive, clamps, depth, height, width });
  }

  /** The series that its activations come from. `gate` is set once all are unpacked. */
  get parts() {
    return [this.drive, this.clamps, ...(this.gate?.parts ?? [])].filter(Boolean);
  }

  get low() {
    return this.drive.low;
  }

  get high() {
    return Math.max(this.drive.high, this.clamps?.high ?? 0);
  }

  /** How far a value on the page may be from the recording's. */
  get error() {
    const own = Math.max(this.drive.quantum, this.clamps?.quantum ?? 0) / 2;
    return own + (this.gate ? this.gate.error * Math.max(this.high, -this.low) : 0);
  }

  /** The gap between the rows and columns that every part has. */
  get stride() {
    return this.parts.reduce((all, { stride }) => (all * stride) / divisor(all, stride), 1);
  }

  seek(step) {
    const parts = this.parts.map((part) => part.seek(step));
    const stale = parts.filter((part) => part.stale).map((part) => part.until[part.applied] - 1);
    this.version = parts.map((part) => part.applied).join();
    this.warning = stale.length ? `as at step ${Math.min(...stale)}` : "";
    return this;
  }

  /** One feature's activations, on the rows and columns that the series `on` has. */
  plane(feature, on = this.drive) {
    const values = this.#resampled(this.drive, feature, on);
    if (this.gate) {
      const open = this.gate.plane(feature, on);
      for (let i = 0; i < values.length; i++) values[i] *= open[i];
    }
    if (this.clamps) {
      const held = this.#resampled(this.clamps, feature, on);
      for (let i = 0; i < values.length; i++) if (held[i] >= 0) values[i] = held[i];
    }
    return values;
  }

  drivePlane(feature) {
    return this.#resampled(this.drive, feature, this.drive);
  }

  #resampled(series, feature, { width, height, stride }) {
    const [values, { levels, quantum }] = [new Float32Array(width * height), series];
    const scale = stride / series.stride;
    for (let y = 0, i = 0; y < height; y++) {
      const row = series.index({ feature, y: y * stride, x: 0 });
      for (let x = 0; x < width; x++) values[i++] = levels[row + ((x * scale) | 0)] * quantum;
    }
    return values;
  }

  /** The most active unit of a feature, and its activation. */
  strongest(feature) {
    const [values, { width, stride }] = [this.plane(feature), this.drive];
    let best = 0;
    for (let i = 1; i < values.length; i++) if (values[i] > values[best]) best = i;
    const [y, x] = [Math.floor(best / width) * stride, (best % width) * stride];
    return { feature, y, x, value: values[best] };
  }

  /** Give a function from a step to a unit's drive, gate and activation. */
  history(unit) {
    const [drive, held] = [this.drive, this.clamps].map((part) => {
      const values = part?.trace(unit);
      return (step) => values?.[countUpTo(part.steps, step)] ?? -1;
    });
    const opening = this.gate?.history(unit);
    return (step) => {
      const gate = opening?.(step).activation ?? 1;
      const activation = held(step) >= 0 ? held(step) : drive(step) * gate;
      const stale = this.parts.some(({ steps, until }) => step >= until[countUpTo(steps, step)]);
      return { drive: drive(step), gate, activation, held: held(step) >= 0, stale };
    };
  }

  /** The steps at which any part changes or goes out of date. */
  get moments() {
    const steps = this.parts.flatMap((part) => [...part.steps, ...part.until]);
    return [...new Set(steps)].sort((a, b) => a - b);
  }

  /** The row and column nearest to a place in pixels, among those that were kept. */
  nearest(x, y) {
    const [row, column] = [
      [this.y.centre, y],
      [this.x.centre, x],
    ].map(([centres, value]) => {
      let best = 0;
      for (let i = 0, { stride } = this; i < centres.length; i += stride) {
        if (Math.abs(centres[i] - value) < Math.abs(centres[best] - value)) best = i;
      }
      return best;
    });
    return { y: row, x: column };
  }

  /** The pixel under a row and column, which need not be whole. */
  pixel(column, row) {
    const [left, top, right, bottom] = this.extent;
    return [
      left + ((column + 0.5) * (right - left)) / this.width,
      top + ((row + 0.5) * (bottom - top)) / this.height,
    ];
  }

  /** Left, top, right and bottom of the units' places, in pixels. */
  get extent() {
    const [[left, right], [top, bottom]] = [this.x, this.y].map(({ centre, reach }) => {
      const half = (centre.at(-1) - centre[0]) / (centre.length - 1) / 2;
      if (half > 0) return [centre[0] - half, centre.at(-1) + half];
      return [reach[0][0] - 0.5, reach[1].at(-1) + 0.5];
    });
    return [left, top, right, bottom];
  }

  /** The same, for the rows and columns that one of its series has. */
  extentOf({ width, height, stride }) {
    const corners = [-0.5, -0.5, width - 0.5, height - 0.5].map((place) => place * stride);
    return [...this.pixel(corners[0], corners[1]), ...this.pixel(corners[2], corners[3])];
  }
}
