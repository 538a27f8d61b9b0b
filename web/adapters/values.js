// Reads a host's values, which may be booleans, numbers or texts, and are null while their source is bad.

/** A prop takes 1,024 bytes, and a character has up to four. */
const MAX_REASON_CHARACTERS = 250;

/** @param {unknown} value */
export const isOn = (value) => value === true || /^(true|on)$/i.test(String(value).trim()) || Boolean(Number(value));

/**
 * The text for `state.hold`. Whatever is not clearly off holds the game.
 *
 * @param {unknown} value
 * @param {string} reason for a value that is only on
 */
export const holdText = (value, reason) => {
  if (value === null || value === undefined || Number.isNaN(value)) return "A signal from the plant is not valid";
  if (/^(false|off|0*(\.0+)?)$/i.test(String(value).trim())) return "";
  return typeof value === "string" && !isOn(value) ? value : reason || "Paused by the plant";
};

/** @param {string[]} texts */
export const joinHolds = (texts) =>
  [...[...new Set(texts)].filter(Boolean).join("; ").replaceAll("\0", "")].slice(0, MAX_REASON_CHARACTERS).join("");

/** @param {string} path */
export const isSwitch = (path) => path.startsWith("data.controls.") && path !== "data.controls.weapon";
