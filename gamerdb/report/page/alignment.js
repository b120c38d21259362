// Setting two sequences side by side: the steps of two episodes, or the words of two calls.
const MOST_WORD_PAIRS = 1_000_000;
const LIKENESS = { message: 1, tool: 100, call: 10_000 };

/** The pairs of places [i, j], in order, whose items are most alike in all. Items of likeness 0 are never paired. */
function matches(left, right, likeness = (a, b) => (a === b ? 1 : 0)) {
  const best = Array.from({ length: left.length + 1 }, () => new Uint32Array(right.length + 1));
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      best[i][j] = Math.max(best[i + 1][j + 1] + likeness(left[i], right[j]), best[i + 1][j], best[i][j + 1]);
    }
  }
  const found = [];
  for (let i = 0, j = 0; i < left.length && j < right.length;) {
    const alike = likeness(left[i], right[j]);
    if (alike && best[i][j] === best[i + 1][j + 1] + alike) found.push([i++, j++]);
    else if (best[i + 1][j] >= best[i][j + 1]) i += 1;
    else j += 1;
  }
  return found;
}

const actionsOf = (steps) => steps.map((step) => step.action);

/** The same calls are matched first, then calls of one tool, and last messages, which are all the same action. */
function matchActions(task, left, right) {
  const { actions } = task.detail;
  return matches(left, right, (a, b) => {
    if (a === b) return actionText(task, a) === RESPOND ? LIKENESS.message : LIKENESS.call;
    return actions[a].tool === actions[b].tool ? LIKENESS.tool : 0;
  });
}

/** Rows of two steps, of which one may be missing. */
function sideBySide(task, left, right) {
  const rows = [];
  let [i, j] = [0, 0];
  for (const [nextI, nextJ] of [
    ...matchActions(task, actionsOf(left), actionsOf(right)),
    [left.length, right.length],
  ]) {
    while (i < nextI || j < nextJ) rows.push([i < nextI ? left[i++] : undefined, j < nextJ ? right[j++] : undefined]);
    if (nextI < left.length) rows.push([left[i++], right[j++]]);
  }
  return rows;
}

/** How many steps each of two episodes takes before they part: by a call if they do, or else by anything. */
function parting(left, right) {
  const firstUnlike = (a, b, isAlike) => {
    const at = [...(a.length > b.length ? a : b).keys()].find((n) => !a[n] || !b[n] || !isAlike(a[n], b[n]));
    return at === undefined
      ? undefined
      : [a[at] ? a[at].number - 1 : left.steps.length, b[at] ? b[at].number - 1 : right.steps.length];
  };
  const calls = (episode) => episode.steps.filter((step) => !isMessage(step));
  const byCall = firstUnlike(calls(left), calls(right), (a, b) => a.action === b.action);
  const isSame = (a, b) => a.action === b.action && a.result === b.result && a.message === b.message;
  const before = byCall ?? firstUnlike(left.steps, right.steps, isSame);
  return before && { before, isByCall: byCall !== undefined };
}

/** The lines of a script that an earlier version lacks. */
function newLines(text, earlier) {
  const known = new Set(earlier.split("\n").map(oneLine));
  return text.split("\n").filter((line) => line.trim() && !known.has(oneLine(line)));
}

/** A text with the words marked that another lacks. Where most are new, marks would say nothing. */
function withChangesMarked(text, other) {
  const [words, others] = [text, other].map((each) => each.match(/[\p{L}\p{N}_]+|\s+|[^]/gu) ?? []);
  if (words.length * others.length > MOST_WORD_PAIRS) return text;
  const shared = new Set(matches(words, others).map(([place]) => place));
  if (2 * shared.size < Math.min(words.length, others.length)) return text;
  const runs = [];
  words.forEach((word, place) => {
    if (runs.at(-1)?.isShared === shared.has(place)) runs.at(-1).text += word;
    else runs.push({ isShared: shared.has(place), text: word });
  });
  return runs.map((run) => (run.isShared ? run.text : el("mark", run.text)));
}
