// Draws frames that the server has computed. No rule is known here.
"use strict";

function setUpPlayer(figure) {
  const film = JSON.parse(figure.querySelector("script").textContent);
  const [canvas, slider, counter, playButton] = ["canvas", "input", "output", "button"].map((q) => figure.querySelector(q));
  const pen = canvas.getContext("2d");
  const count = film.frames.length;
  const place = (x, y) => [x + film.skew * y, film.rise * y];
  let generation = 0, zoom = 1, pan = [0, 0], timer = null, scale = 1;

  function draw() {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const [left, top, width, height] = film.view;
    const phase = generation % count;
    const drift = (time) => place(film.velocity[0] * time, film.velocity[1] * time);
    const centre = [left + width / 2, top + height / 2].map((value, axis) => value + drift(phase)[axis] - pan[axis]);
    scale = zoom * Math.min(canvas.width / width, canvas.height / height);
    pen.fillStyle = film.background;
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.setTransform(scale, 0, 0, scale, canvas.width / 2 - scale * centre[0], canvas.height / 2 - scale * centre[1]);
    if (scale > 9) drawLattice(centre);
    const cells = film.frames[phase];
    for (let i = 0; i < cells.length; i += 3) {
      const [x, y] = place(cells[i], cells[i + 1]);
      for (const [colour, points] of film.glyphs[cells[i + 2]]) {
        pen.fillStyle = colour;
        pen.beginPath();
        if (scale < 2) pen.rect(x, y, 1.5 / scale, 1.5 / scale);
        else for (const [dx, dy] of points) pen.lineTo(x + dx, y + dy);
        pen.fill();
      }
    }
    slider.value = phase;
    counter.value = generation;
  }

  // Dots at the cells' corners, so that a ship that is followed is still seen to move.
  function drawLattice([centreX, centreY]) {
    const across = canvas.width / scale / 2 + 1, down = canvas.height / scale / 2 + 1;
    pen.fillStyle = "#8886";
    for (let row = Math.floor((centreY - down) / film.rise); row * film.rise < centreY + down; row++) {
      for (let column = Math.floor(centreX - across - film.skew * row); column + film.skew * row < centreX + across; column++) {
        const [x, y] = place(column, row);
        pen.fillRect(x - 1 / scale, y - 1 / scale, 2 / scale, 2 / scale);
      }
    }
  }

  function play(on) {
    clearInterval(timer);
    if (on && !film.loops && generation === count - 1) generation = 0;
    timer = on ? setInterval(() => move(1), count > 40 ? 45 : count > 8 ? 120 : 220) : null;
    playButton.textContent = on ? "Pause" : "Play";
  }

  function move(steps) {
    generation = Math.max(generation + steps, film.loops ? (generation + steps + count) % count : 0);
    if (!film.loops && generation >= count - 1) {
      generation = count - 1;
      play(false);
    }
    draw();
  }

  const actions = {
    play: () => play(!timer),
    step: () => { play(false); move(1); },
    back: () => { play(false); move(-1); },
    in: () => { zoom = Math.min(zoom * 1.5, 1000); draw(); },
    out: () => { zoom = Math.max(zoom / 1.5, 0.01); draw(); },
  };
  const keys = { " ": "play", ArrowRight: "step", ArrowLeft: "back", "+": "in", "=": "in", "-": "out" };
  for (const button of figure.querySelectorAll("button")) button.addEventListener("click", actions[button.dataset.do]);
  canvas.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[keys[event.key]]();
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!event.buttons) return;
    pan = [event.movementX, event.movementY].map((pixels, axis) => pan[axis] + (pixels * devicePixelRatio) / scale);
    draw();
  });
  slider.addEventListener("input", () => { play(false); generation = slider.valueAsNumber; draw(); });
  new ResizeObserver(draw).observe(canvas);
  play("playing" in figure.dataset && !matchMedia("(prefers-reduced-motion: reduce)").matches);
}

async function copy(button) {
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(button.dataset.copy ?? (await (await fetch(button.dataset.copyFrom)).text()));
    button.textContent = "Copied";
  } catch {
    button.textContent = "Not allowed here";
  }
  setTimeout(() => (button.textContent = label), 1500);
}

document.querySelectorAll(".player").forEach(setUpPlayer);
for (const button of document.querySelectorAll("[data-copy], [data-copy-from]")) button.addEventListener("click", () => copy(button));
// Empty filters stay out of the address.
document.querySelector("form.filters")?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
