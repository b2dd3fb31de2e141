// The Translate view.

import { offerCorrection } from "./correction.js";
import { announce, byId, fill, inLanguage, isolated, make, offer, onControlEnter } from "./elements.js";
import { showChosen, showClosest } from "./evidence.js";
import { Latest } from "./latest.js";
import { memoryOf, onServed, served } from "./served.js";
import { recall, remember } from "./session.js";
import { confidence, counted, dotted, languageName, pairName } from "./wording.js";
import { Words } from "./words.js";

const PAUSE = 450; // milliseconds
const source = byId("source");
const withMemory = new Latest(byId("output"), byId("translate-error"));
const plainModel = new Latest(byId("plain"), byId("plain-error"));
const words = new Words(byId("output"), (word) => showChosen(word, shown));
let shown = null;
let timer;

export const isServed = () => served.pairs.length > 0;

export function open() {
  translate();
}

const nameOf = (pair) => `${pair.source_language} ${pair.target_language}`;
const chosenPair = () => served.pairs.find((pair) => nameOf(pair) === byId("pair").value);

function request(more) {
  const { source_language, target_language } = chosenPair();
  // A person reads the translation here, beside its confidence, so none is withheld.
  const text = source.value;
  return { json: { text, source_language, target_language, min_confidence: 0, ...more } };
}

function translate() {
  clearTimeout(timer);
  if (source.value.trim()) {
    byId("translating").textContent = "Translating…";
    withMemory.request("translate", request(), show);
  } else {
    withMemory.cancel();
    show(null);
  }
  translatePlainly();
}

function translatePlainly() {
  const showPlain = (plain) => inLanguage(fill(byId("plain"), plain?.text), plain?.target_language);
  byId("plain-pane").hidden = !byId("compare").checked;
  if (byId("compare").checked && source.value.trim()) {
    plainModel.request("translate", request({ plain: true }), showPlain);
  } else {
    plainModel.cancel();
    showPlain(null);
  }
}

function show(translation) {
  byId("translating").textContent = "";
  if (translation && JSON.stringify(translation) === JSON.stringify(shown)) return; // A choice stays.
  shown = translation;
  const warnings = translation?.warnings ?? [];
  words.show(translation);
  fill(byId("confidence"), translation && assessed(translation));
  fill(
    byId("warnings"),
    warnings.map((warning) => make("li", {}, warning)),
  );
  byId("evidence").hidden = byId("copy").disabled = !translation;
  byId("copy").textContent = "Copy";
  describePair();
  if (!translation) return;
  showClosest(translation);
  const warned = warnings.length ? counted(warnings.length, "warning") : "";
  announce(`${translation.text} ${confidence(translation.confidence)}. ${warned}`);
}

function assessed({ confidence: value, doubts }) {
  const named = (title, wanted) => {
    const found = new Set(doubts.filter(({ side }) => side === wanted).map(({ word }) => word));
    const quoted = [...found].map((word, place) => [place > 0 && ", ", "“", isolated(word), "”"]);
    return found.size > 0 && [title, quoted];
  };
  const title = "The estimated chance that the translation keeps the meaning of your text";
  return [
    make("meter", { value, low: 0.5, high: 0.8, optimum: 1, ariaHidden: "true" }),
    dotted(
      make("b", { title }, confidence(value)),
      named("Seems untranslated: ", "source"),
      named("Doubtful: ", "target"),
    ),
  ];
}

function describePair() {
  const pair = chosenPair();
  const memories = pair.memories.map(memoryOf);
  byId("source-title").textContent = languageName(pair.source_language);
  byId("target-title").textContent = languageName(pair.target_language);
  source.lang = pair.source_language;
  byId("no-pairs").hidden = !memories[0]?.writable || memories.some((each) => each.entries);
  offerCorrection(shown, memories[0], translate);
}

async function copy() {
  getSelection().selectAllChildren(byId("output"));
  try {
    await navigator.clipboard.writeText(shown.text);
    byId("copy").textContent = "Copied";
    getSelection().removeAllRanges();
  } catch {
    byId("copy").textContent = "Press Ctrl+C"; // Without HTTPS, a page has no clipboard.
  }
  announce(byId("copy").textContent);
}

onServed(() => {
  const isFirst = !byId("pair").value;
  offer(
    byId("pair"),
    served.pairs.map((pair) => [nameOf(pair), pairName(pair)]),
  );
  if (isFirst && served.pairs.map(nameOf).includes(recall("pair")))
    byId("pair").value = recall("pair");
  byId("pair").hidden = served.pairs.length < 2;
  if (isServed()) describePair();
});

source.value = recall("source");
source.addEventListener("input", (event) => {
  remember("source", source.value);
  byId("corrected").textContent = "";
  clearTimeout(timer);
  if (!event.isComposing) timer = setTimeout(translate, PAUSE);
});
source.addEventListener("compositionend", () => {
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE);
});
onControlEnter(source, translate);
byId("pair").onchange = () => {
  remember("pair", byId("pair").value);
  show(null);
  translate();
};
byId("compare").onchange = translatePlainly;
byId("copy").onclick = copy;
