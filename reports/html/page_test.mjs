// Uses the HTML report in a real browser. ci/browser runs this.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { Browser } from "./browser.mjs";
import { Firefox } from "./firefox.mjs";

const folder = mkdtempSync(join(tmpdir(), "archmatrix-page-"));
const browser = new Browser(join(folder, "profile"));
const kTargets = [
  { name: "host", labels: ["littleendian"], tools: { compiler: "gcc 12" } },
  { name: "mips", labels: ["bigendian"], limits: { ptrace: "QEMU lacks it" } },
];

/** Renders a matrix with `archmatrix report`, and gives the page's path. */
function render(matrix, { log = "the whole log", options = [] } = {}) {
  const input = mkdtempSync(join(folder, "matrix-"));
  mkdirSync(join(input, "logs"));
  writeFileSync(join(input, "logs/a.log"), log);
  const document = { format: 1, targets: kTargets, ...matrix };
  writeFileSync(join(input, "matrix.json"), JSON.stringify(document));
  const words = ["report", input, "--out", join(input, "out"), ...options];
  const { status, stderr } = spawnSync(process.env.ARCHMATRIX, words, { encoding: "utf8" });
  assert.ok(status === 0 || status === 1, stderr);
  return join(input, "out/index.html");
}

const pass = { status: "pass" };
const row = (name, mips = pass) => ({ name, results: { host: pass, mips } });
const crash = {
  status: "crash",
  log: "logs/a.log",
  reproduce: "archmatrix run -t mips",
  cause: { kind: "byte-order", confidence: "confirmed", evidence: "passes on mipsel" },
  details: [{ label: "trace", text: "grow at pool.cpp:88" }],
};
const kTests = [
  ...Array.from({ length: 150 }, (_, index) => row(`codec.case${index}`)),
  row("pool.shrinks", { status: "skip", reason: "no huge pages" }),
  row("pool.grows", crash),
];

const focused = () => browser.evaluate("document.activeElement.ariaLabel");
const click = (selector) => browser.evaluate(`document.querySelector("${selector}").click()`);
const choose = (selector, value) =>
  browser.evaluate(`{
    const select = document.querySelector("${selector}");
    select.value = "${value}";
    select.dispatchEvent(new Event("input", { bubbles: true }));
  }`);

/** For both browsers. */
async function useTheAddress(driver) {
  const page = render({ tests: kTests });
  const back = () =>
    driver.evaluate(`new Promise((resolve) => {
      addEventListener("popstate", () => setTimeout(resolve), { once: true });
      history.back();
    })`);
  const title = async () => (await driver.texts("dialog[open] h2")).join();
  await driver.open(page);
  await driver.press("/", ..."grows", "Tab", "Tab", "Tab", "Tab", "ArrowDown", "End", "Enter");
  const hash = await driver.evaluate("location.hash");
  assert.equal(hash, "#text=grows&test=pool.grows&on=mips");
  await driver.press("Escape");
  assert.equal(await title(), "");
  await back();
  assert.equal(await title(), "pool.grows crashes on mips");
  await back();
  assert.deepEqual([await title(), await driver.texts(".test th")], ["", ["pool.grows"]]);
  await back();
  assert.deepEqual(await driver.texts("#matches"), ["152 of 152 tests"]);
  await driver.open(page, hash);
  assert.deepEqual([await title(), await driver.texts(".test th")], ["pool.grows crashes on mips", ["pool.grows"]]);
}

const scenarios = {
  "the address holds the filters and the open cell": () => useTheAddress(browser),

  async "it does in Firefox too"() {
    const firefox = new Firefox();
    try {
      await firefox.start(join(folder, "firefox"));
      await useTheAddress(firefox);
    } finally {
      await firefox.close();
    }
  },

  async "a target can be chosen, and Find passes over causes that were ruled out"() {
    const cause = { kind: "page-size", confidence: "likely", evidence: "not byte order: passes on s390x" };
    await browser.open(render({ tests: [...kTests, row("pool.maps", { ...crash, cause })] }));
    await choose("#text", "byte order");
    assert.deepEqual(await browser.texts(".test th"), ["pool.grows"]);
    await choose("#target", "mips");
    assert.deepEqual(await browser.texts("thead th"), ["Suite", "mipsbigendian"]);
    assert.deepEqual((await browser.texts("#causes h3")).length, 2);
  },

  async "a summary counts its known failures and leads to them, and the page has the notes"() {
    const known = row("codec.late", { status: "xfail", reason: "a cast", log: "logs/a.log" });
    await browser.open(render({ tests: [...kTests, known] }, { log: "" }));
    assert.equal((await browser.texts(".suite:last-child td"))[1], "✓ 150○ 1 xfail");
    await click(".suite:last-child td:last-child button");
    assert.equal(await focused(), "codec.late fails as listed on mips");
    await browser.press("Enter");
    assert.match((await browser.texts("dialog[open]"))[0], /the log is empty/);
    assert.match((await browser.texts("#legend"))[0], /xfailIt failed, and that failure is known/);
    assert.match((await browser.texts("#notes"))[0], /Memory ordering was not checked/);
  },

  async "on a phone the focused cell is in view, and a long link wraps"() {
    const targets = ["host", "ppc64", "ia64-like", "armv7", "mips", "sparc64"].map((name) => ({ name, labels: ["littleendian"] }));
    const results = Object.fromEntries(targets.map(({ name }) => [name, crash]));
    const page = render({ targets, tests: [{ name: "long_".repeat(14), results }] });
    const isInView = `(() => {
      const { left, right, top, height } = document.activeElement.getBoundingClientRect();
      return [left + 2, right - 2].every((x) => document.activeElement.contains(document.elementFromPoint(x, top + height / 2)));
    })()`;
    const overflow = (selector) => browser.evaluate(`(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)(document.querySelector("${selector}"))`);
    for (const width of [320, 390]) {
      await browser.call("Emulation.setDeviceMetricsOverride", { width, height: 640, deviceScaleFactor: 1, mobile: false });
      await browser.open(page);
      await browser.press("/", "Tab", "Tab", "Tab", "Tab");
      for (const key of [...Array(6).fill("ArrowRight"), ...Array(5).fill("ArrowLeft")]) {
        await browser.press(key);
        assert.ok(await browser.evaluate(isInView), `${await focused()} at ${width}`);
      }
      assert.equal(await overflow("html"), 0);
      await browser.press("Enter");
      assert.equal(await overflow("dialog[open]"), 0);
    }
    await browser.call("Emulation.clearDeviceMetricsOverride");
  },

  async "the keyboard alone reaches a cell and comes back"() {
    await browser.open(render({ tests: kTests }));
    await browser.press("/", "Tab", "Tab", "Tab", "Tab", "Enter", "ArrowDown", "End");
    assert.equal(await focused(), "pool.grows crashes on mips, byte order");
    await browser.press("Enter");
    const [story] = await browser.texts("dialog[open]");
    for (const part of ["byte order (confirmed", "pool.cpp:88", "run -t mips", "the whole log"]) {
      assert.ok(story.includes(part), story);
    }
    await browser.press("Escape");
    assert.deepEqual(await browser.texts("dialog[open]"), []);
    assert.equal(await focused(), "pool.grows crashes on mips, byte order");
  },

  async "a command is copied, and a log is linked"() {
    await browser.open(render({ tests: kTests }));
    await click("#problems button");
    const link = await browser.evaluate("document.querySelector('dialog a').href");
    assert.equal(statSync(new URL(link)).size, "the whole log".length);
    await browser.evaluate("navigator.clipboard.writeText = (text) => (window.copied = text); 0");
    await click("dialog dd button");
    assert.equal(await browser.evaluate("window.copied"), crash.reproduce);
  },

  async "filters narrow by text, status and trait, and long suites come in pages"() {
    await browser.open(render({ tests: kTests }));
    assert.deepEqual(await browser.texts(".suite td"), ["✓", "↯ 1 crash– 1 skip", "✓", "✓"]);
    await click(".suite:last-child button");
    await click(".test:last-child button");
    assert.equal((await browser.texts(".test th")).length, 150);
    await browser.press("/", ..."Byte ord");
    assert.deepEqual(await browser.texts(".test th"), ["pool.grows"]);
    await choose("#text", "");
    await choose("#status", "skip");
    assert.deepEqual(await browser.texts(".test th"), ["pool.shrinks"]);
    await choose("#trait", "littleendian");
    assert.deepEqual(await browser.texts("#grid th"), ["Suite", "hostlittleendian"]);
  },

  async "hostile text stays text, and the policy refuses markup and requests"() {
    const text = "</script><!--<img src=x onerror=alert(1)>]]>\u0000\u001b[2J\u0001";
    const shown = "</script><!--<img src=x onerror=alert(1)>]]>\\x00\\x1b[2J\\x01";
    const cell = { ...crash, reason: text, reproduce: text, change: text };
    const targets = [{ name: text, labels: [text], tools: { [text]: text } }];
    const tests = [{ name: text, labels: [text], results: { [text]: cell } }];
    await browser.open(render({ commit: text, targets, tests }, { log: text }));
    await click(".lone td button");
    assert.deepEqual(await browser.texts(".lone th, pre.log, #targets code"), [shown, shown, shown]);
    assert.deepEqual(await browser.texts("img"), []);
    assert.deepEqual(browser.complaints, []);
    await assert.rejects(browser.evaluate("document.body.innerHTML = '<b>'"), /TrustedHTML/);
    assert.equal(await browser.evaluate("fetch('data:,').then(() => 'got', () => 'no')"), "no");
    browser.complaints.length = 0;
  },

  async "light and dark follow the system and the switch"() {
    const page = render({ tests: kTests });
    const paper = () => browser.evaluate("getComputedStyle(document.body).backgroundColor");
    await browser.open(page, "", "dark");
    const dark = await paper();
    await browser.open(page, "", "light");
    assert.notEqual(await paper(), dark);
    await click("#theme");
    assert.equal(await paper(), dark);
  },

  async "a history leads the page"() {
    const options = ["--history", join(folder, "history")];
    render({ commit: "aaa", time: "2001", tests: [row("pool.grows")] }, { options });
    await browser.open(render({ commit: "bbb", time: "2002", tests: kTests }, { options }));
    assert.equal((await browser.texts("main h3"))[0], "New regressions in aaa..bbb");
    assert.deepEqual(await browser.texts("#trend .card p"), ["0 → 0", "0 → 1"]);
  },

  async "an exchange, benchmarks, limits and tools are shown"() {
    const benchmarks = [1500, 3e6].map((nanoseconds, index) => {
      const names = { name: `n${index}`, target: "mips", workload: "churn", subject: `s${index}` };
      return { ...names, nanoseconds, iterations: 1, counters: { calls: index } };
    });
    const tests = [row("host", { status: "fail" })];
    await browser.open(render({ kind: "exchange", tests, benchmarks }));
    assert.deepEqual(await browser.texts("#grid tbody button"), ["host", "✓", "✗ fail"]);
    assert.deepEqual(await browser.texts(".bars span"), ["s0", "1.5 µs", "s1", "3 ms"]);
    await choose("#benchmarks label:last-child select", "calls");
    assert.deepEqual(await browser.texts(".bars span"), ["s0", "0", "s1", "1"]);
    assert.match((await browser.texts("#targets"))[0], /gcc 12.*ptrace: QEMU lacks it/);
  },

  async "a chart names its unit, and a benchmark's cell shows its measurements"() {
    const measured = { name: "churn", target: "mips", workload: "", subject: "", nanoseconds: 1500 };
    const benchmarks = [{ ...measured, iterations: 40, counters: { calls: 7 } }];
    await browser.open(render({ tests: [row("churn")], benchmarks }), "#test=churn&on=mips");
    assert.deepEqual(await browser.texts("figure h3"), ["Benchmarks (time for one iteration)"]);
    assert.deepEqual(await browser.texts("dialog dd"), ["1.5 µs for one iteration, over 40 iterations\ncalls: 7"]);
  },

  async "200,000 cells make a small file and a small document"(context) {
    const targets = Array.from({ length: 20 }, (_, index) => ({ name: `target-${index}` }));
    const tests = Array.from({ length: 10_000 }, (_, index) => {
      const cell = index % 20 === 0 ? { ...crash, reason: `reason ${index}` } : pass;
      const results = Object.fromEntries(targets.map(({ name }) => [name, cell]));
      return { name: `suite${index % 500}.case${index}`, results };
    });
    const page = render({ targets, tests });
    await browser.open(page);
    const drawn = "new Promise(requestAnimationFrame).then(() => Math.round(performance.now()))";
    context.diagnostic(`opened in ${await browser.evaluate(drawn)} ms`);
    assert.deepEqual(await browser.texts("#matches"), ["10,000 of 10,000 tests"]);
    assert.ok(statSync(page).size < 10e6);
    assert.ok((await browser.evaluate("document.querySelectorAll('*').length")) < 10_000);
  },
};

test("the HTML report", async (context) => {
  try {
    for (const [name, scenario] of Object.entries(scenarios)) {
      await context.test(name, { timeout: 300_000 }, async (own) => {
        await scenario(own);
        assert.deepEqual(browser.complaints.splice(0), []);
      });
    }
  } finally {
    await browser.close();
    rmSync(folder, { recursive: true, maxRetries: 5 });
  }
});
