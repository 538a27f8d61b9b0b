// /: a card for each game.

import { addSteps, addSupply, listGames } from "./games.js";
import { watch } from "./gateway.js";
import { add, address, part } from "./page.js";

watch(part("outage"), listGames, ({ games, seesFolder }) => {
  part("games").replaceChildren();
  for (const game of games) {
    const { id, title } = game;
    const card = add(part("games"), "article", { class: "panel card", "data-game": id });
    add(card, "h3", {}, title);
    add(card, "p", { class: "faint" }, `Up to ${game.maxPlayers} players`);
    const actions = add(card, "div", { class: "actions" });
    if (game.playable) add(actions, "a", { class: "button primary", href: address(`game/${id}`).href, "aria-label": `Play ${title}` }, "Play");
    add(actions, "a", { class: "button", href: address(id).href, "aria-label": `Details of ${title}` }, "Details");
    addSupply(card, game, seesFolder);
    if (!game.data && seesFolder) addSteps(card, game);
  }
});
