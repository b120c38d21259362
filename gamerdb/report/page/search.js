// Finding tasks, lessons and failures by any of their words, in every scope.
const SNIPPET = { before: 50, after: 140 };
const OTHER_RESULTS = 5;
let searchIndex;

/** For each task: its texts in lower case, each with the step that holds it if one does. Errors come first. */
function indexOfTasks() {
  const lowered = texts.map((text) => text.toLowerCase());
  const own = (text) => ({ text, lower: text.toLowerCase() });
  return report.scopes
    .flatMap((scope) => scope.tasks)
    .map((task) => {
      const episodes = task.detail?.episodes ?? [];
      const steps = episodes.flatMap((episode) => episode.steps).sort((a, b) => b.isError - a.isError);
      const places = new Map(episodes.flatMap(({ goal, opening }) => [[goal], [opening]]));
      for (const step of steps) {
        for (const text of [step.result, task.detail.actions[step.action].text, step.message]) {
          if (!places.has(text)) places.set(text, step);
        }
      }
      const shared = [...places].map(([text, step]) => ({ text: texts[text], lower: lowered[text], step }));
      return {
        task,
        entries: [
          own(task.name),
          own(task.goal),
          ...shared,
          ...task.errors.map(own),
          ...episodes.map(({ name }) => own(name)),
        ],
      };
    });
}

/** The lower the rank, the better: the task's name, then the whole phrase in one text, then its words anywhere. */
function taskMatch({ task, entries }, phrase, words) {
  const whole = entries.find(({ lower }) => lower.includes(phrase));
  if (whole === entries[0]) return { task, rank: whole.lower === phrase ? 0 : 1 };
  if (whole) return { task, rank: 2, entry: whole, term: phrase };
  const holders =
    words.length > 1 ? words.map((word) => entries.find(({ lower }) => lower.includes(word))) : [undefined];
  return holders.every(isShown) && { task, rank: 3, entry: holders[0], term: words[0] };
}

function snippet({ text, lower }, term) {
  const start = lower.indexOf(term);
  const [from, end] = [Math.max(start - SNIPPET.before, 0), start + term.length];
  return [
    from > 0 && "…",
    text.slice(from, start),
    el("mark", text.slice(start, end)),
    shorten(text.slice(end, end + SNIPPET.after + 1), SNIPPET.after),
  ];
}

const scopeName = (scope) => report.scopes.length > 1 && el("span.quiet", scope.name);

function matchRow({ task, entry, term }) {
  const found = entry ? snippet(entry, term) : shorten(task.goal, 200);
  const where = entry?.step && [
    link(stepAddress(entry.step), `${episodeName(entry.step.episode)}, step ${entry.step.number}`),
    ": ",
  ];
  return row([taskLink(task), " ", scopeName(task.scope), el("p.quiet.clamp", where, found)], splitBar(task));
}

/** Tools, their kinds of failure, and lessons that no kind leads to. */
function failureRows(scope, hasWords) {
  const tools = scope.tools
    .filter((tool) => hasWords(tool.name))
    .map((tool) => row([toolLink(scope, tool), quiet(errorsOf(tool))], scopeName(scope)));
  const kinds = scope.tools.flatMap((tool) =>
    tool.kinds.filter((kind) => hasWords(kind.error)).map((kind) => ({ tool, kind })),
  );
  const lessons = scope.lessons.filter(
    (lesson) => hasWords(lesson.text) && !kinds.some(({ kind }) => kind.id === lesson.id),
  );
  return [
    ...tools,
    ...kinds.map(({ tool, kind }) =>
      row([kindLink(scope, tool, kind), facts(tool.name, count(kind.errors, "error"))], scopeName(scope)),
    ),
    ...lessons.map((lesson) => row(link(lessonAddress(scope, lesson), lessonText(lesson)), scopeName(scope))),
  ];
}

function searchView(query) {
  const phrase = oneLine(query).toLowerCase();
  if (!phrase) return [heading("Search"), quiet("Type part of an error, a goal, a call, a result or a name.")];
  const words = phrase.split(" ");
  searchIndex ??= indexOfTasks();
  const found = searchIndex.map((each) => taskMatch(each, phrase, words)).filter(isShown);
  const hasPhrase = found.some(({ rank }) => rank < 3);
  const tasks = found
    .filter(({ rank }) => rank < 3 || !hasPhrase)
    .sort((a, b) => a.rank - b.rank || byName(a.task.name, b.task.name));
  const failures = report.scopes.flatMap((scope) =>
    failureRows(scope, (text) => words.every((word) => text.toLowerCase().includes(word))),
  );
  return [
    heading(`Search for “${shorten(query.trim(), 100)}”`),
    el(
      "div.with-aside",
      section(
        "found",
        el("span", { role: "status" }, count(tasks.length, "task")),
        longList(tasks, matchRow, 50),
        report.scopes.some(isPartial) &&
          note("Tasks whose steps are not in this page are found only by name, goal and latest errors."),
      ),
      failures.length > 0 &&
        section(
          "found-failures",
          "Tools, failures and lessons",
          longList(failures, (each) => each, OTHER_RESULTS),
        ),
    ),
  ];
}
