// The gallery of a static site. It filters and sorts web/site/data.py's index as the address asks, and then loads the
// cards that it shows. The filters mean what they do on a server.

const NUMBERS = ["period", "population", "colours", "cost"];
const folded = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || text;

function inRange(field, text) {
  if (text.toLowerCase() === "none") return (entry) => entry[field] === null;
  const [, low, dots, high] = text.replace(/[\s,]/g, "").match(/^(\d*)(\.\.)?(\d*)$/) ?? [];
  if (low === undefined) throw new Error(`${field} must be a number or a range like 3, 3..8, ..19 or 20..`);
  const most = dots ? high || Infinity : low;
  return (entry) => entry[field] !== null && entry[field] >= Number(low) && entry[field] <= Number(most);
}

// 2c/4 is c/2, and either part of a speed is enough.
function atSpeed(text) {
  const [, far, period = 1, way] = text.toLowerCase().replaceAll(" ", "").match(/^(?:(\d*)c(?:\/(\d+))?)?([a-z]*)$/) ?? [];
  if (way === undefined) return (entry) => entry.speed?.startsWith(text.replaceAll(" ", "").replace(/oblique$/, "") + " ");
  return (entry) => {
    const [, its, per = 1, heading] = entry.speed?.match(/^(.*?)c(?:\/(\d+))? (\w+)/) ?? [];
    return heading?.startsWith(way) && (far === undefined || (far || 1) * per === (its || 1) * period);
  };
}

function testOf([field, text]) {
  if (NUMBERS.includes(field)) return inRange(field, text);
  if (field === "speed") return atSpeed(text);
  if (field === "discoverer") return (entry) => entry.discoverer?.toLowerCase().includes(text.toLowerCase());
  if (["rule", "kind", "apgcode"].includes(field)) return (entry) => entry[field] === text;
  if (field !== "name") throw new Error(`this site can't filter by ${field}`);
  const isCode = /^(x[spqg]|yl|ov_[spq])\d/.test(text.toLowerCase());
  return (entry) => namesOf(entry).some((name) => name.includes(folded(text))) || (isCode && entry.apgcode?.startsWith(text.toLowerCase()));
}

const namesOf = (entry) => [entry.name ?? "", ...entry.names].map(folded);

// What has no value comes last, whichever way the order runs.
function sorted(entries, sort, name) {
  const field = sort?.replace("-", "").replace("speed", "velocity"), way = sort?.startsWith("-") ? -1 : 1;
  let keysOf = (entry) => [entry.occurrences === null, -entry.occurrences];
  if (field === "name") keysOf = (entry) => [!entry.name, entry.name?.toLowerCase()];
  else if (field) keysOf = (entry) => [entry[field] === null, way * entry[field]];
  else if (name) keysOf = (entry) => [!namesOf(entry).includes(folded(name)), entry.rule !== "B3/S23", entry.population];
  const compared = (a, b) => a.map((key, index) => (key > b[index]) - (key < b[index])).find(Boolean) ?? 0;
  return entries.map((entry) => [keysOf(entry), entry]).sort(([a], [b]) => compared(a, b)).map(([, entry]) => entry);
}

function loaded(name) {
  return new Promise((resolve, reject) => {
    const onerror = () => reject(new Error(`the site's file data/${name}.js is missing`));
    document.head.append(Object.assign(document.createElement("script"), { src: `data/${name}.js`, onload: resolve, onerror }));
  });
}

function pagingOf(page, pages) {
  const nav = Object.assign(document.createElement("nav"), { className: "paging", ariaLabel: "Pages" });
  const link = (textContent, to, rel = "") => {
    const query = new URLSearchParams(location.search);
    query.set("page", to);
    nav.append(Object.assign(document.createElement("a"), { className: "button", href: `?${query}`, textContent, rel }));
  };
  if (page > 1) link("First", 1), link("Previous", page - 1, "prev");
  nav.append(`Page ${page} of ${pages}`);
  if (page < pages) link("Next", page + 1, "next"), link("Last", pages, "last");
  return nav;
}

export async function showGallery() {
  const { fields, toAPage, idsToAScript } = quadratData.index;
  const [count, cards] = ["count", "cards"].map((id) => document.getElementById(id));
  const asked = [...new URLSearchParams(location.search)].map(([field, text]) => [field, text.trim()]).filter(([, text]) => text);
  const { sort, page = 1, ...filters } = Object.fromEntries(asked);
  for (const [field, text] of asked) {
    const control = document.querySelector("form.query").elements.namedItem(field);
    if (control?.options) [...control.options].forEach((option) => (option.defaultSelected = option.value === text));
    else if (control) control.defaultValue = text;
  }
  try {
    const tests = Object.entries(filters).map(testOf);
    const entries = fields.id.map((_, row) => Object.fromEntries(Object.keys(fields).map((field) => [field, fields[field][row]])));
    const found = sorted(entries.filter((entry) => tests.every((test) => test(entry))), sort, filters.name);
    const pages = Math.ceil(found.length / toAPage), now = Math.min(Math.max(Math.floor(page) || 1, 1), pages);
    const shown = found.slice((now - 1) * toAPage, now * toAPage), scriptOf = ({ id }) => `cards-${Math.floor(id / idsToAScript)}`;
    await Promise.all([...new Set(shown.map(scriptOf))].map(loaded));
    // The cards come from the pages' own template, which has made users' text safe.
    cards.innerHTML = shown.map((entry) => quadratData[scriptOf(entry)][entry.id]).join("");
    count.textContent = found.length ? `${found.length.toLocaleString("en")} object${found.length > 1 ? "s" : ""}` : "No entry on this site matches.";
    if (pages > 1) cards.after(pagingOf(now, pages));
  } catch (error) {
    cards.replaceChildren();
    Object.assign(count, { className: "problem", textContent: error.message });
  }
  cards.setAttribute("aria-busy", "false");
}
