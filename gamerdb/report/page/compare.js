// What `gamerdb compare` shows: groups of episodes side by side, with intervals.
const MEASURES = {
  success: "Success",
  errors: "Errors per episode",
  steps: "Steps per episode",
  tokens: "Tokens per episode",
};

function intervalBar({ value, low, high }, largest) {
  const at = (number) => 100 * Math.min(Math.max(number / largest, 0), 1);
  return el(
    "span.interval",
    { "aria-hidden": "true" },
    low !== null && el("span.range", { style: `left: ${at(low)}%; right: ${100 - at(high)}%` }),
    el("span.point", { style: `left: ${at(value)}%` }),
  );
}

function differenceText({ text, baseline, finding, measure, paired_tasks }) {
  const isClear = finding === "higher" || finding === "lower";
  const isGood = (finding === "higher") === (measure === "success");
  return facts(
    isClear ? el(isGood ? "b.success" : "b.failure", finding) : finding,
    `${text} against ${baseline}`,
    paired_tasks > 0 && `paired on ${count(paired_tasks, "task")}`,
  );
}

function measureSection({ groups, differences }, measure) {
  const measured = groups.filter((group) => group[measure]);
  const largest =
    measure === "success" ? 1 : Math.max(1e-9, ...measured.map((group) => group[measure].high ?? group[measure].value));
  return (
    measured.length > 0 &&
    section(
      `measure-${measure}`,
      MEASURES[measure],
      el(
        "ul.rows",
        measured.map((group) =>
          el(
            "li.measure",
            el("span", group.name, el("span.quiet", ` ${count(group.episodes, "episode")}`)),
            el("span.number", group[measure].text),
            intervalBar(group[measure], largest),
            differences.filter((each) => each.group === group.name && each.measure === measure).map(differenceText),
          ),
        ),
      ),
    )
  );
}

function changeRow({ group, baseline, tool, error, change, share, baseline_share }) {
  return row(
    [
      el("code", tool),
      `: ${error}`,
      quiet(`${percent(share)} of episodes in ${group}, ${percent(baseline_share)} in ${baseline}`),
    ],
    el(share > baseline_share ? "b.failure" : "b.success", change),
  );
}

function compareView(scope, by) {
  const comparisons = scope.comparisons ?? [];
  if (by === null && !comparisons.length) {
    return [
      heading("Compare"),
      quiet(
        "There is nothing to compare: the episodes are of one week, and no tag splits them into a few groups. ",
        el("code", "gamerdb ingest LOGS --tag prompt=v7"),
        " gives them one.",
      ),
    ];
  }
  const chosen = by === null ? comparisons[0] : required(comparisons, by, "comparison by");
  const choice = (each) =>
    el(
      "a.chip",
      { href: inScope(scope, { view: "compare", by: each.id }), "aria-current": each === chosen && "true" },
      `By ${each.by}`,
    );
  return [
    heading(`Compare by ${chosen.by}`),
    el("p.chips", comparisons.map(choice)),
    el(
      "section.card",
      { id: "summary" },
      chosen.summary.map((line) => el("p", line)),
    ),
    chosen.since && note(`The scope is large, so these are its episodes since ${chosen.since} UTC.`),
    chosen.failures.length > 0 &&
      section("changes", "Failures that grew or went away", el("ul.rows", chosen.failures.map(changeRow))),
    el(
      "div.halves",
      Object.keys(MEASURES).map((measure) => measureSection(chosen, measure)),
    ),
    section(
      "notes",
      "Notes",
      quiet("Intervals are at 95%."),
      chosen.notes.map((line) => quiet(line)),
    ),
  ];
}
