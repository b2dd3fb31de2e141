// Numbers, languages and origins in words.

import { isolated, make } from "./elements.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });
const TIMES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

/** Only an exact match reads 100%. */
export const matchScore = (score) =>
  score === 1 ? "Exact match" : `${Math.min(99, Math.round(score * 100))}% match`;

/** It is rounded down, so that only an exact match reads 100%. */
export const confidence = (value) => `${Math.floor(value * 100 + 1e-6)}% confidence`;

export function languageName(code) {
  try {
    return LANGUAGES.of(code);
  } catch {
    return code;
  }
}

export const pairName = (pair) =>
  `${languageName(pair.source_language)} → ${languageName(pair.target_language)}`;

export function origin({ file, page, line }) {
  if (!file) return "added directly";
  const place = page ? `, page ${page}` : line ? `, line ${line}` : "";
  return [isolated(file), place];
}

export const date = ({ time }) => make("time", { dateTime: time }, TIMES.format(new Date(time)));

export const dotted = (...parts) =>
  parts.filter(Boolean).map((part, place) => [place > 0 && " · ", part]);
