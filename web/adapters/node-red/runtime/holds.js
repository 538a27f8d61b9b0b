// The reasons for which a flow holds one game. They are kept in a file, because Node-RED's context is by
// default only in memory, and a restart must not release a game while its alarm is still active.

import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { holdText, joinHolds } from "../../values.js";

const MAX_HOLDS = 1000;

export class Holds {
  /** @type {Map<string, string>} each source's reason */
  #reasons;
  #file;
  #isSaved = true;

  /**
   * @param {string} userFolder Node-RED's
   * @param {string} nodeId
   */
  constructor(userFolder, nodeId) {
    this.#file = join(userFolder, "tagfrag", `holds-${encodeURIComponent(nodeId)}.json`);
    try {
      this.#reasons = new Map(existsSync(this.#file) ? JSON.parse(readFileSync(this.#file, "utf8")) : []);
    } catch (cause) {
      throw new Error(`The game's holds cannot be read (${cause}). Delete ${this.#file}, and restart the flows`, { cause });
    }
  }

  get text() {
    return joinHolds([...this.#reasons.values()]);
  }

  /**
   * @param {string} source
   * @param {unknown} value
   */
  set(source, value) {
    const text = joinHolds([holdText(value, source)]);
    if (text === (this.#reasons.get(source) ?? "")) return;
    if (!this.#reasons.has(source) && this.#reasons.size >= MAX_HOLDS) throw new Error(`${MAX_HOLDS} sources hold the game already.`);
    if (text) this.#reasons.set(source, text);
    else this.#reasons.delete(source);
    this.#isSaved = false;
  }

  clear() {
    this.#reasons.clear();
    this.#isSaved = false;
  }

  /** Writes the file if the holds have changed. */
  save() {
    if (this.#isSaved) return;
    try {
      if (this.#reasons.size > 0) this.#write();
      else rmSync(this.#file, { force: true });
    } catch (cause) {
      throw new Error(`The game's holds would not outlast a deploy or a restart (${cause}). Let Node-RED write to ${dirname(this.#file)}.`, { cause });
    }
    this.#isSaved = true;
  }

  /** A power cut leaves either the old file or the new one. */
  #write() {
    const partial = `${this.#file}.partial`;
    mkdirSync(dirname(partial), { recursive: true });
    const descriptor = openSync(partial, "w");
    try {
      writeFileSync(descriptor, JSON.stringify([...this.#reasons]));
      // Node 18 ignores the `flush` option of `writeFileSync`.
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    renameSync(partial, this.#file);
  }
}
