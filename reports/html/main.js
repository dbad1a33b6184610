// Puts the page together.

function setUpTheme() {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const classes = document.documentElement.classList;
  const follow = () => classes.toggle("dark", preference.matches);
  follow();
  preference.addEventListener("change", follow);
  byId("theme").addEventListener("click", () => classes.toggle("dark"));
}

function showRun() {
  const { commit, edits, time, selection } = report.head;
  const cases = report.tests.filter(({ isCase }) => isCase).length;
  const tests = count(report.tests.length - cases, "test");
  const rows = cases > 0 ? `${tests} and ${count(cases, "case")}` : tests;
  const size = `${rows} × ${count(targets.length, "target")}`;
  const when = time?.replace(/T(\d\d:\d\d).*Z/, " $1 UTC");
  const edited = edits ? ` with ${edits}` : "";
  const parts = [size, selection, commit && `commit ${commit.slice(0, 10)}${edited}`, when];
  byId("run").textContent = parts.filter(Boolean).join(" · ");
  if (isExchange) {
    document.title = "Exchange matrix";
    document.querySelector("h1")?.replaceChildren(document.title);
  }
}

function showMatrix() {
  const [ofTests, ofCases] = [false, true].map((wanted) =>
    talliesOf(report.tests.filter(({ isCase }) => Boolean(isCase) === wanted), [...targets.keys()]));
  const totals = report.statuses
    .map((status, code) => {
      const [cells, cases] = [ofTests, ofCases].map((all) => all.reduce((sum, own) => sum + own[code], 0));
      return { status, cells, cases };
    })
    .filter(({ cells, cases }) => cells + cases > 0)
    .reverse();
  const chips = totals.map(({ status, cells, cases }) => {
    const { symbol, tone } = looksOf(status);
    const narrow = () => {
      goTo({ status: addressed("status") === status.name ? "" : status.name });
      byId("filters").scrollIntoView({ block: "start" });
    };
    const attributes = { class: `chip ${tone}`, title: status.meaning };
    const parts = [cells > 0 && `${count(cells)} ${status.name}`, cases > 0 && count(cases, `${status.name} case`)];
    return button(attributes, narrow, `${symbol} ${parts.filter(Boolean).join(", ")}`);
  });
  byId("verdict").append(...report.warnings.map((text) => element("p", {}, `⚠ ${text}`)), ...chips);
  if (totals.length > 0) {
    setUpFilters(totals.map(({ status }) => status.name), drawGrid);
    showSection("matrix", legend());
  }
}

function legend() {
  /** @type {[string, Child][]} */
  const meanings = report.statuses.map((status) => [
    `${looksOf(status).symbol} ${status.name}`,
    status.meaning,
  ]);
  const title = element("summary", {}, "What the statuses mean");
  return element("details", { id: "legend" }, title, definitions(meanings));
}

function showNotes() {
  const notes = report.notes.filter((note) => !report.warnings.includes(note));
  byId("notes").append(...notes.map((note) => element("li", {}, note)));
}

function showProblems() {
  /** @param {Problem} problem */
  const draw = ({ headline, cause, test, target }) =>
    element(
      "li",
      { class: "card bad" },
      element("h3", {}, cellLink(headline, test, target)),
      element("p", { class: "quiet" }, cause),
    );
  if (report.problems.length > 1) {
    showSection("causes", paged(element("ul", { class: "stack" }), report.causes, draw));
  }
  if (report.problems.length > 0) {
    showSection("problems", paged(element("ul", { class: "stack" }), report.problems, draw));
  }
  if (report.problemCount > report.problems.length) {
    const note = `These are the first of ${count(report.problemCount)}; the matrix has them all.`;
    byId("problems").append(element("p", { class: "quiet" }, note));
  }
}

/** @param {Target} target */
function targetCard({ name, description, labels, stand_in, limits = {}, tools = {} }) {
  /** @type {[string, Child][]} */
  const facts = Object.entries(tools).map(([tool, text]) => [tool, element("code", {}, text)]);
  if (stand_in) {
    facts.push(["stand-in", stand_in]);
  }
  const summary = element("summary", {}, count(Object.keys(limits).length, "limit"));
  const reasons = Object.entries(limits).map(([limit, reason]) =>
    element("p", {}, element("strong", {}, `${limit}: `), reason),
  );
  return element(
    "div",
    { class: "card" },
    element("h3", {}, name, " ", element("span", { class: "quiet" }, description)),
    tags(labels),
    definitions(facts),
    reasons.length > 0 && element("details", {}, summary, ...reasons),
  );
}

function showTargets() {
  const cards = element("div", { class: "cards" }, ...targets.map(targetCard));
  const list = element("ul", { class: "quiet more" });
  const excuses = paged(list, report.excuses, (excuse) => element("li", {}, excuse));
  showSection("targets", cards, excuses);
}

setUpTheme();
showRun();
showNotes();
showHistory();
showMatrix();
showProblems();
showTrend();
showBenchmarks();
showTargets();
followAddress(showAddressedCell);
