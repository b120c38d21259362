// The view that the address names. Each entry of the history keeps its view, so Back returns to the same place.
const VIEWS_KEPT = 30;
const TABS = { lessons: "Lessons", tools: "Tools", procedures: "Procedures", compare: "Compare", tasks: "Tasks" };
const main = document.querySelector("main");
const search = document.getElementById("search");
const visits = new Map();
let current;

const asked = () => new URLSearchParams(location.hash.slice(1));

function taskPartView(task, address) {
  if (!address.has("action") && !address.has("episode")) return taskView(task);
  if (!task.detail) throw new NotFound("This report lacks that task's steps.");
  if (address.has("action")) return actionView(task, address.get("action"));
  const episode = (name) => required(task.detail.episodes, address.get(name), "episode");
  return address.has("beside")
    ? pairView(episode("episode"), episode("beside"))
    : episodeView(episode("episode"), address.get("step"));
}

/** The tab that an address belongs to, and its view. */
function viewOf(scope, address) {
  if (address.has("search")) return [undefined, searchView(address.get("search"))];
  if (!scope || address.get("view") === "scopes") return [undefined, scopesView()];
  if (address.has("task")) return ["tasks", taskPartView(required(scope.tasks, address.get("task"), "task"), address)];
  if (address.has("kind")) return ["tools", kindView(scope, address.get("tool") ?? "", address.get("kind"))];
  if (address.has("tool")) return ["tools", toolView(scope, address.get("tool"))];
  if (address.has("lesson")) return ["lessons", lessonView(scope, address.get("lesson"))];
  if (!address.has("scope") && location.hash.length > 1) throw new NotFound("This report has nothing at that address.");
  if (!address.has("scope") && report.is_of_chosen_tasks)
    return ["tasks", scope.tasks.length > 1 ? tasksView(scope) : taskView(scope.tasks[0])];
  switch (address.get("view") ?? "lessons") {
    case "lessons":
      return ["lessons", lessonsView(scope)];
    case "tools":
      return ["tools", toolsView(scope)];
    case "procedures":
      return ["procedures", proceduresView(scope, address.get("way"))];
    case "compare":
      return ["compare", compareView(scope, address.get("by"))];
    case "tasks":
      return ["tasks", tasksView(scope, address.get("order"))];
    default:
      throw new NotFound("This report has no such part.");
  }
}

function newVisit(address) {
  const scope = byId(report.scopes, address.get("scope")) ?? report.scopes[0];
  try {
    if (address.has("scope")) required(report.scopes, address.get("scope"), "scope");
    const [tab, view] = viewOf(scope, address);
    return { scope, tab, view: el("div", view) };
  } catch (error) {
    if (!(error instanceof NotFound)) throw error;
    const task = scope && scope.id === address.get("scope") && byId(scope.tasks, address.get("task"));
    const view = el(
      "div",
      heading("Not found"),
      el("p", error.message),
      quiet("It may have been forgotten, or left out to keep the page small."),
      task && el("p", "Its task is here: ", taskLink(task)),
    );
    return { scope, view };
  }
}

function drawHeader({ scope, tab }) {
  const scopes =
    report.all_scopes > 1 &&
    el(
      "a.chip",
      { href: inScope(scope, { view: "scopes" }), title: "Choose a scope" },
      shorten(scope.name, 40),
      el("span.quiet", ` of ${count(report.all_scopes, "scope")}`),
    );
  const name = scope && scope.name !== "default" ? scope.name : report.name;
  document.getElementById("place").replaceChildren(el("b", "gamerdb"), scopes || el("span.quiet", shorten(name, 40)));
  const tabs = Object.entries(TABS).filter(
    ([id]) => scope && !(report.is_of_chosen_tasks && ["procedures", "compare"].includes(id)),
  );
  document
    .getElementById("tabs")
    .replaceChildren(
      ...tabs.map(([id, title]) =>
        el("a", { href: inScope(scope, { view: id }), "aria-current": id === tab && "page" }, title),
      ),
    );
}

function show() {
  const address = asked();
  if (current)
    Object.assign(current, { scroll: scrollY, focus: main.contains(document.activeElement) && document.activeElement });
  if (!history.state) history.replaceState(crypto.getRandomValues(new Uint32Array(2)).join(), "");
  const key = `${history.state} ${location.hash}`;
  current = visits.get(key) ?? newVisit(address);
  visits.delete(key);
  visits.set(key, current);
  if (visits.size > VIEWS_KEPT) visits.delete(visits.keys().next().value);

  main.replaceChildren(current.view);
  drawHeader(current);
  document.title = `${shorten(main.querySelector("h1").textContent, 80)} · ${report.name}`;
  const query = address.get("search") ?? "";
  if (search.value !== query) search.value = query;
  const chosen = document.getElementById("chosen");
  const isTyping = address.has("search") && document.activeElement === search;
  if (!isTyping) (current.focus || chosen || main.querySelector("h1")).focus({ preventScroll: true });
  if (chosen && current.scroll === undefined) chosen.scrollIntoView();
  else scrollTo(0, current.scroll ?? 0);
}

search.oninput = () => {
  const address = current.scope
    ? inScope(current.scope, { search: search.value })
    : `#${new URLSearchParams({ search: search.value })}`;
  history[asked().has("search") ? "replaceState" : "pushState"](history.state, "", address);
  show();
};
search.onkeydown = (event) => {
  const first = asked().has("search") && main.querySelector(".rows a");
  if (!first || event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  first.focus();
  if (event.key === "Enter") first.click();
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
  search.select();
};
document
  .querySelector("footer")
  .append(
    `${report.name} at ${report.made}, under the method “${report.method}”. Written by gamerdb, with graphs laid out by dagre (MIT).`,
  );
history.scrollRestoration = "manual";
window.onhashchange = show;
show();
