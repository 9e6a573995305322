// The script of a server's pages.

import { startPage } from "./page.js";
import { SocketLink } from "./viewer/socket.js";

startPage(() => new SocketLink());

// What is slow to work out comes after the rest of its page.
async function fill(part, address) {
  const response = await fetch(address).catch(() => null);
  if (response?.ok) part.innerHTML = await response.text();
  else part.querySelector(".note").textContent = "This part could not be worked out. Reload the page to try again.";
}

for (const part of document.querySelectorAll("[data-replace-from]")) {
  const source = new URL(part.dataset.replaceFrom, location);
  fill(part, source);
  // A link that only filters or pages this part leaves the rest of the page playing.
  part.addEventListener("click", async (event) => {
    const link = event.target.closest("a:not(.card)");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    history.replaceState(null, "", link.href);
    await fill(part, source.pathname + link.search);
    if (part.getBoundingClientRect().top < 0) part.parentElement.scrollIntoView();
  });
}
