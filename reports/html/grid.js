// The suite × target grid. It draws a page of rows at a time, so its cost does not grow with the
// matrix, and it is a single stop for the Tab key.

const kRowsPerPage = 100;
// With more targets than this, cells show symbols without words.
const kMostWideColumns = 9;
const grid = /** @type {HTMLTableElement} */ (byId("grid"));

/**
 * A tick stands alone only if every test passed.
 * @param {number[]} tally
 */
function summaryOf(tally) {
  const present = report.statuses.filter((_, code) => tally[code] > 0).reverse();
  /** @param {Status} status */
  const cellsOf = (status) => tally[report.statuses.indexOf(status)];
  const failing = present.filter(({ fails }) => fails);
  const red = failing.reduce((sum, status) => sum + cellsOf(status), 0);
  const others = present.filter(({ fails, name }) => !fails && name !== "pass");
  const parts = others.map((status) => ({ status, cells: cellsOf(status), word: status.name }));
  if (red > 0) {
    const word = failing.length > 1 ? "failing" : present[0].name;
    parts.unshift({ status: present[0], cells: red, word });
  }
  const passed = present.find(({ name }) => name === "pass");
  const marks = parts.map(({ status, cells, word }) => {
    const { symbol, tone } = looksOf(status);
    // Beside its word, a skip's dash would read as a minus.
    const sign = element("span", { class: status.fails ? "" : "terse" }, `${symbol} `);
    return element("span", { class: `part ${tone}` }, sign, count(cells), spelt(word));
  });
  if (passed && red === 0) {
    const tick = parts.length > 0 ? `✓ ${count(cellsOf(passed))}` : "✓";
    marks.unshift(element("span", { class: "part" }, tick));
  }
  return {
    tone: looksOf(present[0]).tone,
    marks,
    words: present.map((status) => `${cellsOf(status)} ${status.name}`).join(", "),
  };
}

/** @param {string} word */
function spelt(word) {
  return word && element("span", { class: "word" }, ` ${word}`);
}

/**
 * @param {Test} test
 * @param {number[]} columns
 * @param {string} rowClass
 */
function testRow(test, columns, rowClass) {
  const cells = columns.map((column) => {
    const status = statusOf(test, column);
    const { symbol, tone } = looksOf(status);
    const cause = status.fails && linesOf(test, column).find(([label]) => label === "cause");
    const remarks = [changeOf(test, column), cause && kindOf(cause[1])].filter(Boolean);
    const story = `${test.name} ${status.verb} on ${targets[column].name}`;
    const label = [story, ...remarks].join(", ");
    const opener = button(
      { tabindex: "-1", title: label, "aria-label": label },
      () => openCell(test, column),
      symbol,
      status.name !== "pass" && spelt(status.name),
      ...remarks.map((remark) => element("small", {}, remark)),
    );
    return element("td", { class: tone }, opener);
  });
  const first = columns.find((column) => statusOf(test, column).fails) ?? columns[0];
  const name = button({ tabindex: "-1" }, () => openCell(test, first), test.name);
  return element("tr", { class: rowClass }, element("th", { scope: "row" }, name), ...cells);
}

/**
 * The rows of the first page of the items, then a row that brings the next page.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLTableRowElement[]} draw
 * @param {string} kind
 * @param {number} width
 * @returns {HTMLTableRowElement[]}
 */
function pageOfRows(items, draw, kind, width) {
  const rows = items.slice(0, kRowsPerPage).flatMap(draw);
  const rest = items.slice(kRowsPerPage);
  if (rest.length === 0) {
    return rows;
  }
  const label = `Show more (${count(rest.length, kind)} left)`;
  const more = button({ class: "link", tabindex: "-1" }, showMore, label);
  const filler = element("td", { colspan: String(width) });
  const row = element("tr", { class: kind === "test" ? kind : "" }, element("th", {}, more), filler);
  function showMore() {
    const next = pageOfRows(rest, draw, kind, width);
    row.replaceWith(...next);
    next[0].querySelector("button")?.focus();
  }
  return [...rows, row];
}

/**
 * @param {Suite} suite
 * @param {number[]} columns
 * @param {boolean} isOpen
 */
function suiteRows(suite, columns, isOpen) {
  /** @param {Test[]} tests */
  const testRows = (tests) =>
    pageOfRows(tests, (test) => [testRow(test, columns, "test")], "test", columns.length);
  const size = element("span", { class: "quiet" }, count(suite.tests.length));
  const attributes = { tabindex: "-1", "aria-expanded": String(isOpen) };
  const name = button(attributes, () => show(isOpen ? [] : suite.tests), suite.name, size);
  const cells = suite.tallies.map((tally, index) => {
    const { tone, marks, words } = summaryOf(tally);
    const label = `${suite.name} on ${targets[columns[index]].name}: ${words}`;
    const described = { tabindex: "-1", title: words, "aria-label": label };
    return element("td", { class: tone }, button(described, () => leadTo(index), ...marks));
  });
  const row = element("tr", { class: "suite" }, element("th", { scope: "row" }, name), ...cells);
  /** @param {Test[]} tests */
  function show(tests) {
    isOpen = tests.length > 0;
    name.setAttribute("aria-expanded", String(isOpen));
    while (row.nextElementSibling?.matches(".test")) {
      row.nextElementSibling.remove();
    }
    row.after(...testRows(tests));
    if (!grid.querySelector("[tabindex='0']")) {
      name.tabIndex = 0;
    }
  }
  /**
   * Puts first the tests that a summary counts apart from the passes, and goes to them.
   * @param {number} index
   */
  function leadTo(index) {
    /** @param {Test} test */
    const weight = (test) =>
      statusOf(test, columns[index]).name === "pass" ? -1 : codeAt(test.statuses, columns[index]);
    show([...suite.tests].sort((one, other) => weight(other) - weight(one)));
    row.nextElementSibling?.querySelectorAll("button")[index + 1].focus();
  }
  return [row, ...testRows(isOpen ? suite.tests : [])];
}

function drawGrid() {
  const { columns, suites, tests, isNarrowed } = filteredView();
  const heads = columns.map((column) => {
    const { name, description, labels } = targets[column];
    const content = element("div", {}, name, tags(labels));
    const head = element("th", { scope: "col", title: description ?? "" }, content);
    head.style.width = `${Math.min(75 / columns.length, 20)}%`;
    return head;
  });
  const areOpen = suites.length === 1 || (isNarrowed && tests <= kRowsPerPage);
  /** @param {Suite} suite */
  const isSmallAndRed = (suite) =>
    tests <= 20 && columns.some((column) => statusOf(suite.tests[0], column).fails);
  /** @param {Suite} suite */
  const draw = (suite) =>
    isExchange || suite.tests.every(({ name }) => name === suite.name)
      ? suite.tests.map((test) => testRow(test, columns, "lone"))
      : suiteRows(suite, columns, areOpen || isSmallAndRed(suite));
  const corner = element("th", { scope: "col" }, isExchange ? "Writer ↓ Reader →" : "Suite");
  grid.classList.toggle("dense", columns.length > kMostWideColumns);
  grid.replaceChildren(
    element("thead", {}, element("tr", {}, corner, ...heads)),
    element("tbody", {}, ...pageOfRows(suites, draw, "suite", columns.length)),
  );
  grid.querySelector("button")?.setAttribute("tabindex", "0");
  byId("matches").textContent = `${count(tests)} of ${count(report.tests.length, "test")}`;
}

/**
 * The names and the headings stay in place as the grid scrolls, and would cover the cell.
 * @param {HTMLElement} cell
 */
function bringIntoView(cell) {
  const corner = grid.rows[0].cells[0];
  const { style } = /** @type {HTMLElement} */ (grid.parentElement);
  style.scrollPaddingTop = `${corner.offsetHeight}px`;
  style.scrollPaddingLeft = cell.closest("td") ? `${corner.offsetWidth}px` : "0";
  cell.scrollIntoView({ block: "nearest", inline: "nearest" });
}

grid.addEventListener("focusin", (event) => {
  grid.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  const focused = /** @type {HTMLElement} */ (event.target);
  focused.tabIndex = 0;
  // Under a pointer, the cell must stay where it is until the click ends.
  if (!focused.matches(":active")) {
    bringIntoView(focused);
  }
});

grid.addEventListener("keydown", (event) => {
  const cell = /** @type {HTMLTableCellElement} */ (
    /** @type {HTMLElement} */ (event.target).parentElement
  );
  const rows = grid.tBodies[0].rows;
  const row = /** @type {HTMLTableRowElement} */ (cell.parentElement).sectionRowIndex;
  const column = cell.cellIndex;
  /** @type {Record<string, [number, number] | undefined>} */
  const moves = {
    ArrowUp: [row - 1, column],
    ArrowDown: [row + 1, column],
    ArrowLeft: [row, column - 1],
    ArrowRight: [row, column + 1],
    PageUp: [row - 10, column],
    PageDown: [row + 10, column],
    Home: [row, 0],
    End: [row, Infinity],
  };
  const move = moves[event.key];
  if (move && !event.altKey && !event.metaKey) {
    /** @type {(index: number, length: number) => number} */
    const within = (index, length) => Math.max(0, Math.min(index, length - 1));
    const buttons = rows[within(move[0], rows.length)].querySelectorAll("button");
    buttons[within(move[1], buttons.length)].focus();
    event.preventDefault();
  }
});
