// What a project may change in the built-in pages.

import own from "./page-settings.js";

/**
 * @typedef {object} Settings
 * @property {{ route: string, title: string, includes?: RegExp }[]} sections the links in the header. `includes` matches the other routes that belong to one
 * @property {string} playerFolder the folder whose subfolders have the tags that a player's tiles show
 * @property {string} pauseExpression an expression that pauses the games on these pages, or nothing
 */

/** @type {Settings} */
export const settings = {
  sections: [
    { route: "", title: "Home" },
    { route: "arena", title: "Arenas", includes: /^arena\// },
    { route: "recordings", title: "Watch", includes: /^watch\// },
    { route: "leaderboard", title: "Leaderboard", includes: /^race\// },
    { route: "map", title: "Map" },
    { route: "status", title: "Status" },
  ],
  playerFolder: "[Doom]Players",
  pauseExpression: "",
  ...own,
};
