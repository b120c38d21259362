// A scope's usual ways through its patterns: calls with <slots> for an episode's own values.
const SLOT = /(<[^<>]*>)/;

const patternText = ({ text }) => text.split(SLOT).map((part, place) => (place % 2 ? el("span.slot", part) : part));

/** A pattern's tool and the names of its arguments, unless that would make it read as another. */
function patternLabels(patterns) {
  const brief = patterns.map(({ text }) => text.replace(/="?[^"=,]*<[^<>]*>"?/g, ""));
  return distinctLabels(
    brief.map((label, place) => (brief.indexOf(label) === brief.lastIndexOf(label) ? label : patterns[place].text)),
  );
}

function proceduresView(scope, chosen) {
  const title = heading("Usual procedures");
  if (!scope.procedures?.ways.length)
    return [title, quiet("No procedure yet. One needs the same calls in two good episodes.")];
  const { patterns, edges, ways } = scope.procedures;
  const labels = patternLabels(patterns);
  const way = chosen === null ? ways[0] : required(ways, chosen, "procedure");
  const toolAddress = ({ tool }) => byId(scope.tools, tool) && inScope(scope, { tool });
  const choice = (each, place) =>
    el(
      "a.chip",
      { href: inScope(scope, { view: "procedures", way: each.id }), "aria-current": each === way && "true" },
      `Procedure ${place + 1}`,
    );
  return [
    title,
    quiet("What good episodes do here, over all tasks. A slot says where an episode finds its own value."),
    el(
      "div",
      section(
        "way",
        el("span.chips", ways.map(choice)),
        quiet(`Each step followed the one before at least ${count(way.uses, "time")}.`),
        el(
          "ol.route",
          way.route.map((place) => el("li", el("code", patternText(patterns[place])))),
        ),
      ),
      graphView({
        name: "The graph of patterns",
        edges,
        path: way.route,
        nodes: patterns.map((each, place) => ({ ...each, label: labels[place], href: toolAddress(each) })),
        legend: [legendKey("path", "this procedure"), legendKey("edge", "other usual ways on")],
      }),
    ),
  ];
}
