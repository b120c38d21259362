// The first view: what goes wrong in a scope and what puts it right. And one lesson, with its evidence.
const TOOLS_BESIDE_LESSONS = 8;

/** A lesson has code between backticks. */
const lessonText = (lesson) =>
  lesson.text.split(/`([^`]*)`/).map((part, place) => (place % 2 ? el("code", part) : part));
const lessonAddress = (scope, lesson) => inScope(scope, { lesson: lesson.id });

function lessonFacts(lesson) {
  if (lesson.is_added) return [`Added by a person on ${lesson.last_seen}`];
  return [count(lesson.episodes, "episode"), `${count(lesson.wasted, "step")} wasted`, `last seen ${lesson.last_seen}`];
}

function lessonCard(scope, lesson) {
  const evidence = !lesson.is_added && link(lessonAddress(scope, lesson), "See what happened");
  return el("li.lesson", el("p", lessonText(lesson)), facts(evidence, ...lessonFacts(lesson)));
}

function lessonsView(scope) {
  const { totals } = scope;
  const cards = (lessons) => longList(lessons, (lesson) => lessonCard(scope, lesson), 30);
  const [major, minor] = [false, true].map((isMinor) => scope.lessons.filter((lesson) => lesson.is_minor === isMinor));
  const failing = scope.tools.filter((tool) => tool.errors || tool.risk).sort((a, b) => b.errors - a.errors);
  return [
    heading("What goes wrong, and what puts it right"),
    facts(count(totals.tasks, "task"), count(totals.steps, "step"), outcomes(totals)),
    el(
      "div.with-aside",
      el(
        "div",
        section(
          "lessons",
          count(major.length, "lesson"),
          major.length
            ? cards(major)
            : quiet("A lesson needs the same kind of error in two sessions, or for two customers."),
        ),
        minor.length > 0 &&
          el(
            "details",
            { id: "minor" },
            el(
              "summary",
              `Slips and vague failures (${figure(minor.length)}), which an agent is told only after the error`,
            ),
            cards(minor),
          ),
      ),
      section(
        "failing-tools",
        "Tools that fail",
        failing.length
          ? el(
              "ul.rows",
              failing.slice(0, TOOLS_BESIDE_LESSONS).map((tool) => toolRow(scope, tool)),
            )
          : quiet("None has."),
        el("p", link(inScope(scope, { view: "tools" }), "All tools, and the riskiest actions")),
      ),
    ),
  ];
}

function fixSection(lesson) {
  return el(
    "section.card",
    { id: "fix" },
    el("p.lead", lessonText(lesson)),
    facts(
      ...lessonFacts(lesson),
      el(
        "span",
        el("code", `gamerdb lessons mute ${lesson.id}`),
        report.all_scopes > 1 ? " silences it in every scope, or in one with --scope" : " silences it",
      ),
    ),
  );
}

function lessonView(scope, id) {
  const lesson = required(scope.lessons, id, "lesson");
  const tools = scope.tools.filter((tool) => byId(tool.kinds, id) || tool.id === lesson.tool);
  return [
    crumbs(link(inScope(scope), "Lessons")),
    heading(lesson.error || "A lesson"),
    fixSection(lesson),
    tools.length > 0 &&
      el(
        "p",
        "Tools that met it: ",
        between(
          ", ",
          tools.map((tool) => toolLink(scope, tool)),
        ),
      ),
    sightingsSection(scope, lesson.sightings, lesson.fix),
  ];
}
