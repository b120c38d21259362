// Building the page. Text only ever becomes text nodes, so nothing in a log can become markup.
const SVG_TAGS = new Set(["svg", "g", "path", "marker", "line", "rect", "polyline", "circle", "text", "title"]);

const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";
const flattened = (children) => children.flat(Infinity).filter(isShown);

/** An element, from a tag with optional classes such as "p.quiet", optional attributes, and children. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(isShown));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) node[name] = value;
      else if (isShown(value)) node.setAttribute(name, value);
    }
  }
  for (const child of flattened(children)) node.append(child);
  return node;
}

const figure = (number) => number.toLocaleString("en");
const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const shorten = (text, width) => (text.length > width ? `${text.slice(0, width - 1)}…` : text);
const oneLine = (text) => text.replace(/\s+/g, " ").trim();
const between = (separator, parts) =>
  parts.filter(isShown).flatMap((part, place) => (place ? [separator, part] : [part]));

const link = (href, ...children) => el("a", { href }, children);
const heading = (...children) => el("h1", { tabindex: -1 }, children);
const section = (id, title, ...children) => el("section", { id }, el("h2", title), children);
const facts = (...parts) => el("p.quiet", between(" · ", parts));
const quiet = (...children) => el("p.quiet", children);
const note = (...children) => el("p.note", children);
const crumbs = (...links) => el("p.crumbs", between(" › ", links));

/** A call on one line, which breaks best after its tool and its arguments' names. */
const callCode = (text) =>
  el(
    "code",
    text.split(/(?<=[(=])/).map((part) => [part, el("wbr")]),
  );

/** A line of a list, with its figures beside it or, where the page is narrow, below. */
const row = (main, ...figures) => el("li.row", el("div.what", main), el("div.figures", figures));

function meter(share, label) {
  return el("span.number", el("span.meter", el("span", { style: `width: ${percent(Math.min(share, 1))}` })), label);
}

/** A list that draws its items a portion at a time. */
function longList(items, draw, portion = 100) {
  const list = el("ul.rows");
  const more = el("button.more", { onclick: () => extend().querySelector("a")?.focus() });
  function extend() {
    const added = items.slice(list.children.length, list.children.length + portion).map(draw);
    list.append(...added);
    more.hidden = list.children.length >= items.length;
    more.textContent = `Show more (${figure(items.length - list.children.length)} left)`;
    return added[0];
  }
  extend();
  return [list, more];
}

/** Text that is folded to its first lines if it is long. All of it is in the page, for the browser's own search. */
function folded(selector, text, { content = text, isOpen = false } = {}) {
  const block = el(selector, content);
  const lines = text.split("\n").length;
  if (lines <= 14 && text.length <= 1200) return block;
  const size = lines > 14 ? count(lines, "line") : count(text.length, "character");
  const button = el("button.unfold", {
    onclick: () => {
      fold(!block.classList.contains("folded"));
      if (block.classList.contains("folded")) button.scrollIntoView({ block: "nearest" });
    },
  });
  function fold(isFolded) {
    block.classList.toggle("folded", isFolded);
    button.textContent = isFolded ? `Show all ${size}` : "Fold";
    button.setAttribute("aria-expanded", !isFolded);
  }
  fold(!isOpen);
  return [block, button];
}
