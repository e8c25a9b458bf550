// Markdown as elements, made from marked's tokens. No string ever becomes markup, and nothing is fetched.

import { h, html, useMemo, useState } from "../vendor/htm-preact.js";
import { lexer } from "../vendor/marked.js";
import { counted } from "./basics.js";
import { Highlighted } from "./highlight.js";

const PREVIEW_CHARS = 2000;
// Parsing some texts takes time in the square of their length, so a longer one is shown as written.
const MAX_PARSED_CHARS = 20_000;
const MAX_DEPTH = 20;
const FOLLOWABLE = /^(https?:\/\/|mailto:)/i;

/** A long text is folded, unless it `isWhole`. */
export function Markdown({ text, isWhole = false }) {
  const [isUnfolded, setUnfolded] = useState(false);
  const shown = isWhole || isUnfolded || !(text?.length > PREVIEW_CHARS) ? text : `${text.slice(0, PREVIEW_CHARS)}…`;
  const content = useMemo(() => shown && parsed(shown), [shown]);
  if (!text) return null;
  const unfold = () => setUnfolded(true);
  return html`<div class="markdown text">
    ${content}
    ${shown !== text && html`<button class="quiet" onClick=${unfold}>Show all ${counted(text.length, "character")}</button>`}
  </div>`;
}

function parsed(text) {
  if (text.length > MAX_PARSED_CHARS) return plain(text);
  try {
    return drawAll(lexer(text), 0);
  } catch {
    // Nested too deeply to parse or to draw.
    return plain(text);
  }
}

const plain = (text) => html`<${Highlighted} text=${text} />`;

function drawAll(tokens, depth) {
  if (depth > MAX_DEPTH) throw new RangeError("Nested too deeply");
  const inside = (token) => drawAll(token.tokens, depth + 1);
  // What is not listed, such as HTML, is shown as it was written.
  return tokens.map((token) => (Object.hasOwn(DRAWERS, token.type) ? DRAWERS[token.type](token, inside) : asWritten(token)));
}

const asWritten = ({ raw, block, type }) => (block || type === "def" ? h("p", null, plain(raw.trim())) : plain(raw));

const wrappedIn = (tag) => (token, inside) => h(tag, null, inside(token));

function link(token, content) {
  if (!FOLLOWABLE.test(token.href)) return plain(token.raw);
  return html`<a href=${token.href} title=${token.href} target="_blank" rel="noopener noreferrer">${content}</a>`;
}

function table({ header, rows }, inside) {
  const row = (tag, cells) => h("tr", null, cells.map((cell) => h(tag, { class: cell.align }, inside(cell))));
  return html`<div class="table" tabindex="0">
    <table>
      <thead>${row("th", header)}</thead>
      <tbody>${rows.map((cells) => row("td", cells))}</tbody>
    </table>
  </div>`;
}

const DRAWERS = {
  space: () => null,
  text: (token, inside) => (token.tokens ? inside(token) : plain(token.text)),
  // As written, since a backslash in a path or a pattern matters.
  escape: ({ raw }) => plain(raw),
  paragraph: wrappedIn("p"),
  blockquote: wrappedIn("blockquote"),
  strong: wrappedIn("strong"),
  em: wrappedIn("em"),
  // One tilde means "about" far more often than "struck out".
  del: (token, inside) => (token.raw.startsWith("~~") ? h("del", null, inside(token)) : ["~", inside(token), "~"]),
  // Below the page's own headings.
  heading: (token, inside) => h(`h${Math.min(token.depth + 2, 6)}`, null, inside(token)),
  hr: () => h("hr"),
  br: () => "\n",
  codespan: ({ text }) => h("code", null, plain(text)),
  code: ({ text }) => h("pre", { tabindex: 0 }, h("code", null, plain(text))),
  checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  list: ({ ordered, start, items }, inside) =>
    h(ordered ? "ol" : "ul", ordered ? { start } : null, items.map((item) => h("li", null, inside(item)))),
  link: (token, inside) => link(token, inside(token)),
  image: (token) => link(token, `Image: ${token.text || token.href}`),
  table,
};
