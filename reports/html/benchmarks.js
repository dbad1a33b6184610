// Bar charts of the benchmarks. Each shows one target, since times on two cannot be compared.

/** @param {number} nanoseconds */
function duration(nanoseconds) {
  const step = Math.min(3, Math.max(0, Math.floor(Math.log10(nanoseconds) / 3)));
  return `${figure(nanoseconds / 1000 ** step)} ${["ns", "µs", "ms", "s"][step]}`;
}

/** @param {number} value */
function figure(value) {
  return count(Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

/**
 * What a benchmark's cell shows.
 * @param {string} test
 * @param {string} target
 * @returns {[label: string, text: string][]}
 */
function measurementsOf(test, target) {
  const own = report.head.benchmarks?.find((one) => one.name === test && one.target === target);
  if (!own) {
    return [];
  }
  const iterations = count(own.iterations, "iteration");
  const time = `${duration(own.nanoseconds)} for one iteration, over ${iterations}`;
  const counters = Object.entries(own.counters).map(([name, value]) => `${name}: ${figure(value)}`);
  return [["measured", [time, ...counters].join("\n")]];
}

/**
 * @param {string} title
 * @param {string} unit
 * @param {[name: string, value: number][]} values
 * @param {(value: number) => string} spell
 */
function barChart(title, unit, values, spell) {
  const sorted = [...values].sort(([, left], [, right]) => left - right);
  const lowest = sorted[0][1];
  const highest = sorted[sorted.length - 1][1];
  // One outlier would flatten every other bar.
  const isLogarithmic = lowest > 0 && highest > 50 * lowest;
  /** @param {number} value */
  const length = (value) => (isLogarithmic ? Math.log((2 * value) / lowest) : Math.max(value, 0));
  const rows = sorted.flatMap(([name, value]) => {
    const bar = element("div", { class: "bar" });
    bar.style.width = `${(100 * length(value)) / (length(highest) || 1)}%`;
    return [element("span", {}, name), bar, element("span", {}, spell(value))];
  });
  const bars = element("div", { class: "bars" }, ...rows);
  const legend = ` (${unit}${isLogarithmic ? ", log scale" : ""})`;
  const scale = element("span", { class: "quiet" }, legend);
  return element("figure", { class: "card" }, element("h3", {}, title, scale), bars);
}

/**
 * A chart for each workload that has subjects, and one for all other benchmarks.
 * @param {Benchmark[]} benchmarks
 * @param {string} counter Empty for the time.
 */
function charts(benchmarks, counter) {
  /** @type {Map<string, [string, number][]>} */
  const groups = new Map();
  for (const { name, workload, subject, nanoseconds, counters } of benchmarks) {
    const value = counter ? new Map(Object.entries(counters)).get(counter) : nanoseconds;
    if (value !== undefined) {
      const title = subject ? workload : "Benchmarks";
      groups.set(title, [...(groups.get(title) ?? []), [subject || name, value]]);
    }
  }
  return paged(element("div", { class: "cards" }), [...groups], ([title, values]) =>
    barChart(title, counter || "time for one iteration", values, counter ? figure : duration),
  );
}

function showBenchmarks() {
  const all = report.head.benchmarks ?? [];
  if (all.length === 0) {
    return;
  }
  /** @param {string[]} names */
  const options = (names) => [...new Set(names)].map((name) => new Option(name, name));
  const target = element("select", {}, ...options(all.map((benchmark) => benchmark.target)));
  const counters = options(all.flatMap((benchmark) => Object.keys(benchmark.counters)));
  const measure = element("select", {}, new Option("time for one iteration", ""), ...counters);
  const labels = [element("label", {}, "Target", target), element("label", {}, "Measure", measure)];
  const controls = element("div", { class: "controls" }, ...labels);
  const drawn = element("div", {});
  const draw = () => {
    const own = all.filter((benchmark) => benchmark.target === target.value);
    drawn.replaceChildren(charts(own, measure.value));
  };
  controls.addEventListener("input", draw);
  draw();
  const caveat = element("p", { class: "quiet" }, report.head.benchmarks_caveat);
  showSection("benchmarks", caveat, controls, drawn);
}
