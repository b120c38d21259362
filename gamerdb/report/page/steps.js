// A step as evidence: the call, what came of it, and for an error the call that next worked.
const FIX_WITHIN = 8;
const CALLS_AFTER = 4;
const OUTCOME_SIGNS = { success: "✓", failure: "×", unknown: "?" };
const ESCAPES = { n: "\n", t: "    ", '"': '"', "\\": "\\" };

/** A script inside a call or a JSON result, with its lines as lines. */
function readable(text) {
  if (text.includes("\n") || !/^(?:[\w.:-]+\(|[{[])/.test(text)) return text;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, (string) =>
    string.includes("\\n") ? string.replace(/\\([nt"\\])/g, (_, sign) => ESCAPES[sign]) : string,
  );
}

function callBlock(text, { unlike, isOpen } = {}) {
  const call = readable(text);
  return folded("pre.call", call, { isOpen, content: unlike ? withChangesMarked(call, readable(unlike)) : call });
}

function resultBlock(step, isOpen) {
  const result = texts[step.result].replace(/^\n+/, "").trimEnd();
  if (isMessage(step) && !step.isError) return result && folded("p.speech.reply", result, { isOpen });
  const text = result || (step.isError ? "An error, with no text." : "");
  const kind = step.isError ? (text.includes("Traceback (most recent call last)") ? "error.traceback" : "error") : "";
  return text && folded(`pre.result.${kind}`, readable(text), { isOpen });
}

/** `unlike` is a step whose call this one's is set against, if it is of the same program. */
function stepView(step, { unlike, isOpen, kind = "" } = {}) {
  const message = texts[step.message];
  const isRival = unlike && unlike.action !== step.action && programOf(unlike) === programOf(step);
  return el(
    `div.step.${kind}`,
    el("a.step-number", { href: stepAddress(step), "aria-label": `Step ${step.number}` }, step.number),
    el(
      "div.step-body",
      message && folded("p.speech", message, { isOpen }),
      !(message && isMessage(step)) && callBlock(callOf(step), { unlike: isRival && callOf(unlike), isOpen }),
      resultBlock(step, isOpen),
    ),
  );
}

const outcomeWord = (episode) => el(`b.${outcome(episode)}`, `${OUTCOME_SIGNS[outcome(episode)]} ${outcome(episode)}`);
const episodeName = (episode) => shorten(episode.name, 80);

function stepTitle(step) {
  const { episode } = step;
  const ending =
    episode.success !== null &&
    el("span.quiet", episode.success ? " · the episode succeeded" : " · the episode failed");
  return [link(stepAddress(step), `${episodeName(episode)}, step ${step.number} of ${figure(episode.length)}`), ending];
}

/** What followed an error: the calls up to the first that worked of the same program or, failing that, of the `fix`. */
function wayOut(step, fix) {
  const calls = step.episode.steps
    .slice(step.number)
    .filter((each) => !isMessage(each))
    .slice(0, FIX_WITHIN);
  const working = calls.filter((each) => !each.isError);
  const worked =
    working.find((each) => programOf(each) === programOf(step)) ??
    working.find((each) => fix && (programOf(each) === fix || callOf(each).includes(fix)));
  return { step, worked, before: calls.slice(0, worked ? calls.indexOf(worked) : CALLS_AFTER) };
}

/** Where a step writes a script again: what is new in it. */
function rewrittenLines(step) {
  const [first, ...rest] = readable(callOf(step)).split("\n");
  const earlier =
    rest.length > 0 &&
    step.episode.steps
      .slice(0, step.number - 1)
      .map((each) => readable(callOf(each)))
      .findLast((call) => call.startsWith(`${first}\n`));
  const lines = earlier ? newLines(rest.join("\n"), earlier) : [];
  return lines.length > 0 && folded("pre.call.added", lines.map((line) => `+ ${line}`).join("\n"));
}

function mishapView({ step, worked, before }) {
  const { task } = step.episode;
  const meanwhile = before.map((each) =>
    el(
      "li",
      { value: each.number },
      link(stepAddress(each), callCode(actionLabel(task, each.action))),
      each.isError && el("span.error", " errored"),
      rewrittenLines(each),
    ),
  );
  return el(
    "article.mishap",
    el("h3", stepTitle(step), task.name !== step.episode.name && el("span.quiet", " · ", taskLink(task))),
    el(
      "div.halves",
      el("div.failed", el("h4.error", "Failed"), stepView(step, { unlike: worked })),
      el(
        "div.worked",
        before.length > 0 && [el("h4", "Then"), el("ol", meanwhile)],
        worked && [el("h4.success", "No error"), stepView(worked, { unlike: step })],
        !worked && quiet(before.length ? "The tool did not work soon after." : "No call followed it."),
      ),
    ),
  );
}

/** Those that were put right come first. */
function sightingsSection(scope, sightings, fix) {
  const steps = sightings.map((sighting) => sighted(scope, sighting));
  const missing = sightings
    .filter((_, place) => !steps[place])
    .map(({ episode, step }) => `${shorten(episode, 80)}, step ${step}`);
  return (
    sightings.length > 0 &&
    section(
      "sightings",
      "Where it happened, and what the agent did next",
      steps
        .filter(isShown)
        .map((step) => wayOut(step, fix))
        .sort((a, b) => !a.worked - !b.worked)
        .map(mishapView),
      missing.length > 0 && note(`Not in this page: ${missing.join("; ")}. `, howToInclude()),
    )
  );
}
