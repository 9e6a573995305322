// Draws the server's last frame wherever the camera now is, so dragging and zooming needn't wait. No rule is known here.

const SHAPED = 8; // pixels to a cell, from which triangles, hexagons and the grid are drawn
const MARK = "#56b4e9";

export class Painter {
  style = null;
  frame = null;
  bitmap = document.createElement("canvas");

  constructor(canvas, camera) {
    this.canvas = canvas;
    this.camera = camera;
    this.pen = canvas.getContext("2d");
  }

  // A pixel holds a state in its low byte, and in its high byte how far that fades into the background.
  setStyle(style) {
    this.style = style;
    const ground = style.palette[0];
    const bytes = new Uint8ClampedArray(4 << 16);
    for (let fade = 0; fade < 256; fade++) {
      style.palette.forEach((colour, state) => {
        bytes.set([...colour.map((value, i) => value + ((ground[i] - value) * fade) / 255), 255], 4 * (256 * fade + state));
      });
    }
    this.colours = new Uint32Array(bytes.buffer);
  }

  setFrame(frame, pixels) {
    this.frame = { ...frame, pixels, corner: frame.corner.map(BigInt) };
    const image = new ImageData(frame.columns, pixels.length / frame.columns);
    const words = new Uint32Array(image.data.buffer), colours = this.colours;
    for (let i = 0; i < pixels.length; i++) words[i] = colours[pixels[i]];
    this.bitmap.width = image.width;
    this.bitmap.height = image.height;
    this.bitmap.getContext("2d").putImageData(image, 0, 0);
  }

  stateAt(cell) {
    const [x, y] = cell.map((value, axis) => Number(value - this.frame.corner[axis]));
    return this.frame.shrink || x < 0 || x >= this.frame.columns ? 0 : (this.frame.pixels[y * this.frame.columns + x] ?? 0);
  }

  // Where on the screen the live pixel is that lies nearest to this one; or null if none is in view.
  nearestLive([x, y]) {
    const { camera, frame } = this, [left, top] = camera.pixelOf(frame.corner), scale = camera.scale(frame.shrink);
    let nearest = null, least = Infinity;
    frame.pixels.forEach((pixel, index) => {
      if (!pixel) return;
      const row = Math.floor(index / frame.columns) + 0.5, column = (index % frame.columns) + 0.5;
      const at = [left + scale * (column + camera.skew * row), top + scale * camera.rise * row];
      const distance = Math.hypot(at[0] - x, at[1] - y);
      if (distance < least && at.every((value, axis) => value >= 0 && value <= camera.size[axis])) [nearest, least] = [at, distance];
    });
    return nearest;
  }

  paint() {
    const { canvas, pen, camera, frame, style } = this;
    [canvas.width, canvas.height] = camera.size.map((side) => Math.round(side * devicePixelRatio));
    if (!frame) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.fillStyle = `rgb(${style.palette[0]})`;
    pen.fillRect(0, 0, ...camera.size);
    const scale = camera.scale(frame.shrink);
    pen.save();
    pen.translate(...camera.pixelOf(frame.corner));
    pen.scale(scale, scale);
    const close = !frame.shrink && scale >= SHAPED && frame.pixels.length < 200_000;
    if (close && style.shapes) this.paintShapes();
    else this.paintBitmap();
    if (close) this.paintGrid(1 / scale);
    pen.restore();
    if (style.bounds) {
      const [left, top, right, bottom] = style.bounds.map(BigInt);
      this.outline([left, top, right - left + 1n, bottom - top + 1n], "#888", "#0000");
    }
  }

  paintBitmap() {
    this.pen.save();
    this.pen.transform(1, 0, this.style.skew, this.style.rise, 0, 0);
    this.pen.imageSmoothingEnabled = false;
    this.pen.drawImage(this.bitmap, 0, 0);
    this.pen.restore();
  }

  paintShapes() {
    const { pen, frame, style } = this;
    frame.pixels.forEach((state, index) => {
      for (const [colour, points] of style.shapes[state]) {
        pen.fillStyle = colour;
        pen.beginPath();
        this.trace(points, index);
        pen.fill();
      }
    });
  }

  // Adds a polygon to the path, at the cell that has this index in the frame.
  trace(points, index) {
    const row = Math.floor(index / this.frame.columns);
    const x = (index % this.frame.columns) + this.style.skew * row, y = this.style.rise * row;
    points.forEach(([dx, dy], i) => (i ? this.pen.lineTo(x + dx, y + dy) : this.pen.moveTo(x + dx, y + dy)));
  }

  paintGrid(lineWidth) {
    const { pen, style, frame } = this;
    const columns = frame.columns, rows = frame.pixels.length / columns;
    const line = (...ends) => this.trace(ends.map(([x, y]) => [x + style.skew * y, style.rise * y]), 0);
    pen.beginPath();
    if (style.lattice === "hexagonal") {
      // Each hexagon draws three of its sides, and its neighbours draw the others.
      const sides = [[0.25, 1.01], [0.75, 0.722], [0.75, 0.144], [0.25, -0.144]];
      for (let index = 0; index < frame.pixels.length; index++) this.trace(sides, index);
    } else {
      for (let x = 0; x <= columns; x++) line([x, 0], [x, rows]);
      for (let y = 0; y <= rows; y++) line([0, y], [columns, y]);
      if (style.lattice === "triangular") for (let x = -rows; x < columns; x++) line([x, 0], [x + rows, rows]);
    }
    pen.lineWidth = lineWidth;
    pen.strokeStyle = `rgb(${style.palette[0].map((value) => (value * 3 + 128) / 4)})`;
    pen.stroke();
  }

  outline([x, y, width, height], colour = MARK, fill = MARK + "33") {
    const { pen } = this;
    pen.beginPath();
    for (const corner of [[x, y], [x + width, y], [x + width, y + height], [x, y + height]]) pen.lineTo(...this.camera.pixelOf(corner));
    pen.closePath();
    Object.assign(pen, { strokeStyle: colour, fillStyle: fill, lineWidth: 1.5 });
    pen.fill();
    pen.stroke();
  }

  dot(pixel, radius, colour = MARK) {
    this.pen.beginPath();
    this.pen.arc(...pixel, Math.max(radius, 1), 0, 2 * Math.PI);
    this.pen.fillStyle = colour;
    this.pen.fill();
  }
}
