// The text with its mentions marked, as highlighting.py writes it, but with marks that can be chosen.

import { $, html } from "./dom.js";

export const SURE = 0.7; // as in highlighting.py
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };

export function showMentions({ text, mentions }, choose) {
  const points = Array.from(text); // the server counts code points, and JavaScript UTF-16 units
  const content = document.createDocumentFragment();
  let done = 0;
  mentions.forEach((mention, number) => {
    const onkeydown = (event) => {
      if (!(event.key in STEPS || event.key === "Enter" || event.key === " ")) return;
      event.preventDefault();
      choose(Math.max(0, Math.min(mentions.length - 1, number + (STEPS[event.key] ?? 0))));
      $("marked").querySelector("[aria-pressed=true]").focus();
    };
    const attributes = {
      class: mention.score < SURE ? "entlink-unsure" : undefined,
      role: "button",
      tabindex: -1,
      "aria-pressed": false,
      onclick: () => choose(number),
      onkeydown,
    };
    const label = { "data-label": mention.name === mention.text ? undefined : mention.name };
    content.append(points.slice(done, mention.start).join(""), html("mark", attributes, html("span", label, mention.text)));
    done = mention.end;
  });
  content.append(points.slice(done).join(""));
  $("marked").replaceChildren(content);
}

// Only the chosen mark is a tab stop; the arrow keys reach the others.
export function markChosen(number) {
  const press = (mark, on) => mark && Object.assign(mark, { tabIndex: on ? 0 : -1 }).setAttribute("aria-pressed", on);
  press($("marked").querySelector("[aria-pressed=true]"), false);
  press($("marked").children[number], true);
}

// Concepts and expansion are for short texts: of a longer one, take the sentence that holds a code point.
export function passage(text, point) {
  const SHORT = 300;
  if (text.length <= SHORT && !text.trim().includes("\n")) return text;
  const points = Array.from(text);
  const before = points.slice(Math.max(0, point - SHORT), point).join("");
  const around = before + points.slice(point, point + SHORT).join("");
  return new Intl.Segmenter("en", { granularity: "sentence" }).segment(around).containing(before.length).segment;
}
