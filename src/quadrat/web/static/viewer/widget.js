// The viewer in a notebook. The kernel holds the pattern, so every view of one widget shows the same.

import { Viewer } from "./viewer.js";

class KernelLink {
  ready = true;
  waiting = new Map();

  constructor(model) {
    this.model = model;
    model.on("msg:custom", ({ id, reply }, [payload]) => {
      this.waiting.get(id)?.({ reply, payload });
      this.waiting.delete(id);
    });
  }

  async ask(request) {
    if (request.do === "open") return { reply: {} };
    const id = Math.random();
    this.model.send({ id, request });
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  stop() {
    this.model.send({ stop: true });
  }
}

export default {
  render({ model, el }) {
    const root = el.appendChild(document.createElement("div"));
    // This keeps Jupyter's own shortcuts from taking the viewer's keys.
    root.dataset.lmSuppressShortcuts = "true";
    const viewer = new Viewer(root, new KernelLink(model), { editable: model.get("editable") });
    return () => viewer.play(false);
  },
};
