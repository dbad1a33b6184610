// The data that reports/html.cpp puts in the page, and what its codes mean.

/**
 * @typedef {{name: string, labels: string[], description?: string, stand_in?: string,
 *   limits?: Record<string, string>, tools?: Record<string, string>}} Target
 * @typedef {{name: string, verb: string, fails: boolean, meaning: string}} Status
 * @typedef {{test: string, targets: string[], note?: string}} HistoryEntry
 * @typedef {{kind: string, title: string, commits: string[], entries: HistoryEntry[]}} Chapter
 * @typedef {{time: string, commit: string, failing: Record<string, number>}} PastRun
 * @typedef {{name: string, target: string, workload: string, subject: string, nanoseconds: number,
 *   iterations: number, counters: Record<string, number>}} Benchmark
 * @typedef {{headline: string, cause: string, test: string, target: string}} Problem
 */

/**
 * Milliseconds, the end of the log's path, then a label and a text for each line, as indices into
 * `texts`.
 * @typedef {[number, string, ...number[]]} Cell
 */

/**
 * `statuses` and `changes` hold a letter for each target: "a" is the first of the report's list.
 * @typedef {{name: string, suite: string, labels: string[], statuses: string, changes: string,
 *   cells: Cell[], isCase?: boolean}} Test
 */

/**
 * @typedef {object} StoredHead All of matrix.json but its tests.
 * @property {string} commit
 * @property {string} [edits]
 * @property {string} [time]
 * @property {Target[]} targets
 * @property {{runs: PastRun[], chapters: Chapter[]}} [history]
 * @property {string} [kind]
 * @property {string} [selection]
 * @property {Benchmark[]} [benchmarks]
 * @property {string} [benchmarks_caveat]
 */

/**
 * @typedef {object} ReportData
 * @property {StoredHead} head
 * @property {Status[]} statuses From the least to the most severe.
 * @property {string[]} changes
 * @property {string[]} warnings
 * @property {string[]} notes With the warnings.
 * @property {string[]} excuses
 * @property {Problem[]} causes
 * @property {Problem[]} problems
 * @property {number} problemCount With those that `problems` leaves out.
 * @property {string[]} changeSummary
 * @property {string[]} texts
 * @property {Test[]} tests
 */

/** @type {ReportData} */
const report = JSON.parse(byId("data").textContent ?? "");
const targets = report.head.targets;
const isExchange = report.head.kind === "exchange";

/** @type {Record<string, [symbol: string, tone: string]>} */
const kLooks = {
  pass: ["✓", "good"],
  skip: ["–", "idle"],
  xfail: ["○", "idle"],
  "not-run": ["?", "odd"],
  xpass: ["!", "odd"],
  flaky: ["≈", "odd"],
  timeout: ["◷", "bad"],
  crash: ["↯", "bad"],
  "build-error": ["⊘", "bad"],
  error: ["⚠", "bad"],
};

/** @param {Status} status */
function looksOf(status) {
  const [symbol, tone] = kLooks[status.name] ?? ["✗", "bad"];
  return { symbol, tone };
}

/**
 * @param {string} letters
 * @param {number} column
 */
function codeAt(letters, column) {
  return letters.charCodeAt(column) - "a".charCodeAt(0);
}

/**
 * @param {Test} test
 * @param {number} column
 */
function statusOf(test, column) {
  return report.statuses[codeAt(test.statuses, column)];
}

/**
 * Empty unless a comparison found something to tell.
 * @param {Test} test
 * @param {number} column
 */
function changeOf(test, column) {
  const change = report.changes[codeAt(test.changes, column)];
  return change === "unchanged" ? "" : change;
}

/**
 * "page size", from "page size (confirmed: ...)".
 * @param {string} cause
 */
function kindOf(cause) {
  return cause.split(" (")[0];
}

/**
 * @param {Test} test
 * @param {number} column
 * @returns {[label: string, text: string][]}
 */
function linesOf(test, column) {
  const [, logEnd, ...indices] = test.cells[column];
  /** @type {[string, string][]} */
  const lines = [];
  for (let at = 0; at < indices.length; at += 2) {
    const label = report.texts[indices[at]];
    // Cells share a text that differs only in the target's name.
    const text = report.texts[indices[at + 1]].split("\x01").join(targets[column].name);
    lines.push([label, label === "log" ? text + logEnd : text]);
  }
  return lines;
}
