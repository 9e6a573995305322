// The viewer's markup, and how it writes numbers. Nothing that a user or a file said is ever put in as HTML.

export const MARKUP = `
<div class="qv-stage">
  <canvas tabindex="0" role="application"></canvas>
  <p class="qv-message" data-is="message" role="status"></p>
  <button data-do="stop" hidden>Stop</button>
</div>
<p class="qv-status">
  <span>generation <output data-is="generation" aria-live="off">…</output></span>
  <span>population <output data-is="population" aria-live="off">…</output></span>
  <span>scale <output data-is="scale" aria-live="off" title="Cells to pixels">…</output></span>
</p>
<div class="qv-bar">
  <span class="qv-group">
    <button data-do="start" aria-label="Back to the start" title="Back to the start (Home)">«</button>
    <button data-do="back" aria-label="Step back" title="Step back (←)">‹</button>
    <button data-do="play" title="Space">Play</button>
    <button data-do="step" aria-label="Step" title="Step (→)">›</button>
  </span>
  <span class="qv-group">
    <button data-do="out" aria-label="Zoom out" title="Zoom out (−)">−</button>
    <button data-do="in" aria-label="Zoom in" title="Zoom in (+)">+</button>
    <button data-do="fit" title="Fit the live cells (F)">Fit</button>
    <button data-do="follow" title="Keep the live cells in view (G)">Follow</button>
  </span>
  <span class="qv-group">
    <button data-do="previous" title="Go back to the view before the last jump (B)" disabled>Last view</button>
    <button data-do="origin" title="Look closely at cell (0, 0), where the pattern started (O)">Origin</button>
  </span>
  <label>step <input data-is="size" value="1" size="5" aria-label="Step size" title="Generations to a step, like 30 or 2^20 (↑ ↓)"></label>
  <label>speed <select data-is="speed" aria-label="Steps a second"><option value="4">4/s</option><option value="10">10/s</option><option value="30">30/s</option><option value="60">60/s</option></select></label>
  <span class="qv-group"><input data-is="goal" data-enter="goto" size="9" aria-label="Generation to go to" enterkeyhint="go"><button data-do="goto">Go to</button></span>
</div>`;

export const HELP = "Space plays, left and right step, up and down change the step, plus and minus zoom, F fits, and Shift with an arrow moves the view.";

export function numberText(digits) {
  const figures = digits.replace("-", "");
  if (figures.length <= 15) return BigInt(digits).toLocaleString("en");
  return `${digits === figures ? "" : "-"}${figures[0]}.${figures.slice(1, 4)}e+${figures.length - 1}`;
}

// Cells to pixels, as Golly writes it.
export function scaleText(zoom) {
  const rounded = (value) => Number(value.toPrecision(value < 10 ? 2 : 3)).toLocaleString("en");
  if (zoom >= 0) return `1:${rounded(2 ** zoom)}`;
  return zoom > -20 ? `${rounded(2 ** -zoom)}:1` : `2^${Math.round(-zoom)}:1`;
}

// A step size after so many doublings. One that is written some other way starts again from 1.
export function doubledText(text, doublings) {
  const power = text.match(/^\s*2\^(\d{1,5})\s*$/);
  const size = power ? 1n << BigInt(power[1]) : BigInt(/^[\d,]*\d$/.test(text.trim()) ? text.replaceAll(",", "") : 1);
  const doubled = size << BigInt(doublings) || 1n;
  return doubled > 9999n && !(doubled & (doubled - 1n)) ? `2^${doubled.toString(2).length - 1}` : String(doubled);
}
