// Terms flow into their concepts: a ribbon's width is a probability, and terms that share a concept meet in it.

import { $, html, note, percent, svg } from "./dom.js";

const TERMS = 6;
const CONCEPTS = 3; // for each term
const LEAST = 0.04;
const UNIT = 32; // pixels for a probability of 1
const LINE = 21; // the least height of a labelled node
const NODE = 6;

let shown = [];
new ResizeObserver(() => shown.length && requestAnimationFrame(draw)).observe($("concepts"));

// Of more terms than fit, `names` come first, in their order, and then other nouns. Verbs and the like show only beside few nouns.
export function showConcepts(terms, names = [], message = "No term here has a known concept.") {
  const distinct = new Map(terms.filter((term) => term.concepts.length).map((term) => [`${term.text}\n${term.concepts[0].name}`, term]));
  const rank = (term) => (names.includes(term.text) ? names.indexOf(term.text) : names.length + (term.role !== "instance"));
  const nouns = [...distinct.values()].filter((term) => term.role === "instance");
  const first = (nouns.length < 3 ? [...distinct.values()] : nouns).sort((a, b) => rank(a) - rank(b)).slice(0, TERMS);
  shown = first.sort((a, b) => a.start - b.start);
  if (shown.length) draw();
  else $("concepts").replaceChildren(note(message));
}

function draw() {
  if (!shown.length) return;
  const sources = shown.map((term, hue) => ({ label: term.text, hue, flows: [] }));
  const targets = new Map();
  shown.forEach((term, at) => {
    for (const { name, score } of term.concepts.slice(0, CONCEPTS).filter((c, rank) => !rank || c.score >= LEAST)) {
      if (!targets.has(name)) targets.set(name, { label: name, flows: [] });
      const flow = { source: sources[at], target: targets.get(name), score };
      sources[at].flows.push(flow);
      flow.target.flows.push(flow);
    }
  });
  const unit = UNIT * Math.max(1, 4 / Math.max(2, sources.length));
  const concepts = [...targets.values()];
  const height = Math.max(...[sources, concepts].map((nodes) => stack(nodes, unit, 0)));
  for (let round = 0; round < 3; round++) {
    // Each column in turn follows the other ends of its ribbons, which undoes most crossings.
    for (const [nodes, other] of [[concepts, "source"], [sources, "target"]]) {
      const pull = (node) => total(node, (flow) => flow.score * flow[other].top) / total(node, (flow) => flow.score);
      stack(nodes.sort((a, b) => Math.round(pull(a) - pull(b))), unit, height);
    }
  }
  for (const node of sources) place(node, "from", unit, (flow) => flow.target.top);
  for (const node of concepts) place(node, "to", unit, (flow) => flow.source.top);

  const width = $("concepts").clientWidth;
  const left = Math.min(0.34 * width, 16 + widest(sources, 600));
  const right = width - Math.min(0.46 * width, 52 + widest(concepts, 400));
  const said = (flow) => `${flow.source.label}: ${flow.target.label} ${percent(flow.score)}`;
  const ribbon = (flow) => {
    const [a, b, thick, turn] = [flow.from, flow.to, Math.max(1, flow.score * unit), (left + right) / 2];
    const d = `M${left},${a}C${turn},${a} ${turn},${b} ${right},${b}v${thick}C${turn},${b + thick} ${turn},${a + thick} ${left},${a + thick}z`;
    return svg("path", { d, class: `hue${flow.source.hue}` }, svg("title", {}, said(flow)));
  };
  const block = (flow, x, y) =>
    svg("rect", { x, y, width: NODE, height: Math.max(1, flow.score * unit), class: `hue${flow.source.hue}` });
  const label = (node, x, room, kind, figure) =>
    svg(
      "foreignObject",
      { x, y: node.top + node.size / 2 - LINE / 2, width: room, height: LINE },
      html("div", { class: kind, title: node.label }, html("bdi", {}, node.label), figure && html("span", { class: "figure" }, figure)),
    );
  const flows = sources.flatMap((node) => node.flows);
  $("concepts").replaceChildren(
    svg(
      "svg",
      { width, height, role: "img", "aria-label": flows.map(said).join("; ") },
      flows.flatMap((flow) => [ribbon(flow), block(flow, left - NODE, flow.from), block(flow, right, flow.to)]),
      sources.map((node) => label(node, 0, left - NODE - 6, "term")),
      concepts.map((node) => {
        const figure = node.flows.length === 1 && percent(node.flows[0].score);
        return label(node, right + NODE + 6, width - right - NODE - 6, "concept", figure);
      }),
    ),
  );
}

const total = (node, value) => node.flows.reduce((sum, flow) => sum + value(flow), 0);

function widest(nodes, weight) {
  const { fontSize, fontFamily } = getComputedStyle($("concepts"));
  const pen = Object.assign(html("canvas", {}).getContext("2d"), { font: `${weight} ${fontSize} ${fontFamily}` });
  return Math.max(...nodes.map((node) => pen.measureText(node.label).width));
}

// Set the nodes in a column, spread over `height` if they need less. Gives the height that they need.
function stack(nodes, unit, height) {
  for (const node of nodes) node.size = unit * total(node, (flow) => flow.score);
  const slots = nodes.map((node) => Math.max(LINE, node.size + 6));
  const needed = slots.reduce((a, b) => a + b);
  const spare = Math.max(0, height - needed) / nodes.length;
  let y = 0;
  nodes.forEach((node, at) => {
    node.top = y + (slots[at] + spare - node.size) / 2;
    y += slots[at] + spare;
  });
  return needed;
}

// Where each of a node's ribbons meets it, in the order of their other ends.
function place(node, end, unit, order) {
  let y = node.top;
  for (const flow of node.flows.toSorted((a, b) => order(a) - order(b))) {
    flow[end] = y;
    y += flow.score * unit;
  }
}
