// The colours, and a canvas with labelled axes.

import { element } from "neurosim/text.js";

// From Okabe and Ito's palette, which colour-blind readers can tell apart.
export const PASS = "#d55e00";
export const INHIBIT = "#56b4e9";
export const LOSER = "#0072b2";
export const BAND = "#e69f00";
export const UNIT = "#d6449b";
export const PICKED = "#00b386";
export const EYE = "#f0e442";
export const HELD = "#e41a1c";
export const INHIBITED = "#5d3a9b";
export const INK = "#1c2430";
export const SOFT = "#566070";

/** A colour such as "#rrggbb" with an opacity from 0 to 255, as one pixel of an `ImageData`. */
export function packed(colour, opacity) {
  const rgb = Number.parseInt(colour.slice(1), 16);
  return (rgb >> 16) | (rgb & 0xff00) | ((rgb & 0xff) << 16) | (opacity << 24);
}

/** About `count` round numbers between two others. */
export function ticks(low, high, count, least = 0) {
  const rough = (high - low) / Math.max(count, 1.5) || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = Math.max(least, power * [1, 2, 5, 10].find((n) => n * power >= 0.75 * rough));
  const first = Math.ceil(low / gap);
  const length = Math.floor(high / gap + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => Number(((first + i) * gap).toPrecision(12)));
}

export class Plot {
  constructor(canvas = element("canvas")) {
    this.canvas = canvas;
    this.rasters = new Map();
    this.context = canvas.getContext("2d");
    this.node = canvas.parentNode ?? element("div", "plot", canvas);
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
      this.shown = null;
      canvas.dispatchEvent(new Event("resized", { bubbles: true }));
    }).observe(canvas);
  }

  /** Clear the canvas, unless it is hidden or already shows the state that is given. */
  begin(...state) {
    if (!this.width || this.shown?.every((part, i) => part === state[i])) return false;
    this.shown = state;
    const [width, height] = [this.width, this.height].map((n) => Math.round(n * devicePixelRatio));
    if (width === this.canvas.width && height === this.canvas.height) this.context.reset();
    else Object.assign(this.canvas, { width, height });
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = "11px system-ui, sans-serif";
    this.context.textBaseline = "middle";
    return true;
  }

  /** Lay the values [left, top, right, bottom] over the canvas, within margins in that order. */
  place(extent, [left, top, right, bottom], toScale = false) {
    const [wide, tall] = [extent[2] - extent[0], extent[3] - extent[1]];
    const room = [this.width - left - right, this.height - top - bottom].map((n) => Math.max(n, 1));
    const zoom = Math.min(room[0] / wide, room[1] / tall);
    const [width, height] = toScale ? [zoom * wide, zoom * tall] : room;
    this.box = [left + (room[0] - width) / 2, top + (room[1] - height) / 2, width, height];
    this.extent = extent;
    this.x = (value) => this.box[0] + ((value - extent[0]) / wide) * width;
    this.y = (value) => this.box[1] + ((value - extent[1]) / tall) * height;
  }

  /** The canvas rectangle of an extent. */
  rectangle([left, top, right, bottom]) {
    return [this.x(left), this.y(top), this.x(right) - this.x(left), this.y(bottom) - this.y(top)];
  }

  /** Call back with the x and y, in the axes' values, of a click within them. */
  onClick(listener) {
    // A canvas that has the focus takes the arrow keys, and after a click they should move time.
    this.canvas.addEventListener("mousedown", (event) => {
      event.preventDefault();
      document.activeElement?.blur();
    });
    this.canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      if (!this.box) return;
      const [[left, top, width, height], [x0, y0, x1, y1]] = [this.box, this.extent];
      const [across, down] = [(offsetX - left) / width, (offsetY - top) / height];
      if (Math.abs(across - 0.5) > 0.5 + 4 / width || Math.abs(down - 0.5) > 0.5 + 4 / height)
        return;
      listener(x0 + across * (x1 - x0), y0 + down * (y1 - y0));
    });
  }

  /** Let the keyboard reach the canvas. `listener` gets each key, and says whether it used it. */
  onKey(label, listener) {
    Object.assign(this.canvas, { tabIndex: 0, role: "application", ariaLabel: label });
    this.canvas.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.canvas.blur();
      else if (event.ctrlKey || event.metaKey || event.altKey || !listener(event)) return;
      event.preventDefault();
      event.stopPropagation();
    });
  }

  /** Draw what is slow and seldom changes, or put back the copy that was kept for `key`. */
  backdrop(key, draw) {
    const { width, height } = this.canvas;
    const full = `${key} ${width} ${height}`;
    if (this.kept?.key === full) {
      const ratio = devicePixelRatio;
      return this.context.drawImage(this.kept.copy, 0, 0, width / ratio, height / ratio);
    }
    draw();
    this.kept = { key: full, copy: Object.assign(element("canvas"), { width, height }) };
    this.kept.copy.getContext("2d").drawImage(this.canvas, 0, 0);
  }

  /** Frame the axes. An axis whose name is null has no ticks, and one named "" has only those. */
  axes(xName, yName, leastY = 0) {
    const [[left, top, width, height], [x0, y0, x1, y1]] = [this.box, this.extent];
    const bottom = top + height;
    this.context.strokeStyle = "#aab2bf";
    this.context.lineWidth = 1;
    this.context.strokeRect(...this.box);
    const room = 30 + this.measure(Math.round(x1));
    for (const tick of xName === null ? [] : ticks(x0, x1, width / room, 1)) {
      const half = this.measure(tick) / 2;
      this.fill(SOFT, this.x(tick) - 0.5, bottom, 1, 3);
      if (this.x(tick) + half < this.width) this.text(tick, this.x(tick), bottom + 12);
    }
    let widest = 0;
    const [low, high] = [Math.min(y0, y1), Math.max(y0, y1)];
    for (const tick of yName === null ? [] : ticks(low, high, height / 28, leastY)) {
      const label = Math.abs(Math.log10(Math.abs(tick) || 1)) > 4 ? tick.toExponential() : tick;
      this.fill(SOFT, left - 3, this.y(tick) - 0.5, 3, 1);
      this.text(label, left - 5, this.y(tick), "right");
      widest = Math.max(widest, this.measure(label));
    }
    if (xName) this.text(xName, left + width / 2, bottom + 25);
    if (yName) this.upright(yName, Math.max(7, left - widest - 14), top + height / 2);
  }

  measure(text) {
    return this.context.measureText(text).width;
  }

  text(text, x, y, align = "center", colour = SOFT, room = undefined) {
    this.context.textAlign = align;
    this.context.fillStyle = colour;
    this.context.fillText(text, x, y, room);
  }

  upright(text, x, y, colour = SOFT) {
    this.context.save();
    this.context.translate(x, y);
    this.context.rotate(-Math.PI / 2);
    this.text(text, 0, 0, "center", colour);
    this.context.restore();
  }

  fill(colour, ...rectangle) {
    this.context.fillStyle = colour;
    this.context.fillRect(...rectangle);
  }

  stroke(path, colour, width = 1) {
    this.context.strokeStyle = colour;
    this.context.lineWidth = width;
    this.context.stroke(path);
  }

  line(points, colour, width = 1) {
    const path = new Path2D();
    for (const point of points) path.lineTo(...point);
    this.stroke(path, colour, width);
  }

  dot(x, y, radius, colour) {
    const path = new Path2D();
    path.arc(x, y, radius, 0, 2 * Math.PI);
    this.context.fillStyle = colour;
    this.context.fill(path);
    return path;
  }

  /** Frame a rectangle so that it shows on any background, however small it is. */
  mark([x, y, width, height], colour) {
    const [wide, tall] = [Math.max(width, 6), Math.max(height, 6)];
    const path = new Path2D();
    path.rect(x + (width - wide) / 2, y + (height - tall) / 2, wide, tall);
    this.stroke(path, "white", 4);
    this.stroke(path, colour, 2);
  }

  /** Outline a polygon, given in the axes' values, in the same way. */
  markPolygon(corners, colour) {
    const points = [...corners, corners[0]].map(([x, y]) => [this.x(x), this.y(y)]);
    const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    const [wide, tall] = [Math.max(...xs) - left, Math.max(...ys) - top];
    if (Math.max(wide, tall) < 8) return this.mark([left, top, wide, tall], colour);
    this.line(points, "white", 4.5);
    this.line(points, colour, 2.5);
  }

  clipped(draw) {
    const path = new Path2D();
    path.rect(...this.box);
    this.context.save();
    this.context.clip(path);
    draw();
    this.context.restore();
  }

  /** Draw a picture of a source, whose pixels `fill` writes as packed RGBA for each new version. */
  raster(source, version, rectangle, fill) {
    const { width, height } = source;
    if (!this.rasters.has(source)) {
      const context = Object.assign(element("canvas"), { width, height }).getContext("2d");
      this.rasters.set(source, { context, picture: new ImageData(width, height) });
    }
    const kept = this.rasters.get(source);
    if (kept.version !== version) {
      fill(new Uint32Array(kept.picture.data.buffer));
      kept.context.putImageData(kept.picture, 0, 0);
      kept.version = version;
    }
    this.picture(kept.context.canvas, rectangle);
  }

  /** Draw an image, with sharp pixels if they are large enough to see. */
  picture(image, rectangle) {
    this.context.imageSmoothingEnabled = rectangle[2] * devicePixelRatio < 1.5 * image.width;
    this.context.drawImage(image, ...rectangle);
  }

  /** Outline the places of a series, which covers `extent`, where `levels` reaches `least`. */
  outline({ width, height }, extent, levels, least, colour, thickness) {
    const [left, top, wide, tall] = this.rectangle(extent);
    const path = new Path2D();
    const edge = (x, y, dx, dy) => {
      path.moveTo(left + (x * wide) / width, top + (y * tall) / height);
      path.lineTo(left + ((x + dx) * wide) / width, top + ((y + dy) * tall) / height);
    };
    for (let y = 0, i = 0; y < height; y++) {
      for (let x = 0; x < width; x++, i++) {
        if (levels[i] < least) continue;
        if (y === 0 || levels[i - width] < least) edge(x, y, 1, 0);
        if (y === height - 1 || levels[i + width] < least) edge(x, y + 1, 1, 0);
        if (x === 0 || levels[i - 1] < least) edge(x, y, 0, 1);
        if (x === width - 1 || levels[i + 1] < least) edge(x + 1, y, 0, 1);
      }
    }
    this.context.lineCap = "square";
    this.stroke(path, colour, thickness);
  }

  /** Outline a zone signal: 1 is the inhibit zone, and 2 the pass zone. */
  zones(zone, levels) {
    const [{ drive }, thickness] = [zone, this.box[2] < 250 ? 1 : 1.5];
    this.outline(drive, zone.extentOf(drive), levels, 0.5 / drive.quantum, INHIBIT, thickness);
    this.outline(drive, zone.extentOf(drive), levels, 1.5 / drive.quantum, PASS, 1.4 * thickness);
  }

  /** Tint and outline a signal's units that are lesioned or clamped. */
  held(signal, levels, version) {
    const { clamps } = signal;
    const extent = signal.extentOf(clamps);
    const tint = packed(HELD, 70);
    this.raster(clamps, version, this.rectangle(extent), (pixels) => {
      for (let i = 0; i < pixels.length; i++) pixels[i] = levels[i] < 0 ? 0 : tint;
    });
    this.outline(clamps, extent, levels, 0, HELD, 2);
  }
}
