// Short names for long calls, no two of them alike: the start of each, and the pieces that its lookalikes lack.
const LABEL = { whole: 90, mostPieces: 4, mostLookalikes: 100 };
const CALL_START = /^[\w.:-]{1,80}\(/;
const SHORT_RUN = /\S[^]{0,46}(?=\s|$)|\S{1,47}/gu;

/** A call's pieces are its arguments and their fields, and a script's are its lines. Long ones are several. */
function inPieces(text) {
  const call = text.match(CALL_START)?.[0];
  const head = call ?? text.trim().split("\n")[0].match(SHORT_RUN)?.[0] ?? "";
  const parts = text
    .trim()
    .slice(head.length)
    .split(call ? /[,[\]{}\n]|\\n|\)$/ : "\n");
  const pieces = parts.flatMap((part) => oneLine(part).match(SHORT_RUN) ?? []).filter((piece) => !piece.endsWith("="));
  return { text: oneLine(text), head, isCall: call !== undefined, pieces, has: new Set(pieces) };
}

/** The places of a few pieces, each the one that rules out the most lookalikes that are left. */
function tellingPieces({ pieces }, lookalikes) {
  const chosen = [];
  const lacks = (other, at) => !other.has.has(pieces[at]);
  const hasElsewhere = (other, at) => other.pieces[at] !== pieces[at];
  let left = lookalikes;
  for (const differs of [lacks, hasElsewhere]) {
    while (left.length && chosen.length < LABEL.mostPieces) {
      const gains = pieces.map((_, at) => left.filter((other) => differs(other, at)).length);
      const best = gains.reduce((most, gain, at) => (gain > gains[most] ? at : most), 0);
      if (!gains[best]) break;
      chosen.push(best);
      left = left.filter((other) => !differs(other, best));
    }
  }
  return [...new Set(chosen)].sort((a, b) => a - b);
}

function labelAmong(own, lookalikes) {
  const chosen = own.text.length > LABEL.whole ? tellingPieces(own, lookalikes) : [];
  if (!chosen.length) return shorten(own.text, LABEL.whole);
  const middle = chosen.map((at) => own.pieces[at]).join(" … ");
  return own.isCall ? `${own.head}… ${middle} …)` : `${own.head} … ${middle} …`;
}

function distinctLabels(names) {
  const all = names.map(inPieces);
  const seen = new Map();
  return all.map((own) => {
    const label = labelAmong(
      own,
      all.filter((other) => other !== own && other.head === own.head).slice(0, LABEL.mostLookalikes),
    );
    seen.set(label, (seen.get(label) ?? 0) + 1);
    return seen.get(label) > 1 ? `${label} (${seen.get(label)})` : label;
  });
}

function actionLabel(task, place) {
  task.labels ??= distinctLabels(task.detail.actions.map(({ text }) => texts[text]));
  return task.labels[place];
}

const actionLink = (task, place) =>
  el(
    "a",
    { href: actionAddress(task, place), title: shorten(actionText(task, place), 600) },
    callCode(actionLabel(task, place)),
  );
