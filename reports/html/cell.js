// The panel that tells one cell's story: cause, backtrace, commands and log.

const panel = /** @type {HTMLDialogElement} */ (byId("cell"));
panel.addEventListener("click", (event) => {
  if (event.target === panel && event.offsetX < 0) {
    closeCell();
  }
});
panel.addEventListener("cancel", closeCell);

function closeCell() {
  goTo({ test: "", on: "" });
}

/** @param {string} command */
function copyable(command) {
  const text = element("pre", {}, command);
  const copy = button({ class: "action", "aria-live": "polite" }, copyCommand, "Copy");
  async function copyCommand() {
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = "Copied";
    } catch {
      // A page served over plain HTTP may not use the clipboard.
      getSelection()?.selectAllChildren(text);
      copy.textContent = "Selected";
    }
  }
  return element("div", { class: "split" }, text, copy);
}

/** @param {string} path Relative to the page. */
function fileLink(path) {
  return element("a", { href: `./${path.split("/").map(encodeURIComponent).join("/")}` }, path);
}

/**
 * @param {[string, string]} line
 * @returns {[string, Child]}
 */
function drawLine([label, text]) {
  if (label === "rerun" || label === "debug") {
    return [label, copyable(text)];
  }
  if (label === "log") {
    return [label, fileLink(text)];
  }
  if (label === "cause") {
    const kind = kindOf(text);
    return [label, element("span", {}, element("strong", {}, kind), text.slice(kind.length))];
  }
  return [label, element("pre", {}, text)];
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
function showPanel(title, ...content) {
  const close = button({ class: "action" }, closeCell, "Close");
  const heading = element("h2", { id: "cell-title" }, title);
  const top = element("div", { class: "split" }, heading, close);
  panel.replaceChildren(element("div", { class: "stack" }, top, ...content));
  if (!panel.open) {
    panel.showModal();
  }
}

/**
 * The same test on every target, to step between them.
 * @param {Test} test
 * @param {number} shown
 */
function targetSwitches(test, shown) {
  const switches = targets.map((target, column) => {
    const status = statusOf(test, column);
    const { symbol, tone } = looksOf(status);
    const attributes = {
      class: `chip ${tone}`,
      "aria-current": String(column === shown),
      "aria-label": `${target.name}: ${status.name}`,
    };
    return button(attributes, () => openCell(test, column), `${symbol} ${target.name}`);
  });
  return element("div", { class: "tags" }, ...switches);
}

/**
 * @param {Test} test
 * @param {number} column
 */
function openCell(test, column) {
  goTo({ test: test.name, on: targets[column].name });
}

function showAddressedCell() {
  const [testName, targetName] = [addressed("test"), addressed("on")];
  const test = report.tests.find(({ name }) => name === testName);
  const column = targets.findIndex(({ name }) => name === targetName);
  if (!test || column < 0) {
    panel.close();
    return;
  }
  const target = targets[column];
  const lines = [...measurementsOf(test.name, target.name), ...linesOf(test, column)];
  const log = lines.find(([label]) => label === "")?.[1];
  const time = !test.isCase && `${test.cells[column][0] / 1000} s`;
  const facts = [changeOf(test, column), time, ...target.labels];
  const switches = targetSwitches(test, column);
  showPanel(
    `${test.name} ${statusOf(test, column).verb} on ${target.name}`,
    switches,
    element("p", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
    definitions(lines.filter(([label]) => label !== "").map(drawLine)),
    log && element("pre", { class: "log" }, log),
  );
  switches.querySelectorAll("button")[column].focus();
}

/**
 * A link to a cell, or plain text if this run has no such cell.
 * @param {string} text
 * @param {string} testName
 * @param {string} targetName
 */
function cellLink(text, testName, targetName) {
  const test = report.tests.find(({ name }) => name === testName);
  const column = targets.findIndex(({ name }) => name === targetName);
  return test && column >= 0 ? button({ class: "link" }, () => openCell(test, column), text) : text;
}
