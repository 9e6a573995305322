// The live viewer. The engine runs behind a link, which is a socket or a notebook's kernel, and sends the pixels in view.

import { Camera } from "./camera.js";
import { HELP, MARKUP, doubledText, numberText, scaleText } from "./controls.js";
import { watchGestures } from "./gestures.js";
import { Journal } from "./journal.js";
import { Painter } from "./painter.js";
import { Workbench } from "./workbench.js";

const MAX_SIDE = 4096;
const SLOW_MILLISECONDS = 400;
const ORIGIN_ZOOM = 2;
// Following goes on until the user has zoomed in so many doublings past what fits.
const MOST_CLOSER = 2;
// A far view gets no further ahead of its last frame than so many doublings, or it would lose the live cells.
const MOST_AHEAD = 5;
// A zoom this many pixels from the origin is meant for the origin.
const SNAP_PIXELS = 40;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = { " ": "play", ArrowRight: "step", ArrowLeft: "back", ArrowUp: "faster", ArrowDown: "slower", Home: "start",
  "+": "in", "=": "in", "-": "out", f: "fit", g: "follow", b: "previous", o: "origin", Escape: "stop" };

const inflated = (bytes) => new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();

// The link has ask(request), stop() and `ready`, which is false while its other end has no pattern. One that
// `mayClose` needs a journal.
// The options are `source`, `label`, `editable`, `playing`, `follow`, `speed`, `until`, `storageKey` and `sourceKey`.
// When playing reaches `until`, the root gets a "finished" event.
export class Viewer {
  camera = new Camera();
  queue = Promise.resolve();
  waiting = 0;
  closer = 0; // how many doublings past what fits the user has zoomed in
  losses = 0; // how often the journal has failed to bring back all that was shown
  playing = null;

  constructor(root, link, options) {
    Object.assign(this, { root, link, keys: { ...KEYS } });
    root.classList.add("qv");
    root.innerHTML = MARKUP;
    this.canvas = root.querySelector("canvas");
    this.canvas.setAttribute("aria-label", `${options.label ?? "The pattern"}. ${HELP}`);
    this.painter = new Painter(this.canvas, this.camera);
    this.actions = {
      play: () => this.play(!this.playing),
      step: () => this.pauseAndStep(false),
      back: () => this.pauseAndStep(true),
      start: () => this.goTo(this.frame?.earliest ?? "0"),
      goto: () => (this.part("goal").value.trim() ? this.goTo(this.part("goal").value) : this.part("goal").focus()),
      faster: () => (this.part("size").value = doubledText(this.part("size").value, 1)),
      slower: () => (this.part("size").value = doubledText(this.part("size").value, -1)),
      in: () => this.zoom(1),
      out: () => this.zoom(-1),
      fit: () => this.fit(),
      previous: () => this.moveByHand(() => this.camera.goBack()),
      origin: () => this.moveByHand(() => this.camera.jump({ centre: [0, 0], zoom: ORIGIN_ZOOM })),
      follow: () => {
        this.follow(!this.following);
        if (this.following) this.fit();
      },
      stop: () => {
        this.play(false);
        link.stop();
      },
    };
    this.workbench = options.editable ? new Workbench(this) : null;
    this.part("speed").value = options.speed ?? 30;
    this.part("goal").placeholder = link.sampleGeneration ?? "10^30";
    this.listen();
    this.open(options);
  }

  part(name) {
    return this.root.querySelector(`[data-is="${name}"], [data-do="${name}"]`);
  }

  listen() {
    this.root.addEventListener("click", ({ target, detail }) => {
      // A button that was clicked would otherwise keep the focus, and take the next Space for itself.
      if (detail && target.dataset.do) this.focus();
      this.actions[target.dataset.do]?.();
    });
    this.root.addEventListener("keydown", (event) => {
      // There are no forms, since notebooks don't let them be submitted.
      if (event.key !== "Enter" || !event.target.dataset.enter) return this.press(event);
      this.actions[event.target.dataset.enter]();
      this.focus();
    });
    watchGestures(this.canvas, {
      pan: (pixels) => this.pan(pixels),
      zoom: (doublings, pixel) => this.zoom(doublings, pixel),
      begin: (pixel) => this.frame && this.workbench?.begin(pixel),
    });
    new ResizeObserver(() => {
      this.measure();
      // A phone that is turned would otherwise cut the pattern off.
      if (this.frame && this.following && !this.closer) this.fitting = true;
      this.moved();
    }).observe(this.canvas);
  }

  focus() {
    this.canvas.focus({ preventScroll: true, focusVisible: false });
  }

  // Acts on a key, unless the control that has the focus has a use for it.
  press(event) {
    if (event.target.closest("input, select, textarea, dialog")) return;
    if (event.target.closest("button, a, summary") && [" ", "Enter"].includes(event.key)) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const name = (event.ctrlKey || event.metaKey ? (event.shiftKey ? "Ctrl+Shift+" : "Ctrl+") : "") + key;
    if (event.altKey) return;
    if (event.shiftKey && ARROWS[key]) {
      if (!this.workbench?.nudge(ARROWS[key])) this.pan(ARROWS[key].map((way, axis) => (-way * this.camera.size[axis]) / 8));
    } else if (this.keys[name]) this.actions[this.keys[name]]();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  measure() {
    this.camera.size = [this.canvas.clientWidth, this.canvas.clientHeight].map((side) => Math.min(Math.max(side, 1), MAX_SIDE));
  }

  // Shows another pattern. It opens fitted, unless the journal knows where the camera was.
  open({ source, until, playing, follow = true, storageKey, sourceKey }) {
    this.play(false);
    this.queue = this.queue.then(async () => {
      Object.assign(this, { source, until, journal: new Journal(storageKey, sourceKey), opened: false });
      await this.journal.load();
      if (this.journal.sourceKey !== sourceKey) this.say("these are your edits to an earlier pattern; a new tab shows the one that the server has now");
      const { view } = this.journal;
      if (view) this.camera.take(view);
      this.follow(view ? view.following : follow);
      Object.assign(this, { fitting: !view, frame: null });
    });
    this.say("");
    return this.request({ do: "look" }).then((reply) => this.play(Boolean(playing) && !reply.error));
  }

  // Requests go one at a time, and each reply brings the frame for where the camera then is.
  request(action) {
    const losses = this.losses;
    this.waiting++;
    this.root.setAttribute("aria-busy", "true");
    this.queue = this.queue.then(async () => {
      // What was asked of a state that has been lost meanwhile is not done to another.
      const wanted = this.losses === losses ? action : { do: "look" };
      const slow = setTimeout(() => (this.part("stop").hidden = false), SLOW_MILLISECONDS);
      const reply = await this.exchange(wanted)
        // The link may have closed just as it was used. The journal has all that came before, so asking again is safe.
        .catch((error) => (error.wasSilent ? this.exchange(wanted) : Promise.reject(error)))
        .catch((error) => ({ error: error.message }));
      clearTimeout(slow);
      this.part("stop").hidden = true;
      if (reply.error) this.play(false);
      if (reply.error || wanted.do !== "look") this.say(reply.error ?? reply.notes?.join("; ") ?? "", Boolean(reply.error));
      if (!--this.waiting && this.stale && !reply.error) this.moved();
      this.root.setAttribute("aria-busy", this.waiting > 0);
      return reply;
    });
    return this.queue;
  }

  async exchange(action) {
    const lost = this.link.ready && this.opened ? null : await this.restore();
    if (!lost) return this.send(action);
    this.losses++;
    return { ...(await this.send({ do: "look" })), error: lost };
  }

  async send(action) {
    this.measure();
    const { camera } = this, moves = camera.moves;
    const aim = this.aimFor(action), isJump = aim === "fit" && this.frame;
    const view = { camera: camera.toJSON(), aim, style: this.painter.style?.key, shown: this.frame?.fingerprint };
    this.stale = false;
    // A notebook may ask before the canvas has its place in the page, and then the fit is made again.
    this.fitting &&= !this.canvas.clientWidth;
    const { reply, payload } = await this.link.ask({ ...action, ...view, keep: this.link.mayClose });
    if (reply.file) return { ...reply, text: new TextDecoder().decode(await inflated(payload)) };
    for (const record of reply.records ?? []) this.journal.add(record);
    if (reply.frame) {
      const pixels = reply.frame.pixels ?? new Uint16Array(await inflated(payload));
      if (aim && camera.moves === moves) camera[isJump ? "jump" : "take"](reply.frame.camera);
      if (aim === "fit") this.closer = 0;
      this.show(reply.frame, pixels);
    }
    await this.journal.save({ ...camera.toJSON(), following: this.following });
    if (!this.journal.isSaved) reply.notes = ["the browser can't keep this work over a reload, so download it"];
    return reply;
  }

  // How the other end is to move the camera before it makes the frame. Following waits until time moves.
  aimFor(action) {
    if (this.fitting || (this.following && action.do === "goto")) return "fit";
    return this.following && action.do === "step" ? { closer: this.closer } : null;
  }

  // Gives the other end the pattern, as the journal has it. If some of that fails, the result says what was lost.
  async restore() {
    const { journal, link } = this;
    let lost = null;
    this.opened = false;
    for (const [index, record] of journal.records.entries()) {
      const isMissing = record.id && !record.snapshot;
      const error = isMissing ? "the browser has dropped their cells" : (await link.ask(record)).reply.error;
      if (!error) continue;
      lost = `${journal.cut(index)} of your changes could not be made again, since ${error}; reload to try again`;
      break;
    }
    if (!journal.records.length) {
      const { reply } = await link.ask({ do: "open", source: this.source ?? null });
      if (reply.error) throw new Error(reply.error);
      journal.records = reply.records ?? [];
    }
    this.opened = true;
    return lost;
  }

  show(frame, pixels) {
    this.frame = frame;
    if (frame.style) {
      this.painter.setStyle(frame.style);
      Object.assign(this.camera, { skew: frame.style.skew, rise: frame.style.rise });
    }
    this.camera.leastZoom = Math.min(frame.fit, 0) - 12;
    this.painter.setFrame(frame, pixels);
    for (const name of ["generation", "population"]) {
      Object.assign(this.part(name), { value: numberText(frame[name]), title: frame[name] });
    }
    this.workbench?.show(frame);
    this.paint();
  }

  paint() {
    this.painter.paint();
    if (this.frame) this.workbench?.paint();
    this.part("previous").disabled = !this.camera.earlier.length;
    this.part("scale").value = scaleText(this.camera.zoom);
  }

  say(text, isError = false) {
    this.part("message").textContent = text && text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
    this.part("message").classList.toggle("qv-error", isError);
  }

  moved() {
    this.paint();
    this.stale = true;
    if (!this.waiting) this.request({ do: "look" });
  }

  pan(pixels) {
    this.moveByHand(() => this.camera.pan(pixels));
  }

  zoom(doublings, pixel = this.camera.middle) {
    const { camera, frame } = this;
    if (!frame) return;
    // Between the whole of a vast pattern and its single cells there is little to see, so the zoom hurries there.
    const hurry = Math.max(Math.min(camera.zoom - frame.fit, -camera.zoom) / 2, 1);
    doublings = Math.max(doublings * hurry, -MOST_AHEAD);
    if (doublings > 0 && frame.shrink) {
      doublings = Math.max(Math.min(doublings, MOST_AHEAD - frame.shrink - camera.zoom), 0);
      pixel = this.liveNear(pixel);
    }
    camera.zoomBy(doublings, pixel);
    this.closer = Math.max(camera.zoom - frame.fit, 0);
    if (this.closer > MOST_CLOSER) this.follow(false);
    this.moved();
  }

  // Where cells are smaller than pixels, no hand can point at one. So the zoom goes to the nearest that is alive, or
  // to the origin if that is near and alive, since whatever made the rest is usually there.
  liveNear(pixel) {
    const origin = this.camera.pixelOf([0n, 0n]);
    const fromOrigin = (other) => (other ? Math.hypot(other[0] - origin[0], other[1] - origin[1]) : Infinity);
    const square = this.camera.scale(this.frame.shrink);
    if (fromOrigin(pixel) < SNAP_PIXELS && fromOrigin(this.painter.nearestLive(origin)) < 2 * square) return origin;
    return this.painter.nearestLive(pixel) ?? pixel;
  }

  moveByHand(move) {
    this.follow(false);
    move();
    this.moved();
  }

  fit() {
    this.fitting = true;
    this.moved();
  }

  follow(on) {
    this.part("follow").setAttribute("aria-pressed", on);
    this.following = on;
  }

  step(back) {
    return this.request({ do: "step", size: this.part("size").value, back, until: this.until });
  }

  pauseAndStep(back) {
    this.play(false);
    this.step(back);
  }

  goTo(generation) {
    this.play(false);
    return this.request({ do: "goto", generation });
  }

  play(on) {
    this.part("play").textContent = on ? "Pause" : "Play";
    // Each spell of playing has its own token, so that a quick pause and play leaves only one loop running.
    this.playing = on ? Symbol() : null;
    if (on) this.run(this.playing);
  }

  // A hidden page gets no animation frames, so it stops asking.
  async run(turn) {
    while (this.playing === turn) {
      const due = performance.now() + 1000 / this.part("speed").value;
      await this.step(false);
      if (this.playing === turn && this.frame.generation === String(this.until)) {
        this.play(false);
        this.root.dispatchEvent(new Event("finished"));
      }
      do await new Promise(requestAnimationFrame);
      while (performance.now() < due - 8);
    }
  }
}
