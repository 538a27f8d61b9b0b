// Puts the links between the pages in the header.

import { GAMES, add, address } from "./page.js";

const links = document.createElement("nav");
links.ariaLabel = "Pages";
document.querySelector("h1")?.after(links);

const games = Object.entries(GAMES).map(([id, { title }]) => [`game/${id}`, title]);
for (const [route, title] of [["doom/control-room", "Control room"], ...games, ["arena/host/Player1", "Deathmatch"]]) {
  const link = add(links, "a", { href: address(route).href }, title);
  if (address(route).pathname === location.pathname) link.ariaCurrent = "page";
}
