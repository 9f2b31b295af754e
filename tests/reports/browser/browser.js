// Drives a headless Chromium over its debugging pipe, with real mouse and key events.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");

const KEY_CODES = { Enter: 13, Escape: 27 };

class Browser {
  #process;
  #session;
  #replies = new Map();
  #nextId = 1;
  #onLoad = () => {};
  /** What the page's scripts have thrown. */
  errors = [];

  static async start(profile) {
    const browser = new Browser(profile);
    const { targetId } = await browser.#send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await browser.#send("Target.attachToTarget", { targetId, flatten: true });
    browser.#session = sessionId;
    await browser.#send("Page.enable");
    await browser.#send("Runtime.enable");
    return browser;
  }

  constructor(profile) {
    const flags = [
      "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
      "--disable-component-update", "--disable-sync", "--remote-debugging-pipe",
      `--user-data-dir=${profile}`,
    ];
    if (process.getuid() === 0) flags.push("--no-sandbox");
    this.#process = spawn("chromium", flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    let pending = "";
    this.#process.stdio[4].setEncoding("utf8").on("data", (chunk) => {
      const messages = (pending + chunk).split("\0");
      pending = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
  }

  #receive({ id, result, error, method, params }) {
    if (method === "Page.loadEventFired") this.#onLoad();
    if (method === "Runtime.exceptionThrown") this.errors.push(params.exceptionDetails.exception?.description);
    const reply = this.#replies.get(id);
    if (error) reply?.reject(new Error(error.message));
    else reply?.resolve(result);
  }

  #send(method, params = {}) {
    const id = this.#nextId++;
    this.#process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.#session })}\0`);
    return new Promise((resolve, reject) => this.#replies.set(id, { resolve, reject }));
  }

  async #load(method, params) {
    const loaded = new Promise((resolve) => (this.#onLoad = resolve));
    await this.#send(method, params);
    await loaded;
    await this.#settle();
  }

  /** Waits until the page has been laid out and drawn. */
  #settle() {
    return this.run(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  /** Calls `action` in the page, and returns what it does. */
  async run(action, ...values) {
    const { result, exceptionDetails } = await this.#send("Runtime.evaluate", {
      expression: `(${action})(...${JSON.stringify(values)})`,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  async open(url, width = 1280, height = 800) {
    await this.#send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
    await this.#load("Page.navigate", { url: "about:blank" });
    await this.#load("Page.navigate", { url });
  }

  reload() {
    return this.#load("Page.reload");
  }

  async back() {
    await this.run(() => new Promise((done) => {
      addEventListener("hashchange", () => done(), { once: true });
      history.back();
    }));
    await this.#settle();
  }

  /** Scrolls the element to the foot of the screen, and clicks whatever is then on top of it. */
  async click(selector) {
    const point = await this.run((wanted) => {
      const element = document.querySelector(wanted);
      element.scrollIntoView({ block: "end", inline: "nearest" });
      const { left, top, width, height } = element.getClientRects()[0];
      return { x: left + Math.min(width / 2, 20), y: top + height / 2 };
    }, selector);
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.#send("Input.dispatchMouseEvent", { type, ...point, button: "left", clickCount: 1 });
    }
    await this.#settle();
  }

  async press(key) {
    for (const type of ["keyDown", "keyUp"]) {
      await this.#send("Input.dispatchKeyEvent", { type, key, windowsVirtualKeyCode: KEY_CODES[key] });
    }
    await this.#settle();
  }

  /** Replaces the text of an input. */
  async fill(selector, text) {
    await this.run((wanted) => document.querySelector(wanted).select(), selector);
    await this.#send("Input.insertText", { text });
    await this.#settle();
  }

  /** The text of each such element that is not hidden. */
  texts(selector) {
    return this.run(
      (wanted) => [...document.querySelectorAll(wanted)].filter((one) => one.checkVisibility()).map((one) => one.textContent),
      selector,
    );
  }

  /** Whether the element is on the screen with nothing on top of it. */
  sees(selector) {
    return this.run((wanted) => {
      const element = document.querySelector(wanted);
      const box = element.getClientRects()[0];
      return box !== undefined && element.contains(document.elementFromPoint(box.left + 4, box.top + box.height / 2));
    }, selector);
  }

  async screenshot() {
    return Buffer.from((await this.#send("Page.captureScreenshot")).data, "base64");
  }

  async close() {
    this.#session = undefined;
    this.#send("Browser.close");
    await once(this.#process, "exit");
  }
}

module.exports = { Browser };
