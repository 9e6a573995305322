// A plain simulator, for pages that have no engine behind them. It knows no rule: web/site/data.py gives it each
// transition, as a decision diagram, weighted sums or tables of blocks.
//
// Cells are a Map from a place, as one number, to a state.

const ROW = 2 ** 26, HALF = 2 ** 25;
// A generation that needs more look-ups than this would freeze the page.
const MOST_WORK = 3e7;

export const placeOf = (x, y) => (y + HALF) * ROW + x + HALF;
export const cellOf = (place) => [(place % ROW) - HALF, Math.floor(place / ROW) - HALF];

// Reads RLE as Quadrat writes it.
export function readRle(text) {
  const [, left = 0, top = 0] = text.match(/^#CXRLE.* Pos=(-?\d+),(-?\d+)/m) ?? [];
  const generation = Number(text.match(/^#CXRLE.* Gen=(-?\d+)/m)?.[1] ?? 0);
  const runs = text.replace(/^(#|x = ).*/gm, "").replace(/\s/g, "").split("!")[0];
  const cells = new Map();
  let [x, y] = [0, 0];
  for (const [, digits, prefix, letter] of runs.matchAll(/(\d*)([p-y]?)([A-Xbo.$])/g)) {
    const count = Number(digits || 1);
    if (!"b.$".includes(letter)) {
      const state = letter === "o" ? 1 : letter.charCodeAt() - 64 + 24 * ((prefix || "o").charCodeAt() - "o".charCodeAt());
      for (let along = 0; along < count; along++) cells.set(placeOf(Number(left) + x + along, Number(top) + y), state);
    }
    [x, y] = letter === "$" ? [0, y + count] : [x + count, y];
  }
  return { cells, generation };
}

export function nextGeneration({ cells, generation }, phases) {
  const transition = phases?.at(generation % phases.length);
  if (!transition || cells.size * (transition.weights?.length ?? 3) ** 2 > MOST_WORK) {
    throw new Error("this is too much for a page to run; download it, and open it in Quadrat or Golly");
  }
  const step = transition.weights ? bySums : transition.tables ? byBlocks : byDiagram;
  return { cells: step(cells, transition, generation), generation: generation + 1 };
}

function byDiagram(cells, { states, order, nodes, root }) {
  const offsets = order.map(([dx, dy]) => dy * ROW + dx), near = new Set(), next = new Map();
  for (const place of cells.keys()) for (const offset of offsets) near.add(place - offset);
  for (const place of near) {
    let reference = root;
    while (reference >= states) {
      const [depth, children] = nodes[reference - states];
      reference = children[cells.get(place + offsets[depth]) ?? 0];
    }
    if (reference) next.set(place, reference);
  }
  return next;
}

// Each live cell adds its weight to the sums of the cells that it is near.
function bySums(cells, { weights, stateWeights, birth, survival, checkered }) {
  const radius = (weights.length - 1) / 2, sums = new Map(), next = new Map();
  for (const [place, state] of cells) {
    const [x, y] = cellOf(place);
    for (let dy = -radius; dy <= radius; dy++) {
      for (let dx = -radius; dx <= radius; dx++) {
        const isUpsideDown = checkered && (x - dx + y - dy) & 1, other = place - dy * ROW - dx;
        sums.set(other, (sums.get(other) ?? 0) + stateWeights[state] * weights[radius + (isUpsideDown ? -dy : dy)][radius + dx]);
      }
    }
  }
  for (const [place, sum] of sums) {
    const state = cells.get(place) ?? 0, isIn = (runs) => runs.some(([first, last]) => first <= sum && sum <= last);
    const after = state === 0 ? Number(isIn(birth)) : state === 1 && isIn(survival) ? 1 : (state + 1) % stateWeights.length;
    if (after) next.set(place, after);
  }
  return next;
}

// A Margolus rule replaces blocks of 2 by 2 cells, which move by one cell each way at every generation.
function byBlocks(cells, { tables, parity }, generation) {
  const table = tables.at(generation % tables.length), corners = [0, 1, ROW, ROW + 1], next = new Map();
  for (const place of cells.keys()) {
    const first = placeOf(...cellOf(place).map((at) => at - ((at - generation - parity) & 1)));
    const block = table[corners.reduce((sum, corner, bit) => sum + (cells.has(first + corner) << bit), 0)];
    corners.forEach((corner, bit) => (block >> bit) & 1 && next.set(first + corner, 1));
  }
  return next;
}
