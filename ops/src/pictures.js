// Takes the README's pictures: node pictures.js GATEWAY CHROMIUM FOLDER FREEDOOM2.WAD.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { argv } from "node:process";
import { chromium } from "playwright-core";

const [binary, executablePath, folder, freedoom] = argv.slice(2);
const data = mkdtempSync(join(tmpdir(), "tagfrag-pictures-"));
cpSync(freedoom, join(data, "wads/freedoom2.wad"));
const flags = ["--listen=127.0.0.1:0", `--data-dir=${data}`];
// Fails here, with the system's reason, if it is no gateway.
execFileSync(binary, ["--version"]);
const gateway = spawn(binary, ["serve", ...flags], { stdio: ["ignore", "pipe", "ignore"], env: {} });
const ended = once(gateway, "exit");
let browser;

try {
  const [line] = await Promise.race([once(gateway.stdout, "data"), ended]);
  const base = /http:\S+/.exec(String(line))?.[0];
  if (!base) throw new Error(`The gateway did not start; run ${binary} serve to see why.`);
  browser = await chromium.launch({ executablePath, args: ["--no-proxy-server"] });
  const open = async (/** @type {string} */ route, /** @type {"light" | "dark"} */ colorScheme, /** @type {number} */ height) => {
    const page = await browser.newPage({ viewport: { width: 1280, height }, colorScheme });
    await page.goto(base + route);
    return page;
  };

  const room = await open("/doom/control-room", "light", 800);
  const until = (/** @type {string} */ selector) => room.waitForSelector(selector, { timeout: 120_000 });
  const write = (/** @type {string} */ tag, /** @type {boolean} */ value) =>
    room.request.put(`${base}/api/v1/tags`, { data: { writes: [{ path: `[default]Doom/${tag}`, value }] } });
  await room.click("button:text('Click to play')");
  await until("[data-stat=Ammo] :text-is('50')");
  await room.click("tagfrag-trend [aria-label='Zoom in']", { clickCount: 2 });
  await write("Controls/Fire", true);
  await until("[data-stat=Ammo] :text-matches('^3[0-5]$')");
  await write("Controls/Fire", false);
  const firedAt = Date.now() - 1000;
  await write("Line/Running", false);
  await until("tagfrag-game :text('Paused: Line stopped')");
  await until("tagfrag-alarm-table td:has-text('Line stopped')");
  await room.screenshot({ path: join(folder, "control-room.png") });

  await write("Line/Running", true);
  await room.click("tagfrag-alarm-table td button");
  await write("Controls/Forward", true);
  await until("[data-stat=LevelSeconds] :text-matches('^[23][0-9]$')");
  await write("Controls/Forward", false);
  const viewer = await open(`/watch/player/Player1?time=${firedAt}`, "light", 720);
  await viewer.waitForSelector("#marks .alarm");
  await viewer.waitForSelector("tagfrag-game .status:text('Watching')");
  await viewer.screenshot({ path: join(folder, "viewer.png") });

  const hall = await open("/doom/hall?player=Ann", "light", 800);
  const untilSecond = (/** @type {number} */ second) =>
    hall.waitForFunction((wanted) => Reflect.get(document.querySelector("tagfrag-game") ?? {}, "output")?.levelSeconds >= wanted, second);
  await hall.click("button:text('Click to play')");
  await untilSecond(1);
  // This turns the player towards the beacon.
  await hall.keyboard.press("ArrowRight", { delay: 300 });
  await hall.request.put(`${base}/api/v1/tags`, { data: { writes: [{ path: "[default]Bottling/CapperJammed", value: true }] } });
  await hall.waitForSelector("tagfrag-alarm-table td:has-text('Capper jammed')");
  await untilSecond(3);
  await hall.screenshot({ path: join(folder, "hall.png") });

  const launcher = await open("/", "dark", 700);
  await launcher.waitForSelector(".card");
  await launcher.waitForSelector("tagfrag-tile :text('Running')");
  await launcher.screenshot({ path: join(folder, "launcher.png") });
} finally {
  await browser?.close();
  gateway.kill();
  await ended;
  rmSync(data, { recursive: true });
}
