// Where the view is. Cells may be 10^30 apart, so places are BigInts, and only what is near becomes a float.
// The server keeps the same figures in viewer/camera.py.

export const UNIT = 65536n;
const MAX_ZOOM = 7;

export class Camera {
  centre = [0n, 0n]; // in parts of a cell, UNIT to each
  zoom = 4; // a cell is 2^zoom pixels across
  size = [1, 1];
  skew = 0; // cell (x, y) is drawn at (x + skew * y, rise * y)
  rise = 1;
  leastZoom = -10;
  moves = 0; // how often the user has moved it, so that a late reply doesn't move it back
  earlier = []; // the views that jumps have left, the latest last

  // Distances lose this many bits before they become floats.
  get shift() {
    return Math.max(Math.floor(-this.zoom), 0);
  }

  // The pixels across a square of 2^shrink cells.
  scale(shrink = 0) {
    return 2 ** (this.zoom + shrink);
  }

  // Where the top-left corner of a cell is on the screen.
  pixelOf(cell) {
    const [x, y] = cell.map((value, axis) => {
      const parts = Number((value * UNIT - this.centre[axis]) >> BigInt(this.shift));
      return Math.min(Math.max((parts / Number(UNIT)) * this.scale(this.shift), -1e7), 1e7);
    });
    return [this.size[0] / 2 + x + this.skew * y, this.size[1] / 2 + this.rise * y];
  }

  // The place under a pixel, in parts of a cell.
  placeAt([across, down]) {
    const y = (down - this.size[1] / 2) / this.rise;
    const x = across - this.size[0] / 2 - this.skew * y;
    const parts = (pixels) => BigInt(Math.round((pixels / this.scale(this.shift)) * Number(UNIT))) << BigInt(this.shift);
    return [this.centre[0] + parts(x), this.centre[1] + parts(y)];
  }

  cellAt(pixel) {
    return this.placeAt(pixel).map((parts) => parts >> 16n);
  }

  get middle() {
    return this.size.map((side) => side / 2);
  }

  pan([dx, dy]) {
    this.centre = this.placeAt([this.middle[0] - dx, this.middle[1] - dy]);
    this.moves++;
  }

  // What is under the pixel stays there.
  zoomBy(doublings, pixel = this.middle) {
    const before = this.placeAt(pixel);
    this.zoom = Math.min(Math.max(this.zoom + doublings, Math.min(this.leastZoom, this.zoom)), MAX_ZOOM);
    const after = this.placeAt(pixel);
    this.centre = this.centre.map((value, axis) => value + before[axis] - after[axis]);
    this.moves++;
  }

  take({ centre, zoom }) {
    this.centre = centre.map(BigInt);
    this.zoom = zoom;
  }

  // Goes somewhere else, in a way that `goBack` undoes.
  jump(view) {
    const { centre, zoom } = this;
    this.take(view);
    if (zoom !== this.zoom || String(centre) !== String(this.centre)) this.earlier.push({ centre, zoom });
    this.moves++;
  }

  goBack() {
    if (this.earlier.length) this.take(this.earlier.pop());
    this.moves++;
  }

  toJSON() {
    return { centre: this.centre.map(String), zoom: this.zoom, size: this.size };
  }
}
