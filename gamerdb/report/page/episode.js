// One episode, traced on its task's graph. And two side by side, with the step at which they part.

/** The episode of the opposite outcome that keeps to the same calls for longest. */
function partnerOf(episode) {
  const shared = (other) => parting(episode, other)?.before[0] ?? Infinity;
  const others = episode.task.detail.episodes.filter(
    (other) => other.success === !episode.success && other !== episode,
  );
  return others.map((other) => [other, shared(other)]).sort((a, b) => b[1] - a[1])[0]?.[0];
}

function episodeFacts(episode) {
  return facts(
    outcomeWord(episode),
    `attempt ${episode.attempt} of ${figure(episode.task.episodes)}`,
    count(episode.length, "step"),
    episode.score !== null && `score ${figure(episode.score)}`,
    episode.time,
    ...episode.tags,
  );
}

function laterStepsNote(episode) {
  const missing = episode.length - episode.steps.length;
  return (
    missing > 0 &&
    note(`${episodeName(episode)} has ${count(missing, "later step")} that this page lacks. `, howToInclude())
  );
}

function stepItem(step, isChosen) {
  const { task } = step.episode;
  const { tries } = task.detail.actions[step.action];
  const allTries = link(actionAddress(task, step.action), `All ${count(tries, "time")} that it was taken`);
  return el(
    "li",
    isChosen ? { id: "chosen", tabindex: -1 } : {},
    isChosen && el("p.quiet.whereabouts", taskLink(task), " › ", stepTitle(step)),
    stepView(step, { isOpen: isChosen }),
    tries > 1 && !isMessage(step) && el("p.quiet.step-links", allTries),
  );
}

function episodeView(episode, asked) {
  const { task, steps } = episode;
  const chosen = asked === null ? undefined : steps[Number(asked) - 1];
  if (asked !== null && !chosen) throw new NotFound(`This report has no step ${shorten(asked, 20)} of that episode.`);
  const partner = partnerOf(episode);
  const addressOf = (place) => {
    const step = steps.find(({ action }) => action === place);
    return step ? stepAddress(step) : actionAddress(task, place);
  };
  return [
    crumbs(tasksCrumb(task.scope), taskLink(task)),
    heading(shorten(episode.name, 200)),
    episodeFacts(episode),
    partner && el("p", link(inEpisode(episode, { beside: partner.id }), `Put it beside a ${outcome(partner)}`)),
    el(
      "div.with-trace",
      section(
        "steps",
        "Steps",
        [episode.goal, episode.opening].map((text) => text > 0 && folded("p.goal", texts[text])),
        episode.inherited > 0 && note(`It goes on from ${count(episode.inherited, "step")} of another episode.`),
        el(
          "ol.steps",
          steps.map((step) => stepItem(step, step === chosen)),
        ),
        laterStepsNote(episode),
      ),
      taskGraph(task, actionsOf(steps), "this episode", { addressOf, chosen: chosen?.action }),
    ),
  ];
}

function pairRow([left, right], kind) {
  const side = (step, unlike) =>
    el(
      "div",
      step && [
        el("p.whose.quiet", outcomeWord(step.episode), " ", episodeName(step.episode)),
        stepView(step, { unlike, kind }),
      ],
    );
  return el("div.pair", side(left, right), side(right, left));
}

function partingBanner(episodes, { before, isByCall }) {
  const where = episodes.map((episode, side) =>
    before[side] < episode.steps.length
      ? `step ${before[side] + 1} of ${episodeName(episode)}`
      : `the end of ${episodeName(episode)}`,
  );
  return el(
    "p.banner",
    { id: "parting" },
    el("b", "They part here: "),
    `${where.join(", and ")}.`,
    !isByCall && " Their calls are the same, but not what was said or returned.",
  );
}

function pairView(left, right) {
  const { task } = left;
  const found = parting(left, right);
  const [i, j] = found?.before ?? [0, 0];
  const rows = (a, b) => sideBySide(task, a, b).map((steps) => pairRow(steps));
  const others = task.detail.episodes.filter((each) => each !== left);
  const choice = (each) =>
    el(
      "a.chip",
      { href: inEpisode(left, { beside: each.id }), "aria-current": each === right && "true" },
      el(`b.${outcome(each)}`, OUTCOME_SIGNS[outcome(each)]),
      ` ${episodeName(each)}`,
    );
  return [
    crumbs(tasksCrumb(task.scope), taskLink(task)),
    heading("Two attempts, side by side"),
    others.length > 1 && el("details", el("summary", "Choose the second"), el("p.chips", others.map(choice))),
    el(
      "div.pair.heads",
      [left, right].map((episode) =>
        el("div", el("h2", link(inEpisode(episode), episodeName(episode))), episodeFacts(episode)),
      ),
    ),
    i + j > 0 &&
      el(
        "details",
        { id: "before" },
        el("summary", "The steps before they part"),
        rows(left.steps.slice(0, i), right.steps.slice(0, j)),
      ),
    found ? partingBanner([left, right], found) : el("p.banner", "They take the same steps, with the same results."),
    pairRow([left.steps[i], right.steps[j]], found && "parting"),
    rows(left.steps.slice(i + 1), right.steps.slice(j + 1)),
    [left, right].map(laterStepsNote),
  ];
}
