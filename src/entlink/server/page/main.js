// The page's state and requests.

import { showConcepts } from "./concepts.js";
import { $, bar, count, html, named, note } from "./dom.js";
import { CANDIDATES, showMention, showNothingChosen } from "./inspector.js";
import { markChosen, passage, showMentions } from "./mentions.js";

const RELATED = 8;
const MAX_SPANS = 300;
const PAUSE = 120; // milliseconds after the last keystroke

let info;
let linked = { text: "", mentions: [] };
let chosenStart = 0; // so that the choice outlives a change of options
let timer;
const pending = {};

// A newer request for the same part of the page cancels the older, whose answer would overwrite its own.
async function ask(part, path, body) {
  pending[part]?.abort();
  const { signal } = (pending[part] = new AbortController());
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { ...options, signal });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

const failing = (show) => (error) => {
  if (error.name === "AbortError") return;
  show(error instanceof TypeError || error instanceof SyntaxError ? "The server did not answer. Is it still running?" : error.message);
};

function showError(message) {
  Object.assign($("error"), { textContent: message, hidden: !message });
  document.body.classList.toggle("stale", Boolean(message));
}

const options = () => ({
  method: $("method").value,
  min_score: $("threshold").valueAsNumber,
  mentions: $("common").checked ? "all" : "names",
});

async function link() {
  const text = $("text").value.toWellFormed();
  const started = performance.now();
  const explain = text.length <= info.limits.explained_characters;
  const answer = await ask("link", "link", { text, explain, ...options() });
  const time = `${Math.max(1, Math.round(performance.now() - started))} ms`;
  if (explain) await addRivals(answer);
  linked = answer;
  showError("");
  showMentions(linked, choose);
  const found = linked.mentions.length;
  $("status").textContent = text.trim() && (found ? `${count(found, "link")} in ${time}` : "None at this threshold");
  choose(Math.max(0, linked.mentions.findIndex((mention) => mention.end > chosenStart)));
}

// The linker drops a found mention's hopeless candidates early, but lists all those of a given span.
async function addRivals({ text, mentions }) {
  const spans = mentions.slice(0, MAX_SPANS).map(({ start, end }) => [start, end]);
  const given = await ask("link", "link", { text, spans, explain: true, ...options() });
  given.mentions.forEach(({ candidates = [] }, at) => {
    const listed = mentions[at].candidates;
    const [winner] = candidates;
    if (winner?.entity !== mentions[at].entity) return;
    for (const rival of candidates.filter(({ entity }) => !listed.some((other) => other.entity === entity))) {
      // Shares compare within one analysis only, so the rival keeps its distance from the winner.
      const moved = Object.entries(listed[0].signals ?? {}).map(([name, share]) => [name, share + rival.signals[name] - winner.signals[name]]);
      listed.push({ ...rival, score: 0, signals: Object.fromEntries(moved) });
    }
  });
}

function choose(number) {
  const mention = linked.mentions[number];
  markChosen(number);
  if (mention) {
    chosenStart = mention.start;
    const ids = (mention.candidates ?? [mention]).slice(0, CANDIDATES).map((candidate) => candidate.entity);
    ask("entities", "entity/batch", { ids }).then(({ entities }) => showMention(mention, entities), failing(showError));
  } else {
    pending.entities?.abort();
    showNothingChosen();
  }
  const text = passage(linked.text, mention?.start ?? 0);
  for (const scope of document.querySelectorAll(".scope")) scope.textContent = text === linked.text ? "this text" : "this sentence";
  ask("concepts", "concepts", { text }).then(
    ({ terms }) => showConcepts(terms, [mention, ...linked.mentions].map((each) => each?.text)),
    failing((message) => showConcepts([], [], message)),
  );
  ask("related", "expand", { text, k: RELATED, ...options() }).then(
    ({ related }) => showRelated(related),
    failing((message) => showRelated([], message)),
  );
}

function showRelated(related, message = "Nothing related was found.") {
  const row = (item) =>
    html(
      "li",
      { class: "row" },
      html("span", { class: "name", title: item.name }, named(item)),
      html("span", { class: "about" }, "via ", html("bdi", {}, item.source.text)),
      bar(item.score / related[0].score),
    );
  $("related").replaceChildren(related.length ? html("ol", {}, related.map(row)) : note(message));
}

function update(pause = 0) {
  $("least").value = $("threshold").valueAsNumber.toFixed(2);
  for (const button of $("examples").children) button.setAttribute("aria-pressed", button.value === $("text").value);
  clearTimeout(timer);
  timer = setTimeout(() => link().catch(failing(showError)), pause);
}

function useMethod() {
  const method = info.methods[$("method").selectedIndex];
  $("method").title = method.description;
  $("threshold").value = method.min_score;
  update();
}

function useText(text) {
  $("text").value = text;
  chosenStart = 0;
  update();
}

async function start() {
  info = await ask("info", "info");
  $("about").textContent = `${count(info.entities, "entity", "entities")}`;
  $("credit").textContent = info.credit ?? "";
  $("method").append(...info.methods.map(({ name, description }) => html("option", { title: description }, name)));
  $("common").checked = info.mentions === "all";
  for (const [topic, text] of Object.entries(info.examples)) {
    $("examples").append(html("button", { value: text, onclick: () => useText(text) }, topic));
  }
  $("text").addEventListener("input", () => update(PAUSE));
  $("threshold").addEventListener("input", () => update(PAUSE / 4));
  $("common").addEventListener("change", () => update());
  $("method").addEventListener("change", useMethod);
  useText($("text").value || Object.values(info.examples)[0]);
  useMethod();
}

start().catch(failing(showError));
