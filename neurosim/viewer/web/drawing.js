// What all the panels share: colours, elements, and a canvas with labelled axes.

// From Okabe and Ito's palette, which colour-blind readers can tell apart.
export const PASS = "#d55e00";
export const INHIBIT = "#56b4e9";
export const LOSER = "#0072b2";
export const BAND = "#e69f00";
export const UNIT = "#d6449b";
export const INK = "#1c2430";
export const SOFT = "#566070";

/** Make an element. Strings among the children become text, never markup. */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function setText(node, text) {
  if (node.textContent !== text) {
    node.textContent = text;
    node.title = text;
  }
}

export function legend(entries) {
  return entries.map(([colour, name]) => {
    const swatch = element("i");
    swatch.style.background = colour;
    return element("span", "", swatch, name);
  });
}

export const brief = (value) => String(Number(value.toPrecision(3)));
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** About `count` round numbers between two others. */
export function ticks(low, high, count, least = 0) {
  const rough = (high - low) / Math.max(count, 1) || 1;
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
    this.context.font = "10.5px system-ui, sans-serif";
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

  /** Call back with how far across and down the axes a click fell, each from 0 to 1. */
  onClick(listener) {
    this.canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      if (!this.box) return;
      const [left, top, width, height] = this.box;
      const shares = [(offsetX - left) / width, (offsetY - top) / height];
      if (shares.every((share) => share >= 0 && share < 1)) listener(...shares);
    });
  }

  axes(xName, yName, leastY = 0) {
    const [[left, top, width, height], [x0, y0, x1, y1]] = [this.box, this.extent];
    const bottom = top + height;
    this.context.strokeStyle = "#aab2bf";
    this.context.lineWidth = 1;
    this.context.strokeRect(...this.box);
    for (const tick of xName ? ticks(x0, x1, width / 55, 1) : []) {
      this.line(
        [
          [this.x(tick), bottom],
          [this.x(tick), bottom + 3],
        ],
        SOFT,
      );
      this.text(tick, this.x(tick), bottom + 10);
    }
    let widest = 0;
    for (const tick of ticks(
      Math.min(y0, y1),
      Math.max(y0, y1),
      Math.max(2, height / 42),
      leastY,
    )) {
      this.line(
        [
          [left - 3, this.y(tick)],
          [left, this.y(tick)],
        ],
        SOFT,
      );
      this.text(tick, left - 5, this.y(tick), "right");
      widest = Math.max(widest, this.context.measureText(tick).width);
    }
    if (xName) this.text(xName, left + width / 2, bottom + 21);
    this.upright(yName, Math.max(6, left - widest - 13), top + height / 2);
  }

  text(text, x, y, align = "center", colour = SOFT, room = undefined) {
    this.context.textAlign = align;
    this.context.fillStyle = colour;
    this.context.fillText(text, x, y, room);
  }

  upright(text, x, y) {
    this.context.save();
    this.context.translate(x, y);
    this.context.rotate(-Math.PI / 2);
    this.text(text, 0, 0);
    this.context.restore();
  }

  say(text) {
    this.box = null;
    this.context.font = "12px system-ui, sans-serif";
    this.text(text, this.width / 2, this.height / 2, "center", SOFT, this.width);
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

  /** Outline the places of a signal where `levels` reaches `least`. */
  outline(signal, levels, least, colour, thickness) {
    const { width, height } = signal;
    const [left, top, wide, tall] = this.rectangle(signal.extent);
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
    this.outline(zone, levels, 0.5 / zone.quantum, INHIBIT, 1.5);
    this.outline(zone, levels, 1.5 / zone.quantum, PASS, 2);
  }
}
