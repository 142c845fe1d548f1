// Plays the site in a real Chromium, and keeps a picture of each step:
//   npm install --prefix scripts/browser
//   node scripts/browser/visit.js SITE SERVER PICTURES [webgpu|webgl2]...
// SERVER is the program `throng_server`. CHROMIUM names the browser if that is not `chromium` on the path,
// and ONLY picks parts, as in ONLY=siege,phone.
import assert from "node:assert/strict";
import { execFileSync, execSync, spawn } from "node:child_process";
import { X509Certificate, createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, extname, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { GAMES, colony, inspect, online } from "./games.js";
import { Visitor } from "./visitor.js";

const [site, serverProgram, pictures, ...named] = process.argv.slice(2);
// Small, since drawing in software takes most of the time.
const DESKTOP = { viewport: { width: 800, height: 480 } };
const PHONE = { viewport: { width: 390, height: 760 }, hasTouch: true };
const AGENTS = { siege: 600, colony: 12, wander: 1500, village: 300, hills: 600, dungeon: 1000 };
const MOST_BYTES = 12e6;

// A driven browser does not act on its own keys, so this asks whether the page would let it.
function swallowsF5() {
  const press = new KeyboardEvent("keydown", { key: "F5", code: "F5", bubbles: true, cancelable: true });
  return !document.getElementById("world").dispatchEvent(press);
}

async function playAndReload(visitor, scene) {
  await visitor.drawn();
  const outcome = await GAMES[scene](visitor);
  await visitor.shoot(scene);
  if (!(await visitor.look()).labels.some(({ text }) => text === "Resume")) await visitor.press("Pause");
  await visitor.press("Save");
  const saved = await visitor.until("the save", ({ news }) => news?.startsWith("Saved"));
  assert.equal(await visitor.page.evaluate(swallowsF5), false);
  await visitor.page.reload();
  await visitor.drawn();
  await visitor.press("Pause");
  await visitor.press("Load");
  const loaded = await visitor.until("the load", ({ news }) => news === saved.news.replace("Saved", "Loaded"));
  assert.equal(loaded.tick, saved.tick);
  return outcome;
}

async function firstScreen(visitor) {
  assert((await visitor.drawn()).hordeLeft > 5000);
  await visitor.shoot("first");
  await visitor.page.keyboard.press("F3");
  await visitor.find("Profiler");
  await visitor.shoot("profiler");
  await visitor.press("Village");
  await visitor.find("Ring the bell");
  assert.match(visitor.page.url(), /scene=village&agents=\d+&seed=0/);
}

async function hiddenTab(visitor) {
  const before = await visitor.drawn();
  await visitor.hide(10);
  assert((await visitor.look()).tick < before.tick + 50, "the game has run unseen, or catches up in one frame");
  await visitor.until("the game to go on", ({ tick }) => tick > before.tick + 60);
}

async function onAPhone(visitor) {
  await visitor.drawn();
  await colony(visitor);
  await visitor.shoot("phone-colony");
  for (const label of ["Menu", "Wander"]) await visitor.press(label);
  await visitor.find("Erase");
  const near = await visitor.drawn();
  await visitor.fingers("touchStart", [195, 200], [195, 600]);
  for (const gap of [400, 340, 280, 220, 160]) {
    await visitor.fingers("touchMove", [195, 400 - gap / 2], [195, 400 + gap / 2]);
    await visitor.frames(2);
  }
  await visitor.fingers("touchEnd");
  await visitor.until("a wider view", ({ drawn }) => drawn > 2 * near.drawn);
  await inspect(visitor, ({ at: [x, y] }) => x > 50 && x < 340 && y > 300 && y < 500);
  await visitor.find("Agent #");
  await visitor.shoot("phone-inspector");
  for (const label of ["Close", "Menu", "A million agents"]) await visitor.press(label);
  await visitor.find("1000000");
  await visitor.drawn();
  await visitor.shoot("phone-million");
}

async function overTls(visitor) {
  await visitor.drawn();
  await online(visitor);
  // For longer than the server keeps a player whose client is silent.
  await visitor.hide(25);
  await online(visitor);
  await visitor.drawn();
  await visitor.shoot("online");
}

const refusal = (cause) => ({ page }) => page.getByText(cause).waitFor();

async function withoutGraphics(visitor) {
  await visitor.page.addInitScript("HTMLCanvasElement.prototype.getContext = () => null; delete Navigator.prototype.gpu");
  await visitor.page.reload();
  await refusal("this browser offers no")(visitor);
}

const folder = await mkdtemp(join(tmpdir(), "throng-"));
const [certificate, key] = ["own.pem", "own.key"].map((name) => join(folder, name));
const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
execFileSync("openssl", [...request.split(" "), "-out", certificate, "-keyout", key], { stdio: "ignore" });
const publicKey = new X509Certificate(await readFile(certificate)).publicKey.export({ type: "spki", format: "der" });

const host = createServer(async (request, response) => {
  const file = basename(new URL(request.url, "http://site").pathname) || "index.html";
  const type = { ".html": "text/html", ".js": "text/javascript" }[extname(file)] ?? "application/octet-stream";
  const bytes = await readFile(join(site, file)).catch(() => null);
  response.writeHead(bytes ? 200 : 404, { "Content-Type": type }).end(bytes);
});
await once(host.listen(0, "127.0.0.1"), "listening");
const address = `http://127.0.0.1:${host.address().port}`;

async function withServer(work) {
  const flags = ["--agents", "400", "--listen", "127.0.0.1:0", "--certificate", certificate, "--private-key", key];
  const data = await mkdtemp(join(folder, "world-"));
  const server = spawn(serverProgram, ["dungeon", ...flags, "--data", data], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    for await (const line of createInterface(server.stdout)) {
      const [, port] = line.match(/^listening on .*:(\d+)/) ?? [];
      if (port) return await work(`wss://127.0.0.1:${port}`);
    }
    assert.fail("the server has not started");
  } finally {
    if (server.kill()) await once(server, "exit");
  }
}

const spare = createServer().listen(0, "127.0.0.1");
await once(spare, "listening");
const controlPort = spare.address().port;
await once(spare.close(), "close");
const launched = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
  // These would keep a hidden tab running.
  ignoreDefaultArgs: ["--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding", "--disable-background-timer-throttling"],
  args: [
    `--remote-debugging-port=${controlPort}`,
    // In software, so that it needs no GPU.
    ...["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"],
    // It trusts that one certificate, and checks others as usual.
    `--ignore-certificate-errors-spki-list=${createHash("sha256").update(publicKey).digest("base64")}`,
  ],
});

try {
  const browser = await chromium.connectOverCDP(`http://127.0.0.1:${controlPort}`, { noDefaults: true });
  for (const renderer of named.length ? named : ["webgpu", "webgl2"]) {
    const { length } = await readFile(join(site, `${renderer}.bin`));
    assert(length < MOST_BYTES, `${renderer} is ${length} bytes to download`);
    const visit = (...how) => Visitor.visit({ browser, address, pictures, renderer }, ...how);
    const play = (scene) => () => visit(DESKTOP, `scene=${scene}&agents=${AGENTS[scene]}&no-debug`, (visitor) => playAndReload(visitor, scene));
    const parts = {
      first: () => visit({ ...DESKTOP, hasShadows: true }, "", firstScreen),
      ...Object.fromEntries(Object.keys(GAMES).map((scene) => [scene, play(scene)])),
      hidden: () => visit(DESKTOP, "scene=wander&agents=100&no-debug", hiddenTab),
      phone: () => visit(PHONE, "scene=colony", onAPhone),
      wss: () => withServer((server) => visit(DESKTOP, `connect=${server}`, overTls)),
      address: () => visit(DESKTOP, "scene=<b>chess", refusal("`<b>chess` is no scene")),
      graphics: () => visit(DESKTOP, "scene=chess", withoutGraphics),
    };
    for (const name of process.env.ONLY?.split(",") ?? Object.keys(parts)) {
      const began = Date.now();
      const outcome = await parts[name]();
      console.log(`${renderer}, ${name}: ${outcome ?? "ok"}, in ${Math.round((Date.now() - began) / 1000)} s`);
    }
  }
} finally {
  await launched.close();
  host.close();
  await rm(folder, { recursive: true });
}
