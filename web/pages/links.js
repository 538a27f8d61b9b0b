// The addresses of the pages that watch a game and race a ghost.

import { address } from "./page.js";

/**
 * @param {"player" | "arena" | "recording"} kind
 * @param {string} name
 * @param {Record<string, string>} [query]
 */
export function watchAddress(kind, name, query) {
  return address(`watch/${kind}/${encodeURIComponent(name)}${query ? `?${new URLSearchParams(query)}` : ""}`).href;
}

/**
 * The page that starts a level with a ghost in it.
 *
 * @param {{ game: string, iwad?: string | null, pwads?: string[], map: string, skill?: number }} level
 * @param {string} ghost a value of `config.ghost`
 */
export function raceAddress({ game, iwad, pwads = [], map, skill }, ghost) {
  const [, episode = "1", number = "1"] = /^(?:E(\d+)M|MAP)0*(\d+)$/i.exec(map) ?? [];
  const query = Object.entries({ ghost, iwad, pwads: pwads.join(), episode, map: number, skill }).filter(([, value]) => value);
  return address(`race/${game}?${new URLSearchParams(query.map(([name, value]) => [name, String(value)]))}`).href;
}
