// Drives headless Chromium over its DevTools pipe, for page_test.mjs. It opens no port.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";

const kKeyCodes = { Tab: 9, Enter: 13, Escape: 27, End: 35, ArrowLeft: 37, ArrowRight: 39, ArrowDown: 40 };

export class Browser {
  /** Errors, refusals of the security policy, and requests for anything but the page. */
  complaints = [];
  #process;
  #session;
  #waiting = new Map();
  #calls = 0;

  constructor(profile) {
    const flags = [
      ...["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
      ...["--disable-background-networking", "--disable-component-update"],
      ...["--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"],
      `--user-data-dir=${profile}`,
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ];
    const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
    this.#process = spawn(process.env.CHROMIUM ?? "chromium", flags, { stdio });
    let unread = "";
    this.#process.stdio[4].setEncoding("utf8").on("data", (chunk) => {
      const messages = (unread + chunk).split("\0");
      unread = messages.pop();
      messages.forEach((message) => this.#receive(JSON.parse(message)));
    });
  }

  #receive({ id, method, params, result, error }) {
    if (method === "Runtime.exceptionThrown" || method === "Log.entryAdded") {
      this.complaints.push(params.entry?.text ?? params.exceptionDetails.exception?.description);
    } else if (method === "Network.requestWillBeSent" && params.type !== "Document") {
      this.complaints.push(`request for ${params.request.url}`);
    }
    this.#waiting.get(id ?? method)?.({ result, error });
  }

  #next(key) {
    return new Promise((resolve) => this.#waiting.set(key, resolve));
  }

  async call(method, params = {}) {
    const id = ++this.#calls;
    const message = { id, method, params, sessionId: this.#session };
    this.#process.stdio[3].write(`${JSON.stringify(message)}\0`);
    const { result, error } = await this.#next(id);
    if (error) {
      throw new Error(`${method}: ${error.message}`);
    }
    return result;
  }

  async open(file, hash = "", scheme = "light") {
    if (!this.#session) {
      const { targetId } = await this.call("Target.createTarget", { url: "about:blank" });
      const attached = await this.call("Target.attachToTarget", { targetId, flatten: true });
      this.#session = attached.sessionId;
      for (const domain of ["Page", "Runtime", "Log", "Network"]) {
        await this.call(`${domain}.enable`);
      }
      await this.call("Emulation.setFocusEmulationEnabled", { enabled: true });
    }
    const features = [{ name: "prefers-color-scheme", value: scheme }];
    await this.call("Emulation.setEmulatedMedia", { features });
    // A change of the hash alone would not load the page.
    for (const url of ["about:blank", pathToFileURL(file).href + hash]) {
      const loaded = this.#next("Page.loadEventFired");
      await this.call("Page.navigate", { url });
      await loaded;
    }
  }

  async evaluate(expression) {
    const options = { expression, returnByValue: true, awaitPromise: true };
    const { result, exceptionDetails } = await this.call("Runtime.evaluate", options);
    if (exceptionDetails) {
      throw new Error(result.description);
    }
    return result.value;
  }

  texts(selector) {
    const all = `document.querySelectorAll(${JSON.stringify(selector)})`;
    return this.evaluate(`[...${all}].map((node) => node.textContent)`);
  }

  async press(...keys) {
    for (const key of keys) {
      const text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
      const event = { key, windowsVirtualKeyCode: kKeyCodes[key] };
      await this.call("Input.dispatchKeyEvent", { type: "keyDown", text, ...event });
      await this.call("Input.dispatchKeyEvent", { type: "keyUp", ...event });
    }
  }

  async close() {
    this.#session = undefined;
    this.call("Browser.close");
    await once(this.#process, "exit");
  }
}
