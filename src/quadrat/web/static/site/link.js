// A viewer's link on a static site. It answers as viewer/session.py does, but from the page's own simulator.

import { UNIT } from "../viewer/camera.js";
import { cellOf, nextGeneration, readRle } from "./simulator.js";

const MOST_GENERATIONS = 100_000;
// A long run lets the page breathe this often.
const BREATH_MILLISECONDS = 50;

// Reads a count as the library does: 30, 1,000, 1e4 or 2^10.
function countOf(text) {
  const [, digits, sign, power] = text.replace(/[\s,_]/g, "").match(/^(-?\d+)(?:([e^])(\d+))?$/) ?? [];
  if (!digits) throw new Error("write a whole number, like 30, 1e4 or 2^10");
  return sign === "^" ? digits ** power : digits * 10 ** (power ?? 0);
}

export class LocalLink {
  ready = true;
  sampleGeneration = "1000";

  async ask(request) {
    let reply = {};
    try {
      await this.act(request);
    } catch (error) {
      reply = { error: error.message };
    }
    return { reply: request.camera ? { ...reply, frame: this.frame(request) } : reply };
  }

  stop() {
    this.isStopped = true;
  }

  close() {}

  async act({ do: action, source, generation, size, back, until }) {
    if (action === "open") {
      this.rule = quadratData[source.rule];
      this.now = this.start = readRle(source.text);
    } else if (action === "goto") await this.goTo(countOf(generation));
    else if (action === "step") {
      if (countOf(size) < 1) throw new Error("a step must be at least 1 generation");
      const now = this.now.generation, goal = Math.max(now + (back ? -1 : 1) * countOf(size), this.start.generation);
      await this.goTo(now < until ? Math.min(goal, until) : goal);
    }
  }

  async goTo(generation) {
    if (generation < this.start.generation) throw new Error(`it starts at generation ${this.start.generation}, and can't be run backwards`);
    let state = generation < this.now.generation ? this.start : this.now, breathed = performance.now();
    if (generation - state.generation > MOST_GENERATIONS) {
      throw new Error(`this page goes up to ${MOST_GENERATIONS.toLocaleString("en")} generations at once; Quadrat itself goes further`);
    }
    this.isStopped = false;
    while (state.generation < generation) {
      state = nextGeneration(state, this.rule.phases);
      if (performance.now() < breathed + BREATH_MILLISECONDS) continue;
      await new Promise((resolve) => setTimeout(resolve));
      if (this.isStopped) throw new Error("it was stopped");
      breathed = performance.now();
    }
    this.now = state;
  }

  // As viewer/camera.py does, but in floats, since nothing here goes far. Gives the centre in cells, the zoom, and
  // the zoom that just fits.
  aimed(cells, { centre, zoom, size }, aim) {
    const { skew, rise } = this.rule.style;
    // These are along the screen's axes, in cell widths.
    const spans = [([x, y]) => x + 0.5 + skew * (y + 0.5), ([, y]) => rise * (y + 0.5)].map((along) =>
      (cells.length ? cells : [[0, 0]]).map(along).reduce(([low, high], at) => [Math.min(low, at), Math.max(high, at)], [Infinity, -Infinity]));
    const fit = Math.min(...spans.map(([low, high], axis) => Math.log2((0.9 * size[axis]) / (high - low + 3))));
    const [x, y] = centre.map((parts) => Number(parts) / Number(UNIT));
    if (!aim || (aim !== "fit" && !cells.length)) return [[x, y], zoom, fit];
    zoom = aim === "fit" ? Math.min(fit, skew ? 6 : 5) : Math.min(zoom, fit + aim.closer);
    const [across, down] = [x + skew * y, rise * y].map((at, axis) => {
      const [low, high] = spans[axis], middle = (low + high) / 2;
      const room = aim === "fit" ? 0 : Math.max(size[axis] / 2 ** zoom - (high - low + 1), 0) / 4;
      return Math.min(Math.max(at, middle - room), middle + room);
    });
    return [[across - (skew * down) / rise, down / rise], zoom, fit];
  }

  frame({ camera, aim, style: key }) {
    const { style } = this.rule, cells = [...this.now.cells].map(([place, state]) => [...cellOf(place), state]);
    const [centre, zoom, fit] = this.aimed(cells, camera, aim), shrink = Math.max(Math.ceil(-zoom), 0), square = 2 ** shrink;
    const down = camera.size[1] / 2 ** zoom / style.rise / 2, across = camera.size[0] / 2 ** zoom / 2 + Math.abs(style.skew) * down;
    const corner = [across, down].map((reach, axis) => Math.floor((centre[axis] - reach) / square - 1) * square);
    const [columns, rows] = [across, down].map((reach) => Math.ceil((2 * reach) / square) + 3);
    const pixels = new Uint16Array(columns * rows);
    for (const [x, y, state] of cells) {
      const [column, row] = [x, y].map((at, axis) => Math.floor((at - corner[axis]) / square));
      if (column >= 0 && column < columns && row >= 0 && row < rows) pixels[row * columns + column] = state;
    }
    return {
      generation: String(this.now.generation),
      earliest: String(this.start.generation),
      population: String(cells.length),
      camera: { centre: centre.map((at) => Math.round(at * Number(UNIT))), zoom },
      style: key === style.key ? undefined : style,
      ...{ fit, corner, shrink, columns, pixels },
    };
  }
}
