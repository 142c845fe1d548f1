// Clicks through the site in a real Chromium, and keeps a picture of each step:
//   npm install --prefix scripts/browser
//   node scripts/browser/visit.js SITE PICTURES [webgpu|webgl2]...
// CHROMIUM names the browser if that is not `chromium` on the path, and THRONG_CONNECT a server to try too.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, join } from "node:path";
import { chromium } from "playwright-core";

const [site, pictures, ...named] = process.argv.slice(2);
// The middles of the menu's buttons, on a desktop and on the phone.
const SCENES = { wander: [47, 60], village: [102, 60], dungeon: [160, 60], colony: [220, 60], siege: [46, 86], hills: [99, 86] };
const [SAVE, LOAD] = [[40, 138], [83, 138]];
const [MENU, MILLION, SOLID] = [[36, 31], [66, 493], [179, 493]];

const server = createServer(async (request, response) => {
  const file = basename(new URL(request.url, "http://site").pathname) || "index.html";
  const type = { ".html": "text/html", ".js": "text/javascript" }[extname(file)] ?? "application/octet-stream";
  const bytes = await readFile(join(site, file)).catch(() => null);
  response.writeHead(bytes ? 200 : 404, { "Content-Type": type }).end(bytes);
});
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
  // In software, so that it needs no GPU.
  args: ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"],
});

// The demo drops shadows and smoothed edges on a software driver, and players have them.
function poseAsAGpu() {
  const [UNMASKED_RENDERER, { getParameter }] = [0x9246, WebGL2RenderingContext.prototype];
  WebGL2RenderingContext.prototype.getParameter = function (name) {
    return name === UNMASKED_RENDERER ? "a graphics card" : getParameter.call(this, name);
  };
}

// A driven browser does not act on its own keys, so this asks whether the page would let it.
function swallowsF5() {
  const press = new KeyboardEvent("keydown", { key: "F5", code: "F5", bubbles: true, cancelable: true });
  return !document.getElementById("world").dispatchEvent(press);
}

async function visit(renderer, device, query, work) {
  const [page, errors] = [await browser.newPage(device), []];
  page.setDefaultTimeout(240_000);
  await page.addInitScript(poseAsAGpu);
  const note = (text) => errors.push(text) && console.error(text);
  page.on("console", (message) => (message.type() === "error" || message.text().includes("ERROR")) && note(message.text()));
  page.on("pageerror", (error) => note(error.stack));
  const until = async (holds, value) => {
    await page.waitForFunction(`globalThis.throng?.frame && (${holds})(throng.frame, ${JSON.stringify(value)})`);
    return page.evaluate("throng.frame");
  };
  const frames = (count) => page.evaluate(async (left) => {
    while (left--) await new Promise(requestAnimationFrame);
  }, count);
  const drawn = async () => {
    await frames(4);
    return until((frame) => frame.isReady && frame.drawn > 0);
  };
  const click = async ([x, y]) => {
    // Both halves at once, or a slow frame between them would make it a long press.
    await page.mouse.move(x, y);
    await frames(2);
    await Promise.all([page.mouse.down(), page.mouse.up()]);
    await frames(2);
  };
  const shoot = (name) => page.screenshot({ path: join(pictures, `${renderer}-${name}.png`) });
  await page.goto(`http://127.0.0.1:${server.address().port}/?renderer=${renderer}&${query}`);
  await work({ page, until, frames, drawn, click, shoot }).catch(async (error) => {
    await shoot("failure");
    throw error;
  });
  assert.deepEqual(errors, []);
  await page.close();
}

async function everyScene({ page, until, drawn, click, shoot }) {
  for (const [scene, button] of Object.entries(SCENES)) {
    if (scene !== "wander") await click(button);
    await drawn();
    await click(SAVE);
    const { news } = await until((frame) => frame.news?.startsWith("Saved"));
    assert.equal(await page.evaluate(swallowsF5), false);
    await page.reload();
    assert.match(page.url(), new RegExp(`scene=${scene}`));
    await drawn();
    await click(LOAD);
    await until((frame, loaded) => frame.news === loaded, news.replace("Saved", "Loaded"));
    const frame = await drawn();
    await shoot(scene);
    console.log(`${scene}: ${frame.drawn} agents drawn, and ${frame.news}`);
  }
}

async function onAPhone({ page, until, frames, drawn, shoot }) {
  const before = await drawn();
  const touch = await page.context().newCDPSession(page);
  const fingers = (type, ...spots) => touch.send("Input.dispatchTouchEvent", { type, touchPoints: spots.map(([x, y], id) => ({ x, y, id })) });
  const tap = (spot) => Promise.all([fingers("touchStart", spot), fingers("touchEnd")]).then(() => frames(3));
  await fingers("touchStart", [195, 250], [195, 650]);
  for (const gap of [400, 340, 280, 220, 160]) {
    await fingers("touchMove", [195, 450 - gap / 2], [195, 450 + gap / 2]);
    await frames(2);
  }
  await fingers("touchEnd");
  await until((frame, near) => frame.drawn > 2 * near, before.drawn);
  for (let y = 200; !(await drawn()).isInspecting; y += 20) {
    assert(y < 700, "no tap has found an agent");
    await tap([195, y]);
  }
  await shoot("phone");
  // The first tap closes the inspector.
  for (const button of [MENU, MENU, SOLID]) await tap(button);
  await until((frame, now) => frame.tick > now + 40 && !frame.isInspecting, (await drawn()).tick);
  await shoot("solid");
  for (const button of [MENU, MILLION]) await tap(button);
  await until((frame) => frame.drawn > 5000);
  await shoot("million");
}

async function refusal({ page }, cause) {
  await page.getByText(cause).waitFor();
}

try {
  // Small, since drawing in software takes most of the time.
  const desktop = { viewport: { width: 800, height: 480 } };
  for (const renderer of named.length ? named : ["webgpu", "webgl2"]) {
    console.log(renderer);
    await visit(renderer, desktop, "scene=wander&agents=3000&no-debug", everyScene);
    await visit(renderer, { viewport: { width: 390, height: 760 }, hasTouch: true }, "scene=wander", onAPhone);
    await visit(renderer, desktop, "scene=<b>chess", (tools) => refusal(tools, "`<b>chess` is no scene"));
    if (process.env.THRONG_CONNECT) {
      await visit(renderer, desktop, `connect=${process.env.THRONG_CONNECT}`, ({ drawn, shoot }) => drawn().then(() => shoot("online")));
    }
  }
  await visit("webgl2", desktop, "scene=chess", async ({ page }) => {
    await page.addInitScript("HTMLCanvasElement.prototype.getContext = () => null");
    await page.reload();
    await refusal({ page }, "this browser offers no webgl2");
  });
} finally {
  await browser.close();
  server.close();
}
