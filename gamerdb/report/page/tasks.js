// The list of a scope's tasks, how success goes with attempts, and the list of scopes.
const byName = new Intl.Collator("en", { numeric: true }).compare;
const TASK_ORDERS = new Map([
  ["risk", ["Riskiest first", (a, b) => (b.detail?.risk ?? -1) - (a.detail?.risk ?? -1) || b.failures - a.failures]],
  ["failures", ["Most failures", (a, b) => b.failures - a.failures]],
  ["name", ["By name", (a, b) => byName(a.name, b.name)]],
]);

function splitBar(totals) {
  const parts = { success: totals.successes, failure: totals.failures, unknown: totals.unknown };
  const judged = totals.successes + totals.failures;
  return el(
    "span.number",
    { title: outcomes(totals) },
    el(
      "span.meter.split",
      Object.entries(parts).map(([kind, number]) => el(`span.${kind}`, { style: `flex: ${number}` })),
    ),
    judged ? `${figure(totals.successes)} of ${figure(judged)} won` : "no outcome",
  );
}

function taskRow(task) {
  const goal = task.goal !== task.name && el("p.quiet.clamp", shorten(task.goal, 400));
  return row([taskLink(task), goal], splitBar(task), task.detail?.risk > 0 && riskMeter(task.detail.risk));
}

function attemptsChart({ attempts, totals }) {
  const box = { left: 40, top: 8, width: 290, height: 130 };
  const slot = box.width / attempts.length;
  const x = (attempt) => box.left + slot * (attempt - 0.5);
  const y = (share) => box.top + box.height * (1 - share);
  const grid = [0, 0.5, 1].map((share) => [
    el("line", { x1: box.left, x2: box.left + box.width, y1: y(share), y2: y(share) }),
    el("text", { x: box.left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ]);
  const width = Math.min(slot * 0.7, 40);
  const bars = attempts
    .filter(({ judged }) => judged)
    .map(({ attempt, successes, judged }) =>
      el(
        "rect",
        { x: x(attempt) - width / 2, y: y(successes / judged), width, height: (box.height * successes) / judged },
        el("title", `Attempt ${attempt}: ${figure(successes)} of ${figure(judged)} succeeded`),
      ),
    );
  const ticks = attempts
    .filter((_, place) => place % Math.ceil(attempts.length / 10) === 0)
    .map(({ attempt }) => el("text", { x: x(attempt), y: y(0) + 16, "text-anchor": "middle" }, attempt));
  let solved = 0;
  const points = attempts.map((each) => [x(each.attempt), y((solved += each.first_successes) / totals.tasks)]);
  return [
    el(
      "svg.chart",
      { viewBox: "0 0 335 160", role: "img", "aria-label": "Success over attempts" },
      grid,
      bars,
      ticks,
      el("polyline", { points: points.join(" ") }),
      points.map(([cx, cy]) => el("circle", { cx, cy, r: Math.min(3, slot / 4) })),
    ),
    quiet(legendKey("good", "Success of each task's nth attempt, where it made one.")),
    quiet(
      legendKey(
        "path",
        `Tasks solved by then: ${figure(solved)} of ${figure(totals.tasks)} within ${count(attempts.length, "attempt")}.`,
      ),
    ),
  ];
}

function leftOutNote({ tasks, totals }) {
  const parts = [
    [totals.tasks - tasks.length, "not listed"],
    [tasks.filter((task) => task.steps && !task.detail).length, "listed without steps"],
  ];
  const missing = parts.filter(([number]) => number).map(([number, how]) => `${count(number, "task")} ${how}`);
  return missing.length > 0 && note(`To keep this page small: ${missing.join("; ")}. `, howToInclude());
}

function tasksView(scope, asked) {
  const order = TASK_ORDERS.has(asked) ? asked : "risk";
  const choices = [...TASK_ORDERS].map(([id, [title]]) =>
    el("a.chip", { href: inScope(scope, { view: "tasks", order: id }), "aria-current": id === order && "true" }, title),
  );
  return [
    heading(count(scope.totals.tasks, "task")),
    quiet(outcomes(scope.totals)),
    leftOutNote(scope),
    el(
      "div.with-aside",
      section("tasks", el("span.chips", choices), longList([...scope.tasks].sort(TASK_ORDERS.get(order)[1]), taskRow)),
      scope.attempts.some(({ judged }) => judged) && section("attempts", "Success over attempts", attemptsChart(scope)),
    ),
  ];
}

function scopesView() {
  const draw = (scope) =>
    row(
      [
        link(inScope(scope), scope.name),
        facts(count(scope.lessons.length, "lesson"), count(scope.totals.tasks, "task")),
      ],
      splitBar(scope.totals),
    );
  const missing = report.all_scopes - report.scopes.length;
  return [
    heading(count(report.all_scopes, "scope")),
    quiet(report.all_scopes ? "Each project or agent learns on its own." : "This memory has no episodes yet."),
    el("ul.rows", { id: "scopes" }, report.scopes.map(draw)),
    missing > 0 &&
      note(
        `Left out: ${count(missing, "smaller scope")}. `,
        el("code", "gamerdb report OUT.html --scope NAME"),
        " reports on any.",
      ),
  ];
}
