// One task: its best route, what to avoid, its episodes and its graph. And one of its actions, with every try.
const MOST_STEPS_TRACED = 200;
const EPISODES_TRIED_AS_EXAMPLES = 5;

const tasksCrumb = (scope) => link(inScope(scope, { view: "tasks" }), "Tasks");
const recordOf = ({ tries, errors }) => `taken ${count(tries, "time")}${errors ? `, ${count(errors, "error")}` : ""}`;

/** The task's graph with a path through it. `addressOf` says where the node of an action leads. */
function taskGraph(task, wholePath, pathName, { addressOf = (place) => actionAddress(task, place), chosen } = {}) {
  const { actions, after, edges, all_actions, all_edges } = task.detail;
  const path = wholePath.slice(0, MOST_STEPS_TRACED);
  const pathKey = legendKey("path", path.length < wholePath.length ? `${pathName}, to step ${path.length}` : pathName);
  const drawn = [...new Set([...after.keys(), ...path])];
  const places = new Map([[START, START], ...drawn.map((action, place) => [action, place])]);
  const largest = (name) => Math.max(1e-9, ...drawn.map((place) => actions[place][name]));
  const [best, worst] = [largest("q_pos"), largest("risk")];
  const nodes = drawn.map((place) => {
    const { q_pos, risk, errors } = actions[place];
    return {
      label: actionLabel(task, place),
      href: addressOf(place),
      errors,
      good: Math.max(q_pos, 0) / best,
      bad: risk / worst,
      isChosen: place === chosen,
    };
  });
  const legend = [path.length > 0 && pathKey, legendKey("good", "Q+, gain ahead"), legendKey("bad", "risk")];
  return section(
    "graph",
    "Action graph",
    graphView({ name: "The action graph", nodes, edges, path: path.map((action) => places.get(action)), legend }),
    (drawn.length < all_actions || edges.length < all_edges) &&
      note(
        `Drawn: ${drawn.length} of ${count(all_actions, "action")} (the best route, the riskiest and the most tried) `,
        `and ${edges.length} of ${count(all_edges, "edge")}. `,
        el("code", "gamerdb show TASK --dot"),
        " gives them all.",
      ),
  );
}

/** By the place of a step of the route: the same step in a successful conversation that is much like the route. */
function routeExamples(task) {
  const { route, episodes } = task.detail;
  const found = episodes
    .filter(({ success, steps }) => success && steps.some(isMessage))
    .slice(0, EPISODES_TRIED_AS_EXAMPLES)
    .map(
      ({ steps }) => new Map(matchActions(task, actionsOf(steps), route).map(([own, place]) => [place, steps[own]])),
    );
  return found.sort((a, b) => b.size - a.size)[0] ?? new Map();
}

function routeSection(task) {
  const { route } = task.detail;
  if (!route.length) return section("route", "Best route", quiet("No attempt has gained anything, so there is none."));
  const examples = routeExamples(task);
  const stage = (action, place) => {
    const message = texts[examples.get(place)?.message ?? 0];
    return el(
      "li",
      actionLink(task, action),
      message && el("p.quiet.clamp.one", `“${shorten(oneLine(message), 300)}”`),
    );
  };
  return section("route", "Best route", el("ol.route", route.map(stage)));
}

/** Why an action is warned against and, on the route, where. */
function warningFacts(task, { reason, steps = [] }) {
  const { length } = task.detail.route;
  const within = steps.filter((number) => number <= length);
  const atEnd = steps.includes(length + 1) && (length ? "after the route's last step" : "at the start");
  return facts(texts[reason], within.length > 0 && `in place of step ${within.join(", ")}`, atEnd);
}

const warningItem = (task, warning) => el("li", actionLink(task, warning.action), warningFacts(task, warning));

function avoidSection(task) {
  const { avoid, actions } = task.detail;
  const others = [...actions.keys()]
    .filter((place) => actions[place].risk > 0 && !avoid.some(({ action }) => action === place))
    .sort((a, b) => actions[b].risk - actions[a].risk);
  return [
    section(
      "avoid",
      "Avoid",
      avoid.length
        ? el(
            "ul.avoid",
            avoid.map((item) => warningItem(task, item)),
          )
        : quiet("The memory warns of nothing along the route."),
    ),
    others.length > 0 &&
      el(
        "details",
        { id: "other-risks" },
        el("summary", `Other actions that did harm (${others.length})`),
        el(
          "ul.rows",
          others.map((place) =>
            row([actionLink(task, place), quiet(recordOf(actions[place]))], riskMeter(actions[place].risk)),
          ),
        ),
      ),
  ];
}

function episodeRow(episode) {
  const errors = episode.steps.filter((step) => step.isError).length;
  const partner = episode.success === false && partnerOf(episode);
  return row(
    [
      outcomeWord(episode),
      " ",
      link(inEpisode(episode), episodeName(episode)),
      el("span.quiet", ` ${count(episode.length, "step")}${errors ? `, ${count(errors, "error")}` : ""}`),
    ],
    partner && link(inEpisode(episode, { beside: partner.id }), "Beside a success"),
  );
}

/** A shortcut for the pointer. The keyboard has the list of episodes. */
function episodeDot(episode) {
  const title = `Attempt ${episode.attempt}: ${outcome(episode)}`;
  return el(
    `a.dot.${outcome(episode)}`,
    { href: inEpisode(episode), title, tabindex: -1 },
    OUTCOME_SIGNS[outcome(episode)],
  );
}

function episodesSection(task) {
  const { episodes } = task.detail;
  return section(
    "episodes",
    "Episodes",
    el("ul.rows", episodes.map(episodeRow)),
    episodes.length < task.episodes &&
      note(`This page holds ${episodes.length} of the task's ${count(task.episodes, "episode")}. `, howToInclude()),
  );
}

function taskView(task) {
  const goal = texts[task.detail?.episodes.find((episode) => episode.goal)?.goal] ?? task.goal;
  const head = [
    crumbs(tasksCrumb(task.scope)),
    heading(shorten(task.name, 200)),
    el("p.quiet.dots", el("span", outcomes(task)), task.detail?.episodes.map(episodeDot)),
    goal && goal !== shorten(task.name, 200) && folded("p.goal", goal),
  ];
  if (!task.detail) {
    return [
      head,
      task.steps
        ? note("This task's steps were left out, to keep the page small. ", howToInclude())
        : quiet("Its episodes have no steps."),
      task.errors.length > 0 &&
        section(
          "errors",
          "Its errors",
          task.errors.map((line) => el("pre.result.error", line)),
        ),
    ];
  }
  return [
    head,
    el(
      "div.with-graph",
      el("div", routeSection(task), avoidSection(task), episodesSection(task)),
      taskGraph(task, task.detail.route, "best route"),
    ),
  ];
}

function adviceAfter(task, { suggest, avoid }) {
  return section(
    "advice",
    "After this action",
    suggest.length > 0 && [
      el("h3.success", "Suggest"),
      el(
        "ul",
        suggest.map((place) => el("li", actionLink(task, place))),
      ),
    ],
    avoid.length > 0 && [
      el("h3.error", "Avoid"),
      el(
        "ul.avoid",
        avoid.map((item) => warningItem(task, item)),
      ),
    ],
    suggest.length + avoid.length === 0 && quiet("The memory has nothing to say here."),
  );
}

function tryItem(step) {
  return el(
    "li.try",
    el("p", stepTitle(step)),
    texts[step.message] && folded("p.speech", texts[step.message]),
    resultBlock(step),
  );
}

function actionView(task, id) {
  const { actions, episodes, after, avoid, route } = task.detail;
  const action = required(actions, id, "action");
  const place = actions.indexOf(action);
  const tries = episodes
    .flatMap(({ steps }) => steps.filter((step) => step.action === place))
    .sort((a, b) => b.isError - a.isError);
  const stages = [...route.keys()].filter((at) => route[at] === place).map((at) => at + 1);
  const warning = avoid.find((item) => item.action === place);
  const tool = byId(task.scope.tools, action.tool);
  return [
    crumbs(tasksCrumb(task.scope), taskLink(task)),
    heading("An action", tool && [" of ", toolLink(task.scope, tool)]),
    el("div", { id: "action" }, callBlock(texts[action.text], { isOpen: true })),
    facts(
      el("b.success", `Q+ = ${action.q_pos.toFixed(2)}`),
      el("b.failure", `Q− = ${action.q_neg.toFixed(2)}`),
      `risk ${action.risk.toFixed(2)}`,
      recordOf(action),
      stages.length > 0 && `step ${stages.join(", ")} of the best route`,
    ),
    warning && [el("h3.error", "Avoid it"), warningFacts(task, warning)],
    el(
      "div.with-aside",
      section(
        "tries",
        action.errors ? "Every try, errors first" : "Every try",
        longList(tries, tryItem, 30),
        tries.length < action.tries &&
          note(`This page holds ${figure(tries.length)} of ${figure(action.tries)}. `, howToInclude()),
      ),
      after[place] && adviceAfter(task, after[place]),
    ),
  ];
}
