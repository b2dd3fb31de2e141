// The entries behind a translation: that of the chosen word, and the closest match.

import { byId, facts, fill, inLanguage, isolated, make } from "./elements.js";
import { memoryOf, served } from "./served.js";
import { date, dotted, matchScore, origin } from "./wording.js";

const FROM = { memory: "the memory", both: "the memory and the model", model: "the model" };

export function showChosen(word, languages) {
  const card = byId("chosen");
  if (!word) {
    const how = "Choose a word of the translation, by a click or the arrow keys, to see its entry.";
    return fill(card, make("h2", {}, "Where a word came from"), make("p.note", {}, how));
  }
  const name = inLanguage(isolated(word.text), languages.target_language);
  const title = make("h2", {}, "“", name, `” came from ${FROM[word.from]}`);
  const [first, ...others] = word.entries;
  if (!first) {
    const why = "No entry gave it. The model wrote it, or it was carried over from your text.";
    return fill(card, title, make("p.note", {}, why));
  }
  const further = others.map((entry) => example(make("h3", {}, "And from"), entry, languages));
  fill(card, example(title, first, languages), further);
}

export function showClosest(translation) {
  const { match, entries } = translation;
  const title = make("h2", {}, "The entry closest to the whole text");
  if (!match) return fill(byId("closest"), title, make("p.note", {}, "No entry resembles it."));
  // An entry's marks are against the closest sentence, which need not be the whole text.
  const known = entries.find(({ memory, id }) => memory === match.memory && id === match.id);
  const isSame = known && Math.abs(known.score - match.score) < 0.001;
  const unmarked = { ...known, ...match, input_stretches: null, source_stretches: null };
  fill(byId("closest"), example(title, isSame ? known : unmarked, translation));
}

function example(title, entry, { source_language, target_language }) {
  const line = (content, language) => inLanguage(make("div.text", {}, content), language);
  const marked = (stretches, tag) =>
    stretches.map(({ text, differs }) => (differs ? make(tag, {}, text) : text));
  const { input_stretches: input, source_stretches: source } = entry;
  const rows = facts([
    input && entry.score < 1 && ["Your text", line(marked(input, "ins"), source_language)],
    ["Entry", line(source ? marked(source, "del") : entry.source, source_language)],
    ["Translation", line(entry.target, target_language)],
    entry.context && ["Context", line(entry.context)],
  ]);
  const memory = memoryOf(entry.memory);
  const link = make("a", { href: `#entries/${entry.memory}/${entry.id}` }, `Entry ${entry.id}`);
  const where = dotted(
    memory && [link, served.memories.length > 1 && [" of ", isolated(memory.name)]],
    entry.reference && "A reference",
    entry.time && origin(entry),
    entry.time && !entry.reference && date(entry),
  );
  return [
    make("header", {}, title, make("span.score", {}, matchScore(entry.score))),
    make("dl.facts", {}, rows),
    make("p.note", {}, where),
  ];
}
