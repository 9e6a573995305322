// What the pages do besides showing text: viewers, recipes, keys, copying, and keeping forms true to the page.

import { Viewer } from "./viewer/viewer.js";

const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
const every = (selector, within = document) => [...within.querySelectorAll(selector)];
const PAGE_KEYS = ["ArrowUp", "ArrowDown", "Home"];

// `newLink` makes what a viewer asks for its frames.
export function startPage(newLink) {
  const viewerOf = startViewers(newLink);
  startRecipes(viewerOf);
  startCheckpoints(viewerOf);
  every("[data-copy]").forEach(startCopying);
  startFilters();
}

// Gives a function from an element to its viewer.
function startViewers(newLink) {
  const viewers = new Map(), inSight = new Set();

  // Each view costs a server a process, so one starts only when it comes into sight.
  function viewerOf(root) {
    if (viewers.has(root)) return viewers.get(root);
    const step = document.querySelector(`[data-step][aria-controls="${root.id}"]`)?.dataset.step;
    const options = { ...JSON.parse(root.dataset.viewer), ...JSON.parse(step ?? "{}") }, link = newLink();
    const viewer = new Viewer(root, link, { ...options, playing: options.playing && !calm });
    if (options.editable) viewer.focus();
    // A view in a hidden tab gives its process back, and gets another when it is next asked for something.
    else document.addEventListener("visibilitychange", () => document.hidden && !viewer.waiting && link.close());
    addEventListener("pagehide", () => link.close());
    return viewers.set(root, viewer).get(root);
  }

  const sight = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting) inSight.add(viewerOf(target));
      else inSight.delete(viewers.get(target));
    }
  });
  every("[data-viewer]").forEach((root) => sight.observe(root));

  // Wherever the focus is, keys go to the viewer in sight, but for those that scroll or select the page.
  document.addEventListener("keydown", (event) => {
    const [viewer] = inSight;
    if (viewer && !event.target.closest(".qv") && (viewer.workbench || !PAGE_KEYS.includes(event.key))) viewer.press(event);
  });
  return viewerOf;
}

// Each step of a recipe leads on to the next.
function startRecipes(viewerOf) {
  const root = document.getElementById("recipe");
  if (!root) return;

  function show(card, playing) {
    viewerOf(root).open({ ...JSON.parse(card.dataset.step), playing });
    for (const each of every("[data-step]")) each.setAttribute("aria-current", each === card);
  }

  function choose(card, playing) {
    show(card, playing);
    viewerOf(root).focus();
    root.scrollIntoView({ block: "nearest" });
  }

  for (const recipe of every(".recipe")) {
    const cards = every("[data-step]", recipe);
    for (const card of cards) card.addEventListener("click", () => choose(card, !calm));
    recipe.querySelector("[data-play-recipe]").addEventListener("click", () => choose(cards[0], true));
  }
  root.addEventListener("finished", () => {
    const next = document.querySelector(".step:has([aria-current=true]) + .step [data-step]");
    if (next) show(next, true);
  });
}

function startCheckpoints(viewerOf) {
  for (const card of every("[data-generation]")) {
    card.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      const root = document.getElementById(card.getAttribute("aria-controls"));
      viewerOf(root).goTo(card.dataset.generation);
      root.scrollIntoView({ block: "nearest" });
    });
  }
}

async function textAt(address) {
  if (address.startsWith("data:")) return decodeURIComponent(address.slice(address.indexOf(",") + 1));
  const response = await fetch(address).catch(() => null);
  if (!response?.ok) throw new Error("The server failed");
  return response.text();
}

// The button copies the text at its own address, or else at that of the link beside it.
function startCopying(button) {
  const label = button.textContent;
  button.addEventListener("click", async ({ detail }) => {
    if (detail) button.blur();
    try {
      const text = await textAt(button.dataset.copy || button.nextElementSibling.href);
      button.textContent = await (navigator.clipboard?.writeText(text) ?? Promise.reject()).then(() => "Copied", () => "Not allowed here");
    } catch (error) {
      button.textContent = error.message;
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
}

function startFilters() {
  const form = document.querySelector("form.query");
  if (!form) return;
  // On a phone, the filters would fill the first screen.
  if (matchMedia("(min-width: 601px)").matches) form.querySelector("details")?.setAttribute("open", "");
  // Empty filters stay out of the address.
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  });
  // Back would bring back the form as it was left, above the list as it was before.
  addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
}
