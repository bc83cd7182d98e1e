// Values over time, as `packing.py` stores them: for each kept step, spans of differences from the last.

export async function inflate(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** How many items of an ascending list are at most `value`. */
export function countUpTo(list, value, key = (item) => item) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(list[middle]) <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Series {
  static async unpack(packed, shape) {
    return new Series(packed, shape, ...(await Promise.all(packed.streams.map(inflate))));
  }

  /** `shape` is the whole signal's. A series may hold only one row and column in every `stride`. */
  constructor(packed, [depth, height, width], spanBytes, lowBytes, highBytes) {
    Object.assign(this, packed, { streams: null });
    [this.height, this.width] = [height, width].map((size) => Math.ceil(size / this.stride));
    this.area = this.height * this.width;
    this.levels = new Int16Array(depth * this.area);
    this.applied = 0;
    const deltas = new Int16Array(lowBytes.length);
    for (let i = 0; i < deltas.length; i++) deltas[i] = lowBytes[i] | (highBytes[i] << 8);
    this.deltas = deltas;
    const spans = new Int32Array(spanBytes.buffer);
    let [span, offset] = [0, 0];
    this.frames = this.counts.map((count) => {
      const starts = new Int32Array(count);
      const offsets = new Int32Array(count + 1).fill(offset);
      for (let i = 0, start = 0; i < count; i++, span += 2) {
        start += spans[span];
        offset += spans[span + 1];
        starts[i] = start;
        offsets[i + 1] = offset;
      }
      return { starts, offsets };
    });
  }

  /** Bring `levels` to a step, or to the last kept step before it. */
  seek(step) {
    const wanted = countUpTo(this.steps, step);
    while (this.applied < wanted) this.#apply(this.frames[this.applied++], 1);
    while (this.applied > wanted) this.#apply(this.frames[--this.applied], -1);
    this.stale = step >= this.until[wanted];
    return this;
  }

  #apply({ starts, offsets }, sign) {
    const { levels, deltas } = this;
    for (let span = 0; span < starts.length; span++) {
      const [shift, stop] = [starts[span] - offsets[span], offsets[span + 1]];
      for (let i = offsets[span]; i < stop; i++) levels[i + shift] += sign * deltas[i];
    }
  }

  /** Where in `levels` a unit is, or the nearest before it that was kept. */
  index({ feature, y, x }) {
    const { stride, area, width } = this;
    return feature * area + Math.floor(y / stride) * width + Math.floor(x / stride);
  }

  plane(feature) {
    return this.levels.subarray(feature * this.area, (feature + 1) * this.area);
  }

  /** The largest level at each place, over all the features. */
  flattened() {
    const { levels, area, applied } = this;
    if (this.flat?.applied !== applied) {
      const most = levels.slice(0, area);
      for (let start = area; start < levels.length; start += area) {
        for (let i = 0; i < area; i++) if (levels[start + i] > most[i]) most[i] = levels[start + i];
      }
      this.flat = { applied, most };
    }
    return this.flat.most;
  }

  /** A unit's value at rest, and then in each kept frame. */
  trace(place) {
    const [unit, level] = [this.index(place), new Int16Array(1)];
    const values = this.frames.map(({ starts, offsets }) => {
      const span = countUpTo(starts, unit) - 1;
      const at = offsets[span] + unit - starts[span];
      if (span >= 0 && at < offsets[span + 1]) level[0] += this.deltas[at];
      return level[0] * this.quantum;
    });
    return [0, ...values];
  }

  format(value) {
    return value.toFixed(Math.max(0, -Math.round(Math.log10(this.quantum))));
  }
}

/** The stimulus, as `film.py` stores it. */
export class Film {
  static async unpack({ pictures, steps, until }) {
    const decoded = pictures.map(async (src) => {
      const image = new Image();
      await new Promise((onload, onerror) => Object.assign(image, { onload, onerror, src }));
      return createImageBitmap(image);
    });
    return Object.assign(new Film(), { pictures: await Promise.all(decoded), steps, until });
  }

  seek(step) {
    const shown = countUpTo(this.steps, step);
    this.picture = this.pictures[shown - 1];
    this.stale = step >= this.until[shown];
    return this;
  }
}
