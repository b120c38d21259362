// Where a graph's nodes and edges go. Both layouts fit the width that they are given, and grow downwards.
const LAYERS = { mostEdges: 45, nodeWidths: [300, 230, 180], leastScale: 0.92 };
const COLUMN = { gap: 12, widestNode: 620, widestGutter: 130 };

/** `measure` gives the sizes of the nodes under a CSS width. Nodes are known by their place. */
function layOut(edges, order, room, measure) {
  for (const width of edges.length <= LAYERS.mostEdges ? LAYERS.nodeWidths : []) {
    const layout = inLayers(edges, measure("fit-content", width));
    if (layout.width * LAYERS.leastScale <= room) return layout;
  }
  return inColumn(edges, order, room, measure);
}

function inLayers(edges, sizes) {
  const graph = new dagre.graphlib.Graph().setGraph({ nodesep: 18, edgesep: 14, ranksep: 36, marginx: 8, marginy: 8 });
  sizes.forEach((size, place) => graph.setNode(`${place}`, { ...size }));
  for (const { source, target, isOnPath } of edges)
    graph.setEdge(`${source}`, `${target}`, { weight: isOnPath ? 8 : 1 });
  dagre.layout(graph);
  const boxes = sizes.map((size, place) => {
    const { x, y } = graph.node(`${place}`);
    return { ...size, left: x - size.width / 2, top: y - size.height / 2 };
  });
  const lines = edges.map(({ source, target }) => {
    const { points } = graph.edge(`${source}`, `${target}`);
    return { path: curveThrough(points), middle: points[Math.floor(points.length / 2)] };
  });
  return { boxes, lines, width: graph.graph().width, height: graph.graph().height };
}

function curveThrough([first, ...rest]) {
  const bends = rest
    .slice(0, -1)
    .map(({ x, y }, at) => `Q${x},${y} ${(x + rest[at + 1].x) / 2},${(y + rest[at + 1].y) / 2}`);
  return `M${first.x},${first.y} ${bends.join(" ")} L${rest.at(-1).x},${rest.at(-1).y}`;
}

/** One node below the other, in `order`. Edges that lead down run on the left, and those that lead up on the right. */
function inColumn(edges, order, room, measure) {
  const gutter = Math.min(COLUMN.widestGutter, Math.round(room / 8));
  const width = Math.min(COLUMN.widestNode, room - 2 * gutter);
  const boxes = measure(`${width}px`, width).map((size) => ({ ...size, left: gutter }));
  let height = COLUMN.gap;
  for (const place of order) {
    boxes[place].top = height;
    height += boxes[place].height + COLUMN.gap;
  }
  const lines = edges.map(({ source, target }) => {
    const [from, to] = [boxes[source], boxes[target]];
    const rows = order.indexOf(target) - order.indexOf(source);
    const [side, outward] = rows > 0 ? [gutter, -1] : [gutter + width, 1];
    const far = side + outward * (16 + (gutter - 20) * Math.sqrt((Math.abs(rows) - 1) / order.length));
    const [start, end] = [from.top + from.height / 2 - 5 * outward, to.top + to.height / 2 + 5 * outward];
    const bend = -outward * Math.min(Math.abs(end - start) / 2, Math.abs(far - side));
    return {
      path: `M${side},${start} Q${far},${start} ${far},${start + bend} V${end - bend} Q${far},${end} ${side},${end}`,
    };
  });
  return { boxes, lines, width: width + 2 * gutter, height };
}
