// A graph whose nodes are links. It is part of the page's flow, so the wheel and a finger scroll past it.
const ZOOM = { step: 1.25, least: 0.3, most: 3 };
const MOST_NUMBERS = 6;

/**
 * `nodes` have a label and may have href, isChosen, the counts `uses` and `errors`, and the shares `good` and `bad`.
 * `edges` are [source, target, times] and `path` is a list of nodes, all by their place, with START for the start.
 */
function graphView({ name, nodes, edges, path, legend }) {
  const walk = [START, ...path].map((place) => place + 1);
  const moves = movesOf(edges, walk);
  const lines = moves.filter(({ source, target }) => source !== target);
  const boxes = [{ label: "start" }, ...nodes].map((node, place) => nodeBox(node, place, walk, moves));
  const order = orderOf(boxes, lines, walk);
  const svg = el("svg", { "aria-hidden": "true" });
  const canvas = el(
    "div.canvas",
    svg,
    order.map((place) => boxes[place]),
  );
  const sheet = el("div.sheet", canvas);
  const ruler = el("div");
  let layout, fitted, drawnFor;
  let zoom = 1;

  function draw(room) {
    layout = layOut(lines, order, room, (width, most) => {
      for (const box of boxes) Object.assign(box.style, { left: 0, width, maxWidth: `${most}px` });
      return boxes.map((box) => ({ width: box.offsetWidth, height: box.offsetHeight }));
    });
    layout.boxes.forEach(({ left, top }, place) =>
      Object.assign(boxes[place].style, { left: `${left}px`, top: `${top}px` }),
    );
    svg.replaceChildren(arrowheads(), ...lines.map((move, place) => edgeLine(move, layout.lines[place])));
    [fitted, drawnFor] = [Math.min(1, room / layout.width), room];
    zoomTo(zoom);
  }

  function zoomTo(wanted) {
    zoom = Math.min(Math.max(wanted, ZOOM.least), ZOOM.most);
    canvas.style.transform = `scale(${fitted * zoom})`;
    sheet.style.width = `${Math.floor(layout.width * fitted * zoom)}px`;
    sheet.style.height = `${layout.height * fitted * zoom}px`;
  }

  function light({ target }, isLit) {
    const place = boxes.indexOf(target.closest(".node"));
    svg
      .querySelectorAll("g")
      .forEach((line, at) =>
        line.classList.toggle("near", isLit && [lines[at].source, lines[at].target].includes(place)),
      );
  }

  const stops = order.map((place) => boxes[place]);
  const moveBy = (distance) => stops[stops.indexOf(document.activeElement) + distance]?.focus();
  const keys = new Map([
    ["ArrowDown", () => moveBy(1)],
    ["ArrowUp", () => moveBy(-1)],
    ["ArrowLeft", () => frame.scrollBy(-80, 0)],
    ["ArrowRight", () => frame.scrollBy(80, 0)],
    ["+", () => zoomTo(zoom * ZOOM.step)],
    ["=", () => zoomTo(zoom * ZOOM.step)],
    ["-", () => zoomTo(zoom / ZOOM.step)],
    ["0", () => zoomTo(1)],
  ]);
  const frame = el(
    "div.frame",
    {
      role: "group",
      "aria-label": name,
      onkeydown: (event) => {
        if (!keys.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        keys.get(event.key)();
      },
    },
    sheet,
  );
  for (const [kind, isLit] of Object.entries({ mouseover: true, mouseout: false, focusin: true, focusout: false })) {
    canvas.addEventListener(kind, (event) => light(event, isLit));
  }
  // The ruler has no height, so drawing does not resize what is observed.
  new ResizeObserver(() => {
    if (ruler.clientWidth && ruler.clientWidth !== drawnFor) draw(ruler.clientWidth);
  }).observe(ruler);

  const button = (key, label, text) =>
    el("button", { onclick: keys.get(key), "aria-label": label, tabindex: -1 }, text);
  const buttons = el("span.zoom", button("-", "Zoom out", "−"), button("+", "Zoom in", "+"), button("0", "Fit", "Fit"));
  return el(
    "figure.graph",
    el("figcaption.quiet", legend, buttons),
    ruler,
    frame,
    el("p.quiet.keys", "Keys: ↑ ↓ choose a node, Enter opens it, + − 0 zoom, ← → move."),
  );
}

/** The edges, with those of the walk last so that they are drawn on top. */
function movesOf(edges, walk) {
  const moves = new Map(edges.map(([a, b, times]) => [`${a + 1} ${b + 1}`, { source: a + 1, target: b + 1, times }]));
  walk.slice(1).forEach((target, at) => {
    const key = `${walk[at]} ${target}`;
    const move = { source: walk[at], target, times: 0, ...moves.get(key), isOnPath: true };
    moves.delete(key);
    moves.set(key, move);
  });
  return [...moves.values()];
}

/** The walk, then each branch off it. */
function orderOf(boxes, moves, walk) {
  const order = new Set(walk);
  function branch(from) {
    for (const { source, target } of moves) {
      if (source === from && !order.has(target) && order.add(target)) branch(target);
    }
  }
  walk.forEach(branch);
  return [...new Set([...order, ...boxes.keys()])];
}

function nodeBox({ label, href, uses, errors, isChosen, good = 0, bad = 0 }, place, walk, moves) {
  const numbers = [...walk.keys()].filter((at) => at > 0 && walk[at] === place);
  const repeats = moves.find(({ source, target }) => source === place && target === place)?.times;
  const remarks = between(", ", [
    uses > 0 && count(uses, "use"),
    errors > 0 && el("span.error", count(errors, "error")),
    repeats > 0 && count(repeats, "repeat"),
  ]);
  const shown = numbers.slice(0, MOST_NUMBERS).join(", ") + (numbers.length > MOST_NUMBERS ? " …" : "");
  const kind = place === 0 ? "start" : numbers.length ? "on-path" : "";
  return el(
    `a.node.${kind}`,
    {
      href,
      "aria-current": isChosen && "true",
      tabindex: place === 0 ? 0 : -1,
      style: `--promise: ${good}; --danger: ${bad}`,
    },
    shown && el("span.badge", { title: `Step ${numbers.join(", ")}` }, shown),
    callCode(label),
    remarks.length > 0 && [" ", el("span.remark", remarks)],
  );
}

function edgeLine({ times, isOnPath }, { path, middle }) {
  const width = Math.max(isOnPath ? 2.2 : 1, Math.min(1 + 0.25 * Math.log2(times || 1), 2.2));
  return el(
    isOnPath ? "g.on-path" : "g",
    el("path", { d: path, "stroke-width": width }, el("title", count(times, "time"))),
    middle && times > 1 && el("text", { x: middle.x, y: middle.y + 4 }, figure(times)),
  );
}

function arrowheads() {
  const size = { viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
  return el(
    "svg",
    ["arrow", "arrow-near", "arrow-on-path"].map((id) =>
      el("marker", { id, orient: "auto", ...size }, el("path", { d: "M0,0 L8,4 L0,8 Z" })),
    ),
  );
}

const legendKey = (kind, text) => el("span", el(`span.key.${kind}`), text);
