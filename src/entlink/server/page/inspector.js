// The chosen mention: its entity, the rival candidates, and why the winner won.

import { $, bar, html, named, note, percent } from "./dom.js";
import { SURE } from "./mentions.js";

export const CANDIDATES = 5;
const REASONS = 7;
const SIGNALS = {
  prior: "How common it is",
  name: "Fit of the name",
  context: "Nearby words",
  type: "Fit of its type",
  coherence: "Other mentions",
  topics: "Topics of the text",
};

export function showNothingChosen() {
  $("inspector").replaceChildren(note("Choose a mention to see its entity, the rival candidates, and why it won."));
}

// `entities` holds the facts of the winner and then of its rivals.
export function showMention(mention, entities) {
  const [entity] = entities;
  const candidates = (mention.candidates ?? []).slice(0, CANDIDATES);
  const reasons = html("section", { id: "reasons" });
  const rows = candidates.map((candidate, rank) => {
    const { entity: id, name, description } = entities[rank];
    const twin = candidates.some((other) => other !== candidate && other.name === name);
    const content = [
      html("bdi", { class: "name" }, twin ? `${name} (${id})` : name),
      html("span", { class: "figure" }, percent(candidate.score)),
      html("bdi", { class: "about" }, description),
      bar(candidate.score, rank ? "rival" : ""),
    ];
    return rank ? html("button", { class: "row", onclick: () => compare(rank) }, content) : html("div", { class: "row" }, content);
  });

  function compare(rank) {
    rows.slice(1).forEach((row, at) => row.setAttribute("aria-pressed", at + 1 === rank));
    reasons.replaceChildren(...why(mention, candidates[0], candidates[rank]));
  }

  const ids = [entity.entity !== entity.name && entity.entity, entity.qid].filter(Boolean);
  const listed = candidates.length > 1 && `${candidates.length} of ${mention.candidates.length} · choose a rival`;
  $("inspector").replaceChildren(
    html(
      "section",
      { id: "entity" },
      html(
        "div",
        { class: "heading" },
        html("h2", {}, "“", html("bdi", {}, mention.text), "” is"),
        html("p", { class: mention.score < SURE ? "score unsure" : "score" }, `${percent(mention.score)} sure`),
      ),
      html("h3", {}, named(entity)),
      entity.description && html("p", { dir: "auto" }, entity.description),
      html("ul", { class: "tags" }, [...entity.types.slice(0, 5), ...ids].map((tag) => html("li", {}, tag))),
    ),
    candidates.length
      ? html(
          "section",
          { id: "candidates" },
          html("div", { class: "heading" }, html("h2", {}, "Candidates"), html("p", {}, listed)),
          html("ol", {}, rows.map((row) => html("li", {}, row))),
        )
      : html("section", {}, note("The text is too long to list candidates. Try a part of it.")),
    reasons,
  );
  if (candidates.length) compare(1);
}

// Each signal's share for the winner, less its share for the rival.
function why(mention, winner, rival) {
  const margins = Object.entries(winner.signals ?? {})
    .map(([signal, share]) => [signal, share - (rival?.signals?.[signal] ?? 0)])
    .filter(([, margin]) => Math.abs(margin) >= 0.005)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]))
    .slice(0, REASONS)
    .sort((a, b) => b[1] - a[1]);
  const widest = Math.max(...margins.map(([, margin]) => Math.abs(margin)));
  const title = rival ? ["Why not ", html("bdi", {}, rival.name), "?"] : ["Why link it?"];
  const heading = html("div", { class: "heading" }, html("h2", {}, title));
  if (!margins.length) return [heading, note(rival ? "No signal tells the two apart." : "It is the only candidate.")];
  const rows = margins.map(([signal, margin]) =>
    html(
      "li",
      {},
      html("span", { title: signal }, SIGNALS[signal] ?? signal[0].toUpperCase() + signal.slice(1)),
      bar(Math.max(-margin, 0) / widest, "against"),
      bar(Math.max(margin, 0) / widest, "for"),
      html("span", { class: "figure" }, `${margin < 0 ? "−" : "+"}${Math.abs(margin).toFixed(2)}`),
    ),
  );
  const sides = rival ? ["← rival", "winner →"] : ["← against", "for →"];
  const legend = html("li", { class: "legend", "aria-hidden": true }, ["", ...sides].map((side) => html("span", {}, side)));
  return [heading, html("ul", {}, rows, legend)];
}
