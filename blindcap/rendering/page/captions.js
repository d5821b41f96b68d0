"use strict";
// One caption as it was typed, with marks on it. Marks count tokens, so each token is first found
// among the typed characters. Captions reach the page only as text nodes, never as markup.
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const BRACKETS = { "-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}" };
const wordsOf = (text) => text.normalize("NFC").toLowerCase().match(WORD) ?? [];
const tokensOf = (caption) => caption.split(/\s+/).filter(Boolean);
const withBrackets = (text) => text.replace(/-[lr][rsc]b-/g, (name) => BRACKETS[name]);
const lettersOf = (text) => text.normalize("NFKD").toLowerCase().replace(/ς/g, "σ").replace(/[^\p{L}\p{M}\p{N}]/gu, "");

// What was typed in quotes is one term of several words.
const termsOf = (search) => (search.match(/["“„][^"”“]*["”“]?|[^\s"“„]+/g) ?? [])
  .map(wordsOf).filter((term) => term.length);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

class Caption {
  // `typed` is null for a caption that has only its tokens.
  constructor(tokens, typed = null) {
    this.tokens = tokens;
    this.text = (typed ?? withBrackets(tokens).replace(/ (n't|'s|'re)\b/g, "$1")).normalize("NFC");
  }

  // A term may be part of a word. Chinese is typed without spaces, so the tokens are searched too.
  has(term) {
    return [this.text, withBrackets(this.tokens)].some(
      (text) => wordsOf(text).join(" ").includes(term.join(" ")));
  }

  // For each token, its start and end in the text. One that cannot be found has no width.
  get places() {
    if (this.found) return this.found;
    const starts = [];
    const ends = [];
    let letters = "";
    let offset = 0;
    for (const character of this.text) {
      letters += lettersOf(character);
      while (starts.length < letters.length) {
        starts.push(offset);
        ends.push(offset + character.length);
      }
      offset += character.length;
    }
    let letter = 0;
    let end = 0;
    this.found = tokensOf(this.tokens).map(withBrackets).map((token) => {
      const wanted = lettersOf(token);
      const at = wanted ? letters.indexOf(wanted, letter) : this.text.indexOf(token, end);
      if (at < 0 || (!wanted && at > (starts[letter] ?? Infinity))) return [end, end];
      if (!wanted) return [at, (end = at + token.length)];
      letter = at + wanted.length;
      return [starts[at], (end = ends[letter - 1])];
    });
    return this.found;
  }

  // The characters of the tokens from `start` up to `end`.
  range(start, end) {
    return end > start && this.places[end - 1] ? [this.places[start][0], this.places[end - 1][1]] : [0, 0];
  }

  quote(start, end) {
    return this.text.slice(...this.range(start, end));
  }

  // The ranges of characters that are an occurrence of any term.
  hits(terms) {
    if (!terms.length) return [];
    const typed = [...this.text.matchAll(WORD)].map(
      ({ 0: word, index }) => ({ word: word.toLowerCase(), place: [index, index + word.length] }));
    const scored = tokensOf(this.tokens).map((word, index) => ({ word, place: this.places[index] }));
    const isHit = (words, term) => words.map(({ word }) => word).join(" ").includes(term.join(" "));
    return terms.flatMap((term) => {
      const [inText, inTokens] = [typed, scored].map((words) => words.flatMap(({ place }, start) =>
        words[start + term.length - 1] && isHit(words.slice(start, start + term.length), term)
          ? [[place[0], words[start + term.length - 1].place[1]]] : []));
      return inText.length ? inText : inTokens;
    });
  }

  // Each layer is a range of characters, and a function that wraps a node. Later ones go outside.
  drawn(layers) {
    const cuts = [...new Set([0, this.text.length, ...layers.flatMap(({ range }) => range)])].sort((a, b) => a - b);
    return cuts.slice(1).map((end, index) => layers
      .filter(({ range }) => range[0] <= cuts[index] && end <= range[1])
      .reduce((node, { wrap }) => wrap(node), this.text.slice(cuts[index], end)));
  }
}
