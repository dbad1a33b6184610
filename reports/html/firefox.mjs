// Drives headless Firefox with Marionette, its own protocol, on a port of this machine's loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const kKeys = { Tab: "\uE004", Enter: "\uE007", Escape: "\uE00C", End: "\uE010", ArrowDown: "\uE015" };
// Any free port, and nothing that would reach beyond the machine.
const kPreferences = {
  "marionette.port": 0,
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
};

export class Firefox {
  #process;
  #socket;
  #waiting = new Map();
  #calls = 0;

  async start(profile) {
    mkdirSync(profile);
    const preferences = Object.entries(kPreferences).map(([name, value]) => `user_pref("${name}", ${value});\n`);
    writeFileSync(join(profile, "user.js"), preferences.join(""));
    const flags = ["--headless", "--marionette", "--no-remote", "--profile", profile];
    const options = { stdio: "ignore", env: { ...process.env, HOME: profile } };
    this.#process = spawn(process.env.FIREFOX ?? "firefox-esr", flags, options);
    const file = join(profile, "MarionetteActivePort");
    while (!existsSync(file) || readFileSync(file).length === 0) {
      if (this.#process.exitCode !== null) {
        throw new Error("Firefox did not start");
      }
      await setTimeout(100);
    }
    this.#socket = connect(Number(readFileSync(file, "utf8")), "127.0.0.1");
    let unread = Buffer.alloc(0);
    // A message is its length in bytes, a colon, and JSON.
    this.#socket.on("data", (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      for (let colon; (colon = unread.indexOf(":")) > 0; ) {
        const end = colon + 1 + Number(unread.subarray(0, colon));
        if (unread.length < end) {
          break;
        }
        const message = JSON.parse(unread.subarray(colon + 1, end));
        unread = unread.subarray(end);
        this.#waiting.get(message[1])?.(message);
      }
    });
    await this.#call("WebDriver:NewSession", {});
  }

  async #call(command, parameters) {
    const id = ++this.#calls;
    const text = JSON.stringify([0, id, command, parameters]);
    this.#socket.write(`${Buffer.byteLength(text)}:${text}`);
    const [, , error, result] = await new Promise((resolve) => this.#waiting.set(id, resolve));
    if (error) {
      throw new Error(`${command}: ${error.message}`);
    }
    return result?.value;
  }

  async open(file, hash = "") {
    await this.#call("WebDriver:Navigate", { url: "about:blank" });
    await this.#call("WebDriver:Navigate", { url: pathToFileURL(file).href + hash });
  }

  evaluate(expression) {
    return this.#call("WebDriver:ExecuteScript", { script: `return ${expression}`, args: [] });
  }

  texts(selector) {
    const all = `document.querySelectorAll(${JSON.stringify(selector)})`;
    return this.evaluate(`[...${all}].map((node) => node.textContent)`);
  }

  press(...keys) {
    const actions = keys.flatMap((key) => ["keyDown", "keyUp"].map((type) => ({ type, value: kKeys[key] ?? key })));
    return this.#call("WebDriver:PerformActions", { actions: [{ type: "key", id: "keys", actions }] });
  }

  async close() {
    this.#socket?.destroy();
    if (this.#process.kill()) {
      await once(this.#process, "exit");
    }
  }
}
