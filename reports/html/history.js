// What changed since earlier runs, and each target's trend.

/** @param {Chapter} chapter */
function chapterCard({ kind, title, commits, entries }) {
  /** @param {HistoryEntry} entry */
  const draw = ({ test, targets: where, note }) =>
    element(
      "li",
      {},
      cellLink(test, test, where[0]),
      ` on ${where.join(", ")}`,
      note && element("span", { class: "quiet" }, ` — ${note}`),
    );
  const tone = { regressed: "bad", fixed: "good", flaky: "odd" }[kind] ?? "";
  return element(
    "div",
    { class: `card ${tone}` },
    element("h3", {}, title),
    entries.length > 0 && paged(element("ul", {}), entries, draw),
    commits.length > 0 && element("pre", { class: "quiet" }, commits.join("\n")),
  );
}

function showHistory() {
  // `check` has no history, only its changes.
  const chapters =
    report.head.history?.chapters ??
    report.changeSummary.map((title) => ({ kind: "note", title, commits: [], entries: [] }));
  if (chapters.length > 0) {
    showSection("history", paged(element("div", { class: "stack" }), chapters, chapterCard));
  }
}

/**
 * @param {string} name
 * @param {PastRun[]} runs
 */
function trendCard(name, runs) {
  const values = runs.map(({ failing }) => new Map(Object.entries(failing)).get(name));
  const highest = Math.max(1, ...values.map((value) => value ?? 0));
  const columns = values.map((value, index) => {
    const { time, commit } = runs[index];
    const title = `${time} ${commit.slice(0, 10)}: ${value ?? "no run"}`;
    const tone = value === undefined ? "" : value > 0 ? "bad" : "good";
    const column = element("div", { class: tone, title });
    column.style.height = `${value ? 15 + (85 * value) / highest : 0}%`;
    return column;
  });
  const words = values.map((value) => value ?? "–");
  return element(
    "div",
    { class: "card" },
    element("h3", {}, name, element("span", { class: "quiet" }, " (failing tests)")),
    element("div", { class: "columns", role: "img", "aria-label": words.join(", ") }, ...columns),
    element("p", { class: "quiet" }, words.slice(-5).join(" → ")),
  );
}

function showTrend() {
  const runs = report.head.history?.runs ?? [];
  if (runs.length > 1) {
    showSection(
      "trend",
      element("p", { class: "quiet" }, `Failing tests in the last ${runs.length} runs, oldest first.`),
      element("div", { class: "cards narrow" }, ...targets.map(({ name }) => trendCard(name, runs))),
    );
  }
}
