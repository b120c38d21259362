// From the tools to one's kinds of failure, and from a kind to its fix and its steps.
const toolLink = (scope, tool) => link(inScope(scope, { tool: tool.id }), el("code", shorten(tool.name, 120)));
const toolsCrumb = (scope) => link(inScope(scope, { view: "tools" }), "Tools");
const errorsOf = (tool) => `${figure(tool.errors)} of ${count(tool.calls, "call")} failed`;
const riskMeter = (risk) => meter(risk, `risk ${risk.toFixed(2)}`);
const kindText = (kind) => kind.error || "An error with no text";
const kindLink = (scope, tool, kind) => link(inScope(scope, { tool: tool.id, kind: kind.id }), kindText(kind));

function toolRow(scope, tool) {
  const kinds = tool.kinds.length > 1 && `${figure(tool.kinds.length)} kinds`;
  return row(
    [toolLink(scope, tool), facts((tool.errors > 0 || !tool.reason) && errorsOf(tool), kinds, tool.reason)],
    riskMeter(tool.risk),
  );
}

function riskyRow(scope, { task: taskId, action, text, risk, reason }) {
  const task = byId(scope.tasks, taskId);
  const place = task?.detail?.actions.findIndex(({ id }) => id === action) ?? -1;
  const name = place < 0 ? el("code", shorten(text, 200)) : actionLink(task, place);
  return row([name, facts(task && taskLink(task), reason)], riskMeter(risk));
}

function riskySection(scope) {
  return section(
    "risky-actions",
    "Riskiest actions",
    scope.risky.length
      ? el(
          "ul.rows",
          scope.risky.map((each) => riskyRow(scope, each)),
        )
      : quiet("No action has shown evidence of risk."),
  );
}

function toolsView(scope) {
  return [
    heading("Tools"),
    quiet("Risk, from 0 to 1, is the share of calls that did harm, held back while the evidence is thin."),
    isPartial(scope) &&
      note(
        "Not all tasks are in this page. In the others only errors count towards a tool's risk, and their actions are not listed. ",
        el("code", "gamerdb risky"),
        " goes by all.",
      ),
    el(
      "div.halves",
      section(
        "risky-tools",
        "Riskiest tools",
        longList(scope.tools, (tool) => toolRow(scope, tool), 25),
      ),
      riskySection(scope),
    ),
  ];
}

function kindRow(scope, tool, kind) {
  const lesson = byId(scope.lessons, kind.id);
  return row(
    [kindLink(scope, tool, kind), lesson && quiet(lessonText(lesson))],
    meter(kind.errors / tool.kinds[0].errors, `${count(kind.errors, "error")} in ${count(kind.episodes, "episode")}`),
  );
}

function toolView(scope, id) {
  const tool = required(scope.tools, id, "tool");
  const counted = tool.kinds.reduce((sum, kind) => sum + kind.errors, 0);
  const others = scope.lessons.filter((lesson) => lesson.tool === id && !byId(tool.kinds, lesson.id));
  return [
    crumbs(toolsCrumb(scope)),
    heading(el("code", tool.name)),
    facts(errorsOf(tool), `risk ${tool.risk.toFixed(2)}`, tool.reason),
    section(
      "kinds",
      "Kinds of failure",
      tool.errors ? longList(tool.kinds, (kind) => kindRow(scope, tool, kind), 25) : quiet("It has never errored."),
      counted < tool.errors &&
        note(
          `These are the commonest kinds among its latest errors, and cover ${figure(counted)} of all ${figure(tool.errors)}.`,
        ),
    ),
    others.length > 0 &&
      section(
        "lessons",
        "Other lessons",
        el(
          "ul.rows",
          others.map((lesson) => lessonCard(scope, lesson)),
        ),
      ),
    callsSection(scope, tool),
  ];
}

/** A tool can do harm without an error, so its riskiest calls are evidence too. */
function callsSection(scope, tool) {
  const calls = scope.tasks
    .flatMap((task) => (task.detail?.actions ?? []).map((action, place) => ({ task, place, ...action })))
    .filter((call) => call.tool === tool.id && call.risk > 0)
    .sort((a, b) => b.risk - a.risk);
  const draw = (call) =>
    row([actionLink(call.task, call.place), facts(taskLink(call.task), recordOf(call))], riskMeter(call.risk));
  return calls.length > 0 && section("calls", "Its riskiest calls", longList(calls, draw, 10));
}

function kindView(scope, toolId, id) {
  const tool = required(scope.tools, toolId, "tool");
  const kind = required(tool.kinds, id, "kind of failure");
  const lesson = byId(scope.lessons, id);
  return [
    crumbs(toolsCrumb(scope), toolLink(scope, tool)),
    heading(kindText(kind)),
    quiet(`${count(kind.errors, "error")} in ${count(kind.episodes, "episode")}`),
    lesson
      ? fixSection(lesson)
      : el("p.card", { id: "fix" }, "The memory has no lesson on this. The steps below show what agents did about it."),
    sightingsSection(scope, kind.sightings, lesson?.fix),
  ];
}
