// Editing: the tools, the selection, and patterns going in and out. The server makes every change.

const TOOLBAR = `
<div class="qv-bar">
  <span class="qv-group" role="group" aria-label="Tool">
    <button data-do="pan" title="Drag the view (H)">Pan</button>
    <button data-do="draw" title="Draw or rub out cells (D)">Draw</button>
    <button data-do="select" title="Drag a box, or drag the selection (S)">Select</button>
  </span>
  <label hidden>state <select data-is="state"></select></label>
  <span class="qv-group">
    <button data-do="undo" title="Ctrl+Z">Undo</button>
    <button data-do="redo" title="Ctrl+Y">Redo</button>
  </span>
  <span class="qv-group" role="group" aria-label="Selection">
    <button data-do="all" title="Select everything (Ctrl+A)">All</button>
    <button data-do="turn" title="Turn the selection clockwise (R)">Turn</button>
    <button data-do="flip" title="Mirror the selection (M)">Flip</button>
    <button data-do="clear" title="Delete the selection (Delete)">Delete</button>
    <button data-do="watch" title="Run until the cells in the selected box change (W)">Run until it changes</button>
  </span>
  <span class="qv-group" role="group" aria-label="In and out">
    <button data-do="paste" title="Ctrl+V">Paste</button>
    <button data-do="copy" title="Copy the selection, or everything (Ctrl+C)">Copy</button>
    <button data-do="identify" title="Identify the selection, or everything (I)">Identify</button>
    <button data-do="download">Download</button>
  </span>
  <label>rule <input data-is="rule" data-enter="rule" size="14" spellcheck="false" enterkeyhint="go" title="Enter changes the rule"></label>
</div>
<dialog data-is="dialog">
  <label>RLE, an apgcode, a name or any other pattern<textarea rows="8" spellcheck="false"></textarea></label>
  <button data-do="place">Place it</button> <button data-do="close">Close</button>
</dialog>`;

const EDITING_KEYS = { h: "pan", d: "draw", s: "select", r: "turn", m: "flip", i: "identify", w: "watch",
  Enter: "mark", Delete: "clear", Backspace: "clear", Escape: "none", "Ctrl+a": "all", "Ctrl+c": "copy",
  "Ctrl+z": "undo", "Ctrl+y": "redo", "Ctrl+Shift+z": "redo" };
const TOOLS = ["pan", "draw", "select"];
const MAX_PASTE = 1 << 20;

export class Workbench {
  preview = null; // draws what is being dragged

  constructor(viewer) {
    Object.assign(this, { viewer, camera: viewer.camera, painter: viewer.painter });
    viewer.root.insertAdjacentHTML("afterbegin", TOOLBAR);
    Object.assign(viewer.keys, EDITING_KEYS);
    for (const tool of TOOLS) viewer.actions[tool] = () => this.choose(tool);
    for (const name of ["undo", "redo", "turn", "flip", "clear", "watch"]) viewer.actions[name] = () => this.edit({ do: name });
    Object.assign(viewer.actions, {
      all: () => this.choose("select").edit({ do: "select", all: true }),
      none: () => (viewer.waiting ? viewer.actions.stop() : this.edit({ do: "select", all: false })),
      mark: () => this.tool === "draw" && this.stroke(this.camera.middle)?.end(),
      rule: () => this.edit({ do: "rule", name: viewer.part("rule").value }),
      // The last text is still there, so a paste that was refused can be put right.
      paste: () => this.showDialog(this.dialog.querySelector("textarea").value),
      place: () => {
        this.dialog.close();
        this.paste(this.dialog.querySelector("textarea").value);
      },
      close: () => this.dialog.close(),
      copy: () => this.copy(),
      identify: () => this.identify(),
      download: () => this.download(),
    });
    this.dialog = viewer.part("dialog");
    // A canvas can't be typed in, so its paste events go to the document.
    document.addEventListener("paste", (event) => {
      const focused = document.activeElement;
      if (viewer.root.contains(focused) && !focused.closest("input, dialog")) this.paste(event.clipboardData.getData("text"));
    });
    viewer.part("rule").addEventListener("blur", () => this.showRule());
    addEventListener("beforeunload", (event) => viewer.journal?.isSaved === false && event.preventDefault());
    this.choose("pan");
  }

  // The box names the rule that is running, and not one that was refused or never entered.
  showRule() {
    this.viewer.part("rule").value = this.painter.style?.rule ?? "";
  }

  choose(tool) {
    this.tool = this.viewer.canvas.dataset.tool = tool;
    for (const each of TOOLS) this.viewer.part(each).setAttribute("aria-pressed", each === tool);
    this.viewer.paint();
    return this;
  }

  edit(action) {
    this.viewer.play(false);
    return this.viewer.request(action);
  }

  show(frame) {
    const part = (name) => this.viewer.part(name);
    this.selection = frame.selection?.map(BigInt);
    for (const name of ["turn", "flip", "clear", "watch"]) part(name).disabled = !this.selection;
    for (const name of ["undo", "redo"]) part(name).disabled = !frame[name];
    if (!frame.style) return;
    this.showRule();
    part("state").replaceChildren(...frame.style.palette.slice(1).map((colour, index) => {
      const option = new Option(index + 1);
      option.style.background = `linear-gradient(to left, rgb(${colour}) 40%, transparent 40%)`;
      return option;
    }));
    part("state").parentElement.hidden = frame.style.palette.length < 3 || frame.style.spots.length > 1;
  }

  paint() {
    if (this.preview) this.preview();
    else if (this.selection) this.painter.outline(this.selection);
    // Enter draws at the middle of the view, so the keyboard's user is shown where that is.
    if (this.tool === "draw" && this.viewer.canvas.matches(":focus-visible")) this.painter.dot(this.camera.middle, 3);
  }

  // Shift with an arrow moves the selection or the pen by a cell. Says whether it did.
  nudge(way) {
    if (this.selection) this.edit({ do: "move", by: way.map(String) });
    else if (this.tool === "draw") this.viewer.pan([way[0] + this.camera.skew * way[1], this.camera.rise * way[1]].map((cells) => -cells * this.camera.scale()));
    else return false;
    return true;
  }

  begin(pixel) {
    if (this.tool === "pan") return null;
    this.viewer.play(false);
    return this.tool === "draw" ? this.stroke(pixel) : this.box(pixel);
  }

  // A drag that shows `preview` as it goes, and sends `action()` at its end.
  drag(move, preview, action) {
    const finish = () => {
      if (this.preview === preview) this.preview = null;
      this.viewer.paint();
    };
    this.preview = preview;
    this.viewer.paint();
    return {
      move: (pixel) => {
        move(pixel);
        this.viewer.paint();
      },
      end: () => this.edit(action()).then(finish),
      cancel: finish,
    };
  }

  // The cell or particle nearest to a pixel.
  spotAt(pixel) {
    const [x, y] = this.camera.cellAt(pixel), scale = this.camera.scale();
    let nearest = { distance: Infinity };
    for (const cell of [-1n, 0n, 1n].flatMap((dx) => [-1n, 0n, 1n].map((dy) => [x + dx, y + dy]))) {
      const [left, top] = this.camera.pixelOf(cell);
      for (const [across, down, bit] of this.painter.style.spots) {
        const at = [left + across * scale, top + down * scale];
        const distance = Math.hypot(at[0] - pixel[0], at[1] - pixel[1]);
        if (distance < nearest.distance) nearest = { cell, bit, at, distance };
      }
    }
    return nearest;
  }

  // A stroke rubs out if it starts on what it would draw.
  stroke(start) {
    if (this.camera.zoom < 0) return this.viewer.say("zoom in to draw", true);
    const first = this.spotAt(start), spots = new Map(), scale = this.camera.scale();
    const chosen = Number(this.viewer.part("state").value), found = this.painter.stateAt(first.cell);
    const drawing = first.bit ? !(found & first.bit) : found !== chosen;
    const colour = `rgb(${this.painter.style.palette[drawing ? first.bit || chosen : 0]})`;
    let last = start;
    const reach = (pixel) => {
      const steps = Math.ceil((4 * Math.hypot(pixel[0] - last[0], pixel[1] - last[1])) / scale) || 1;
      for (let step = 1; step <= steps; step++) {
        const spot = this.spotAt(pixel.map((value, axis) => last[axis] + ((value - last[axis]) * step) / steps));
        spots.set(`${spot.cell},${spot.bit}`, spot);
      }
      last = pixel;
    };
    reach(start);
    const preview = () => spots.forEach(({ at, bit }) => this.painter.dot(at, scale * (bit ? 0.12 : 0.45), colour));
    return this.drag(reach, preview, () => {
      const cells = [...spots.values()].map(({ cell, bit }) => [...cell.map(String), bit]);
      return first.bit ? { do: "particles", cells, present: drawing } : { do: "paint", cells, state: drawing ? chosen : 0 };
    });
  }

  // Dragging inside the selection moves it. Elsewhere a drag selects, and a click selects nothing.
  box(start) {
    const from = this.camera.cellAt(start), held = this.selection;
    let to = from, dragged = false;
    const reach = (pixel) => {
      to = this.camera.cellAt(pixel);
      dragged ||= Math.hypot(pixel[0] - start[0], pixel[1] - start[1]) > 3;
    };
    const gap = () => to.map((value, axis) => value - from[axis]);
    if (held && from.every((value, axis) => held[axis] <= value && value < held[axis] + held[axis + 2])) {
      const preview = () => this.painter.outline([held[0] + gap()[0], held[1] + gap()[1], held[2], held[3]]);
      return this.drag(reach, preview, () => (gap().some(Boolean) ? { do: "move", by: gap().map(String) } : { do: "look" }));
    }
    const box = () => [...gap().map((side, axis) => (side < 0n ? to : from)[axis]), ...gap().map((side) => (side < 0n ? -side : side) + 1n)];
    const action = () => (dragged ? { do: "select", box: box().map(String) } : { do: "select", all: false });
    return this.drag(reach, () => this.painter.outline(box()), action);
  }

  showDialog(text) {
    this.dialog.querySelector("textarea").value = text;
    this.dialog.showModal();
    this.dialog.querySelector("textarea").select();
  }

  async paste(text) {
    if (text.length > MAX_PASTE) return this.viewer.say(`a paste may have at most ${MAX_PASTE.toLocaleString("en")} characters`, true);
    const wasEmpty = this.viewer.frame?.population === "0";
    const reply = await this.edit({ do: "paste", text, at: this.camera.cellAt(this.camera.middle).map(String) });
    if (reply.error) return;
    if (wasEmpty) this.viewer.fit();
    this.choose("select").viewer.focus();
  }

  async copy() {
    const { text } = await this.viewer.request({ do: "text" });
    if (text === undefined) return;
    try {
      await navigator.clipboard.writeText(text);
      this.viewer.say("copied");
    } catch {
      // Browsers keep the clipboard from pages that come over plain HTTP from another machine.
      this.showDialog(text);
    }
  }

  async download() {
    const { text, file } = await this.viewer.request({ do: "text", whole: true });
    if (text === undefined) return;
    const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
    Object.assign(document.createElement("a"), { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async identify() {
    const { identity } = await this.edit({ do: "identify" });
    if (!identity) return;
    this.viewer.say(identity.text);
    if (!identity.id || !this.viewer.link.hasCatalog) return;
    const link = Object.assign(document.createElement("a"), { href: `/objects/${identity.id}`, textContent: "See it in the catalog" });
    this.viewer.part("message").append(" ", link);
  }
}
