// One page of the site, worked only through the mouse, the keys and fingers.
import assert from "node:assert/strict";
import { join } from "node:path";

// Only a broken site takes this long, in milliseconds.
const PATIENCE = 240_000;

export const distance = ([x, y], [otherX, otherY]) => Math.max(Math.abs(x - otherX), Math.abs(y - otherY));
export const offset = ([x, y], right, down) => [x + right, y + down];
export const cellOf = (seen, cell) => seen.cells.find((other) => distance(other.cell, cell) === 0);
export const labelOf = (seen, start) =>
  seen.labels.find(({ text }) => text === start) ?? seen.labels.find(({ text }) => text.startsWith(start));

// The demo drops shadows and smoothed edges on a software driver, and players have them.
function poseAsAGpu() {
  const [UNMASKED_RENDERER, { getParameter }] = [0x9246, WebGL2RenderingContext.prototype];
  WebGL2RenderingContext.prototype.getParameter = function (name) {
    return name === UNMASKED_RENDERER ? "a graphics card" : getParameter.call(this, name);
  };
}

export class Visitor {
  // Runs `work` on a new page, and fails if the console shows an error.
  static async visit({ browser, address, pictures, renderer }, device, query, work) {
    // In any other context, Playwright keeps a page visible behind another tab.
    const context = device.hasTouch ? await browser.newContext(device) : browser.contexts()[0];
    const [page, errors] = [await context.newPage(), []];
    await page.setViewportSize(device.viewport);
    page.setDefaultTimeout(PATIENCE);
    if (device.hasShadows) await page.addInitScript(poseAsAGpu);
    const note = (text) => errors.push(text) && console.error(text);
    page.on("console", (message) => (message.type() === "error" || message.text().includes("ERROR")) && note(message.text()));
    page.on("pageerror", (error) => note(error.stack));
    await page.goto(`${address}/?renderer=${renderer}&${query}`);
    const devTools = await context.newCDPSession(page);
    const visitor = Object.assign(new Visitor(), { page, devTools, hasTouch: device.hasTouch, prefix: join(pictures, renderer) });
    const outcome = await work(visitor).catch(async (error) => {
      await visitor.shoot("failure");
      throw error;
    });
    assert.deepEqual(errors, []);
    await page.close();
    return outcome;
  }

  // The labels and the model, as `probe.rs` of the demo reports them, and the loader's own record of the frame.
  async look() {
    await this.page.waitForFunction("globalThis.throng?.frame");
    const [seen, frame] = await this.page.evaluate(async () => [await throng.look(), throng.frame]);
    return { cells: [], agents: [], ...frame, ...JSON.parse(seen) };
  }

  async until(what, holds) {
    for (const began = Date.now(); ; ) {
      const seen = await this.look();
      if (holds(seen)) return seen;
      assert(Date.now() - began < PATIENCE, `waited in vain for ${what}; the screen says: ${seen.labels.map(({ text }) => text).join(" | ")}`);
    }
  }

  frames(count) {
    return this.page.evaluate(async (left) => {
      while (left--) await new Promise(requestAnimationFrame);
    }, count);
  }

  async drawn() {
    await this.frames(3);
    return this.until("the crowd", (seen) => seen.isReady && seen.drawn > 0);
  }

  async find(start) {
    return labelOf(await this.until(start, (seen) => labelOf(seen, start)), start).at;
  }

  async press(label) {
    await this.click(await this.find(label));
  }

  fingers(type, ...spots) {
    return this.devTools.send("Input.dispatchTouchEvent", { type, touchPoints: spots.map(([x, y], id) => ({ x, y, id })) });
  }

  // Both halves at once, or a slow frame between them would make it a long press.
  async click([x, y], button = "left") {
    if (this.hasTouch) {
      await Promise.all([this.fingers("touchStart", [x, y]), this.fingers("touchEnd")]);
    } else {
      await this.page.mouse.move(x, y);
      await this.frames(1);
      await Promise.all([this.page.mouse.down({ button }), this.page.mouse.up({ button })]);
    }
    await this.frames(2);
  }

  async drag(from, to) {
    const { mouse } = this.page;
    const steps = this.hasTouch
      ? [() => this.fingers("touchStart", from), () => this.fingers("touchMove", to), () => this.fingers("touchEnd")]
      : [() => mouse.move(...from), () => mouse.down(), () => mouse.move(...to), () => mouse.up()];
    for (const step of steps) await step().then(() => this.frames(2));
  }

  // Goes to another tab for a while, which stops the frames of this one.
  async hide(seconds) {
    const other = await this.page.context().newPage();
    await other.bringToFront();
    await this.page.waitForFunction("document.hidden", null, { polling: 100 });
    await other.waitForTimeout(seconds * 1000);
    await other.close();
    await this.page.bringToFront();
  }

  shoot(name) {
    return this.page.screenshot({ path: `${this.prefix}-${name}.png` });
  }
}
