// /<game>: one game's pages, facts and data, and the steps to supply the data.

import { RULES, listGames } from "../res/tagfrag/pages/games.js";
import { poll } from "../res/tagfrag/pages/gateway.js";
import { add, addPanel, address, byId, routeParts, setTitle } from "../res/tagfrag/pages/page.js";
import { addDataStatus, addSupplySteps } from "./supply.js";
import { listWads, showWads } from "./wads.js";

/** @typedef {import("../res/tagfrag/pages/games.js").Game} Game */

const [id] = routeParts();

async function load() {
  const table = await listGames();
  const listing = table.seesFolder ? await listWads() : { wads: [], refusal: "Sign in to see the gateway's files." };
  return { ...table, refusal: listing.refusal, wads: listing.wads.filter((wad) => wad.games.includes(id)) };
}

/**
 * @param {Element} panel
 * @param {Game} game
 */
function addPages(panel, game) {
  const pages = [
    [`game/${id}`, `Play ${game.title}`, "The game with its default data, and its stats as tiles"],
    [`arena?game=${id}`, "Play a match", `Up to ${game.maxPlayers} players or bots, who drop in and out`],
    [`race/${id}`, "Race a ghost", "The first level, against the best time on the leaderboard"],
    [`recordings?game=${id}`, "Watch", "Games that are being played, and recordings"],
  ];
  if (id === "doom") pages.unshift(["doom/control-room", "Control room", "The game beside a production line, alarms and a trend"]);
  const list = add(panel, "ul", { class: "rows" });
  for (const [route, title, about] of pages) {
    const item = add(list, "li");
    add(item, "a", { href: address(route).href }, title);
    add(item, "small", {}, about);
  }
}

/**
 * @param {Element} panel
 * @param {Game} game
 */
function addFacts(panel, game) {
  const list = add(panel, "dl", { class: "facts" });
  for (const [name, fact] of [
    ["config.game", game.id],
    ["Players in a match", `2 to ${game.maxPlayers}`],
    ["Rules", game.rules.map((rules) => RULES[rules]).join("; ")],
    ["Weapon control", `1 to ${game.weapons}`],
    ["Character classes", game.hasClasses ? "Yes" : "No"],
    ["Accepts patches", game.takesPatches ? "Yes" : "No"],
  ]) {
    add(list, "dt", {}, name);
    add(list, "dd", {}, fact);
  }
}

poll(byId("outage"), load, ({ games, seesFolder, wads, refusal }) => {
  byId("tabs").replaceChildren();
  for (const game of games) {
    add(byId("tabs"), "a", { href: address(game.id).href, ...(game.id === id && { "aria-current": "page" }) }, game.title);
  }
  const game = games.find((each) => each.id === id);
  byId("hub").replaceChildren();
  if (!game) return void add(byId("hub"), "p", { class: "problem" }, `There is no game "${id}". Choose one above.`);

  setTitle(game.title);
  const data = addPanel(byId("hub"), "Game data", "Live");
  addDataStatus(data, game, seesFolder);
  add(data, "h3", {}, game.data ? "To supply another edition" : "To supply the game data");
  addSupplySteps(data, game);
  addPages(addPanel(byId("hub"), "Pages"), game);
  const files = addPanel(byId("hub"), "Files", `What ${game.title} can run`);
  if (wads.length > 0 || refusal) showWads(files, wads, refusal);
  else add(files, "p", { class: "empty" }, `The wads folder has nothing for ${game.title} yet.`);
  addFacts(addPanel(byId("hub"), "Facts"), game);
});
