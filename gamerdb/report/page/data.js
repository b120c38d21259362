// The report's data, and addresses. An address names things, so that it means the same in a later report.
const report = JSON.parse(document.getElementById("data").textContent);
const { texts } = report;
const START = -1;
const RESPOND = "respond";

for (const scope of report.scopes) {
  for (const task of scope.tasks) {
    task.scope = scope;
    for (const episode of task.detail?.episodes ?? []) {
      episode.task = task;
      episode.steps = episode.steps.map(([action, result, error, message], place) => ({
        episode,
        number: place + 1,
        action,
        result,
        isError: error === 1,
        message,
      }));
    }
  }
}

class NotFound extends Error {}

const byId = (items, id) => items.find((item) => item.id === id);

function required(items, id, noun) {
  const item = byId(items, id);
  if (!item) throw new NotFound(`This report has no ${noun} “${shorten(id, 200)}”.`);
  return item;
}

const inScope = (scope, parts) => `#${new URLSearchParams({ scope: scope.id, ...parts })}`;
const inTask = (task, parts) => inScope(task.scope, { task: task.id, ...parts });
const inEpisode = (episode, parts) => inTask(episode.task, { episode: episode.id, ...parts });
const stepAddress = (step) => inEpisode(step.episode, { step: step.number });
const actionAddress = (task, place) => inTask(task, { action: task.detail.actions[place].id });

const actionText = (task, place) => texts[task.detail.actions[place].text];
const callOf = (step) => actionText(step.episode.task, step.action);
const programOf = (step) => step.episode.task.detail.actions[step.action].program;
const isMessage = (step) => callOf(step) === RESPOND;

/** The step that a lesson or a kind of error points at, if it is in the page. Two episodes may share a name. */
function sighted(scope, sighting) {
  const episodes = byId(scope.tasks, sighting.task)?.detail?.episodes ?? [];
  return episodes
    .filter(({ name }) => name === sighting.episode)
    .map(({ steps }) => steps[sighting.step - 1])
    .find((step) => step?.isError);
}

const outcome = (episode) => (episode.success === null ? "unknown" : episode.success ? "success" : "failure");

function outcomes(totals) {
  const kinds = [
    [totals.successes, "succeeded"],
    [totals.failures, "failed"],
    [totals.unknown, "of unknown outcome"],
  ];
  const parts = kinds.filter(([number]) => number).map(([number, word]) => `${figure(number)} ${word}`);
  return count(totals.episodes, "episode") + (parts.length ? `: ${parts.join(", ")}` : "");
}

const isPartial = ({ tasks, totals }) =>
  tasks.length < totals.tasks || tasks.some((task) => task.steps && !task.detail);
const taskLink = (task) => link(inTask(task), shorten(task.name, 120));
const howToInclude = () => [el("code", "gamerdb report OUT.html --task TASK"), " gives a task more room."];
