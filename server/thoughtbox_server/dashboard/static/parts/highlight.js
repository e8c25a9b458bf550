// Marks the words of the current search in a text.

import { html } from "../vendor/htm-preact.js";
import { usePage } from "./hooks.js";

const WORD = /([\p{L}\p{N}]+)/u;
const MIN_PREFIX = 3;

// The server matches other forms of a word, and does not say where. This finds the regular ones.
const stemOf = (word) => word.toLowerCase().replace(/(?<=.{3})(ions?|ing|ed|es|e|s|ies|y)$/, "");

export function Highlighted({ text }) {
  const { q } = usePage().params;
  if (!q) return text;
  const stems = q.split(WORD).flatMap((word, index) => (index % 2 ? stemOf(word) : []));
  const isHit = (word) =>
    stems.some((stem) => (stem.length < MIN_PREFIX ? word === stem : word.startsWith(stem)));
  return text.split(WORD).map((part) => (isHit(part.toLowerCase()) ? html`<mark>${part}</mark>` : part));
}
