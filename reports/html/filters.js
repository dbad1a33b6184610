// Which tests and targets the grid shows.

/** @typedef {{name: string, tests: Test[], tallies: number[][]}} Suite */
/** @typedef {{columns: number[], suites: Suite[], tests: number, isNarrowed: boolean}} View */

const textFilter = /** @type {HTMLInputElement} */ (byId("text"));
const statusFilter = /** @type {HTMLSelectElement} */ (byId("status"));
const traitFilter = /** @type {HTMLSelectElement} */ (byId("trait"));
const targetFilter = /** @type {HTMLSelectElement} */ (byId("target"));
/** @type {[Key, HTMLInputElement | HTMLSelectElement][]} */
const kFilters = [
  ["text", textFilter],
  ["status", statusFilter],
  ["trait", traitFilter],
  ["target", targetFilter],
];

/** @type {Map<Test, string>} */
const searchTexts = new Map();

/** @param {Test} test */
function searchText(test) {
  let text = searchTexts.get(test);
  if (text === undefined) {
    const parts = new Set([test.name, ...test.labels]);
    for (let column = 0; column < targets.length; ++column) {
      const lines = statusOf(test, column).name === "pass" ? [] : linesOf(test, column);
      for (const [label, line] of lines) {
        // A cause's evidence also names the causes that were ruled out.
        if (label === "cause" || label === "result") {
          parts.add(label === "cause" ? kindOf(line) : line);
        }
      }
    }
    text = [...parts].join("\n").toLowerCase();
    searchTexts.set(test, text);
  }
  return text;
}

/**
 * The number of cells of each status, for each of the columns.
 * @param {Test[]} tests
 * @param {number[]} columns
 */
function talliesOf(tests, columns) {
  return columns.map((column) => {
    const tally = report.statuses.map(() => 0);
    for (const test of tests) {
      ++tally[codeAt(test.statuses, column)];
    }
    return tally;
  });
}

/**
 * Those that fail come first; otherwise the order stays.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} fails
 */
function failingFirst(items, fails) {
  return [...items.filter(fails), ...items.filter((item) => !fails(item))];
}

/** @returns {View} */
function filteredView() {
  const words = textFilter.value.toLowerCase().split(" ").filter(Boolean);
  const wanted = statusFilter.value;
  const columns = [...targets.keys()].filter(
    (column) =>
      (!traitFilter.value || targets[column].labels.includes(traitFilter.value)) &&
      (!targetFilter.value || targets[column].name === targetFilter.value),
  );
  /** @param {Test} test */
  const fails = (test) => columns.some((column) => statusOf(test, column).fails);
  /** @param {Test} test */
  const isWanted = (test) =>
    wanted === "failing"
      ? fails(test)
      : columns.some((at) => statusOf(test, at).name === wanted || changeOf(test, at) === wanted);
  const tests = report.tests.filter(
    (test) =>
      columns.length > 0 &&
      (!wanted || isWanted(test)) &&
      words.every((word) => searchText(test).includes(word)),
  );
  /** @type {Map<string, Test[]>} */
  const members = new Map();
  for (const test of failingFirst(tests, fails)) {
    const suite = members.get(test.suite) ?? [];
    members.set(test.suite, suite);
    suite.push(test);
  }
  const suites = [...members].map(([name, own]) => {
    return { name, tests: own, tallies: talliesOf(own, columns) };
  });
  return { columns, suites, tests: tests.length, isNarrowed: words.length > 0 || wanted !== "" };
}

/**
 * @param {string[]} statuses Those that occur.
 * @param {() => void} onChange
 */
function setUpFilters(statuses, onChange) {
  const changes = report.changes.filter((change) => change && change !== "unchanged");
  const traits = [...new Set(targets.flatMap((target) => target.labels))].sort();
  /** @param {string[]} names */
  const options = (names) => [new Option("any", ""), ...names.map((name) => new Option(name, name))];
  statusFilter.append(...options(["failing", ...statuses, ...changes]));
  traitFilter.append(...options(traits));
  targetFilter.append(...options(targets.map(({ name }) => name)));
  for (const [key, control] of kFilters) {
    const isTyping = () => key === "text" && addressed(key) !== "" && control.value !== "";
    control.addEventListener("input", () => goTo({ [key]: control.value }, isTyping()));
  }
  /** @type {string | undefined} */
  let drawn;
  followAddress(() => {
    const values = JSON.stringify(kFilters.map(([key]) => addressed(key)));
    // Opening a cell must leave the grid, and the focus in it, as they are.
    if (values !== drawn) {
      drawn = values;
      const outdated = kFilters.filter(([key, { value }]) => value !== addressed(key));
      for (const [key, control] of outdated) {
        control.value = addressed(key);
      }
      onChange();
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== textFilter && !panel.open) {
      event.preventDefault();
      textFilter.focus();
    }
  });
}
