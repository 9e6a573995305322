// The script of a static site's pages.

import { startPage } from "../page.js";
import { showGallery } from "./gallery.js";
import { LocalLink } from "./link.js";

startPage(() => new LocalLink());
if (document.getElementById("cards")) showGallery();
