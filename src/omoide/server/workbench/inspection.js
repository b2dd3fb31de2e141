// What the retriever's vectors hold, and what they forgot.

import { facts, isolated, make, paragraph } from "./elements.js";
import { dotted, number, origin } from "./wording.js";

const UNREAD_SHOWN = 2000; // characters
const LEGEND = {
  "lost.asked": "a word of the query, forgotten",
  asked: "a word of the query, held",
  shared: "at the top of both vectors",
  lost: "forgotten",
};
const MEND =
  "A search by “words and meaning” or “meaning, enriched” also counts the words themselves.";
const KEY = "The number beside a token is its rank; a dashed token is not in its vector’s text.";

export function inspection({ findings, method, vector, adds, passages }) {
  const isMissed = ({ reason, bm25_rank, dense_rank }) =>
    reason !== "dense" && bm25_rank && bm25_rank < (dense_rank ?? Infinity);
  const rows = facts([
    tokens("Holds", vector.holds),
    tokens("Adds", adds),
    forgot("Forgot", vector),
  ]);
  const legend = Object.entries(LEGEND).map(([kind, meaning]) => make(`mark.${kind}`, {}, meaning));
  return [
    make("h2", {}, "What the retriever forgot"),
    [...findings, passages.some(isMissed) && MEND].map((said) => said && sentence(said)),
    make("p.legend", {}, legend),
    make(
      "article.card",
      {},
      make("h3", {}, "The query"),
      whole(vector),
      make("dl.facts", {}, rows),
    ),
    passages.map(passageCard),
    make("p.note", {}, `${method} ${KEY}`),
  ];
}

/** The words that it quotes may run right to left. */
const sentence = (said) =>
  make(
    "p",
    {},
    said.split(/(?<=“)([^”]*)/).map((part, place) => (place % 2 ? isolated(part) : part)),
  );

function passageCard(passage) {
  const { vector, missed, shared, expanded } = passage;
  const standing = (rank, way) => (rank ? `rank ${number(rank)} by ${way}` : `not found by ${way}`);
  const ranks = dotted(
    standing(passage.dense_rank, "meaning"),
    standing(passage.bm25_rank, "words"),
  );
  const title = make("h3", {}, `#${passage.id} `, make("small", {}, origin(passage)));
  const rows = facts([
    missed.length && ["Asked, but lost", missed.map((word) => loss(word, ".missed"))],
    tokens("Holds", vector.holds),
    tokens("Shares", shared),
    expanded.length && tokens("The query adds", expanded),
    forgot(missed.length ? "Also forgot" : "Forgot", vector, missed),
  ]);
  const header = make("header", {}, title, make("span.note", {}, ranks));
  return make("article.card", {}, header, whole(vector), make("dl.facts", {}, rows));
}

const chip = (kind, word, detail) =>
  make(`span.token${kind}`, {}, isolated(word), " ", make("small", {}, detail));

const loss = ({ word, fate, rank }, kind = "") =>
  chip(kind, word, fate === "forgotten" ? number(rank) : fate);

function tokens(name, listed) {
  const chips = listed.map((each) =>
    chip(each.in_text ? "" : ".foreign", each.word, number(each.rank)),
  );
  return [name, chips.length ? chips : "nothing"];
}

function forgot(name, vector, listed = []) {
  const words = vector.forgot.filter(({ start }) => !listed.some((word) => word.start === start));
  return words.length && [name, words.slice(0, vector.holds.length).map((word) => loss(word))];
}

/** The text with its words marked, cut where the encoder stopped. Offsets count code points. */
function whole({ text, read, words }) {
  const characters = [...text];
  const edge = Math.max(read, ...words.filter(({ start }) => start < read).map(({ end }) => end));
  const stretch = (at, end) => {
    const parts = [];
    for (const word of words) {
      if (word.start < at || word.end > end) continue;
      parts.push(characters.slice(at, word.start).join(""), mark(word));
      at = word.end;
    }
    return [parts, characters.slice(at, end).join("")];
  };
  if (edge >= characters.length) return paragraph(stretch(0, edge));
  const end = edge + UNREAD_SHOWN;
  const said = `The encoder read only the first ${number(read)} of ${number(characters.length)} characters.`;
  return [
    paragraph(stretch(0, edge)),
    make("p.text.unread", { dir: "auto" }, stretch(edge, end), end < characters.length && "…"),
    make("p.note", {}, said),
  ];
}

function mark({ word, fate, rank, asked, shared }) {
  const kind = fate !== "held" ? "lost" : shared ? "shared" : "held";
  const title = rank ? `${fate}, rank ${number(rank)}` : fate;
  return make(`mark.${kind}${asked ? ".asked" : ""}`, { title }, word);
}
