"use strict";
// The examples. Captions reach the page only as text nodes, so none can become markup.
const PAGE_SIZE = 10;
const formatted = (number) => number.toLocaleString("en");
const wordsOf = (text) => text.normalize("NFC").toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
const tokensOf = (caption) => caption.split(/\s+/).filter(Boolean);
const categoryAt = (letters, index) => letters.charCodeAt(index) - "a".charCodeAt(0);

// What was typed in quotes is one term of several words.
const termsOf = (search) => (search.match(/["“„][^"”“]*["”“]?|[^\s"“„]+/g) ?? [])
  .map(wordsOf).filter((term) => term.length);

// The numbers of the tokens that are part of an occurrence of any term.
function hitsIn(tokens, terms) {
  const words = tokens.flatMap((token, index) => wordsOf(token).map((word) => ({ word, index })));
  return new Set(terms.flatMap((term) => words.flatMap((_, start) =>
    term.every((word, step) => words[start + step]?.word === word)
      ? words.slice(start, start + term.length).map(({ index }) => index) : [])));
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

class Examples {
  constructor(data) {
    this.data = data;
    this.isTyping = false;
    const sign = data.higher_is_better ? 1 : -1;
    const score = (system, row) => sign * (system.scores[row] ?? NaN);
    const gain = (system, row) => score(system, row) - sign * (system.versions[0]?.scores[row] ?? NaN);
    const version = data.systems.flatMap((system) => system.versions)[0];
    // Each order's label, and the key that it sorts by, the largest first.
    this.orders = new Map(Object.entries({
      id: ["Image id", (system, row) => -row],
      best: [`Best ${data.metric}`, score],
      worst: [`Worst ${data.metric}`, (system, row) => -score(system, row)],
      ...(version && {
        helped: [`${version.gain} helped most`, gain],
        unhelped: [`${version.gain} helped least`, (system, row) => -gain(system, row)],
      }),
    }));
  }

  // What the address asks for, with defaults for whatever it leaves out or gets wrong.
  view() {
    const { state } = readAddress();
    const named = (name) => this.data.systems.find((system) => system.name === name);
    const system = named(state.get("system")) ?? named(this.data.first_system);
    const filter = system.filters.find(({ name }) => state.has(name));
    return {
      system,
      order: this.orders.has(state.get("order")) ? state.get("order") : "id",
      search: state.get("search") ?? "",
      colour: this.data.categories.indexOf(state.get("colour")),
      wrong: state.get("wrong"),
      missed: state.get("missed"),
      filter: filter ? { ...filter, word: state.get(filter.name) } : null,
      category: this.data.are_disjoint ? this.data.categories.indexOf(state.get("of")) : -1,
      page: Math.max(1, parseInt(state.get("page")) || 1),
    };
  }

  // An id may be typed as its file's name: "COCO_val2014_000000391895.jpg" finds 391895.
  matcher({ search, system }) {
    const typed = search.trim().toLowerCase();
    const ids = [typed, typed.replace(/\.\w+$/, ""), typed.match(/0*(\d+)(\.\w+)?$/)?.[1]];
    const isId = (row) => ids.includes(this.data.images[row].toLowerCase());
    if (!/\s/.test(typed) && this.data.images.some((_, row) => isId(row))) return isId;
    const terms = termsOf(search);
    const has = (row, term) => [system.captions[row], ...this.data.references[row]].some(
      (text) => ` ${wordsOf(text).join(" ")} `.includes(` ${term.join(" ")} `));
    return (row) => terms.every((term) => has(row, term));
  }

  // The same rule as in the table of wrong and missed words, so that the counts agree.
  hasError({ system, wrong, missed, category }, row) {
    const word = wrong ?? missed;
    const caption = [[system.captions[row], system.letters[row]]];
    const references = this.data.references[row].map(
      (text, index) => [text, this.data.reference_letters[row][index]]);
    const has = (side, wanted) => side.some(([text, letters]) => tokensOf(text).some(
      (token, index) => token === word && (wanted < 0 || categoryAt(letters, index) === wanted)));
    const [present, absent] = wrong === null ? [references, caption] : [caption, references];
    return has(present, category) && !has(absent, -1);
  }

  rows(view) {
    const matches = this.matcher(view);
    const isFiltered = view.wrong !== null || view.missed !== null;
    const rows = [...this.data.images.keys()].filter((row) =>
      view.system.captions[row] !== null && matches(row) &&
      (!view.filter || view.filter.words[row]?.includes(view.filter.word)) &&
      (!isFiltered || this.hasError(view, row)));
    const key = this.orders.get(view.order)[1];
    const keys = new Map(rows.map((row) => [row, key(view.system, row)]));
    const last = (row) => Number(Number.isNaN(keys.get(row)));
    return rows.sort((a, b) => last(a) - last(b) || keys.get(b) - keys.get(a) || 0);
  }

  // A system's marks on one caption. The data has four numbers for each.
  marks(system, row, side, reference = 0) {
    const kinds = this.data.mark_kinds;
    const numbers = system.marks[row] ?? [];
    const found = [];
    for (let at = 0; at < numbers.length; at += 4) {
      const [number, place, start, end] = numbers.slice(at, at + 4);
      if (kinds[number].side !== side || place !== reference) continue;
      const style = kinds.slice(0, number).filter((kind) => kind.side === side).length % 3;
      found.push({ ...kinds[number], style, start, end });
    }
    return found;
  }

  caption(view, text, letters, marks = []) {
    const line = element("div", "caption", text ? "" : "(empty)");
    Object.assign(line, { lang: this.data.language, dir: "auto" });
    const hits = hitsIn(tokensOf(text), termsOf(view.search));
    tokensOf(text).forEach((token, index) => {
      let word = token === (view.wrong ?? view.missed) ? element("b", "", token) : token;
      if (hits.has(index)) word = element("span", "hit", word);
      if (view.colour >= 0 && categoryAt(letters, index) === view.colour) {
        word = this.coloured(element("span", "word", word), view.colour);
      }
      for (const mark of marks.filter(({ start, end }) => start <= index && index < end)) {
        word = element("mark", `${mark.side} style-${mark.style}`, word);
        word.title = `${mark.metric}: ${mark.kind}`;
      }
      line.append(word, " ");
    });
    return line;
  }

  coloured(node, category) {
    node.style.setProperty("--colour", this.data.colours[category % this.data.colours.length]);
    return node;
  }

  // The references show only the chosen system's marks, so each system lists its own.
  referenceNotes(system, row) {
    const byKind = new Map();
    this.data.references[row].forEach((text, index) => {
      for (const { kind, start, end } of this.marks(system, row, "reference", index)) {
        byKind.set(kind, (byKind.get(kind) ?? new Set()).add(tokensOf(text).slice(start, end).join(" ")));
      }
    });
    return [...byKind].map(([kind, words]) => element("div", "note", `${kind}: ${[...words].join(", ")}`));
  }

  systemLines(view, system, row) {
    const line = (name, score, ...content) => element(
      "div", system === view.system ? "line chosen" : "line",
      element("div", "role", name, " ", element("span", "score", score?.toFixed(1) ?? "")),
      element("div", "", ...content));
    const lines = [line(
      system.name, system.scores[row],
      this.caption(view, system.captions[row], system.letters[row], this.marks(system, row, "prediction")),
      ...this.referenceNotes(system, row))];
    for (const { label, captions, scores, notes } of system === view.system ? system.versions : []) {
      if (captions[row] === null) continue;
      lines.push(line(label, scores[row], this.caption(view, captions[row], ""), element("div", "note", notes[row])));
    }
    return lines;
  }

  card(view, row) {
    const { images, references, reference_letters: letters, systems, pictures, metric } = this.data;
    const people = references[row].map((text, index) =>
      this.caption(view, text, letters[row][index], this.marks(view.system, row, "reference", index)));
    const others = systems.filter((system) => system !== view.system && system.captions[row] !== null);
    const lines = element(
      "div", "lines",
      references[row].some(Boolean)
        ? element("div", "line", element("div", "role", "references"), element("div", "", ...people)) : "",
      ...[view.system, ...others].flatMap((system) => this.systemLines(view, system, row)));
    const title = element("h3", "", `Image ${images[row]} `, element("span", "note", `with each caption's ${metric}`));
    const article = element("article", "", title, lines);
    if (Object.hasOwn(pictures, images[row])) {
      const picture = element("img", "picture");
      picture.alt = `Image ${images[row]}`;
      picture.addEventListener("error", () => picture.replaceWith(element("p", "note", "No picture.")));
      picture.src = pictures[images[row]] ?? "data:,";
      lines.before(picture);
    }
    return article;
  }

  // The controls are never replaced, only set, so the keyboard's focus stays where it is.
  draw() {
    const view = this.view();
    const rows = this.rows(view);
    this.pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
    this.page = Math.min(view.page, this.pages);
    const start = (this.page - 1) * PAGE_SIZE;
    const shown = rows.slice(start, start + PAGE_SIZE);
    byId("list").replaceChildren(...shown.map((row) => this.card(view, row)));
    byId("shown").textContent = rows.length
      ? `Showing ${formatted(start + 1)} to ${formatted(start + shown.length)} of ${formatted(rows.length)} images.`
      : `No image of ${view.system.name} matches.`;
    byId("system").selectedIndex = this.data.systems.indexOf(view.system);
    byId("sort").value = view.order;
    if (byId("search").value !== view.search) byId("search").value = view.search;
    [...byId("legend").children].forEach((button, index) =>
      button.setAttribute("aria-pressed", String(index === view.colour)));
    byId("filter").hidden = view.wrong === null && view.missed === null && !view.filter;
    byId("filter").firstChild.textContent = view.filter
      ? view.filter.sentence.replace(/{(system|word)}/g, (_, part) => part === "word" ? view.filter.word : view.system.name)
      : view.wrong === null
      ? `Only where a reference says “${view.missed}” and ${view.system.name} does not.`
      : `Only where ${view.system.name} says “${view.wrong}” and no reference does.`;
    byId("previous").setAttribute("aria-disabled", String(this.page === 1));
    byId("next").setAttribute("aria-disabled", String(this.page === this.pages));
  }

  // Typing makes one entry of the history for each search, or Back would go letter by letter.
  change(values, replaces = false) {
    const { state } = readAddress();
    for (const [name, value] of Object.entries({ page: null, ...values })) {
      if (value === null || value === "") state.delete(name);
      else state.set(name, value);
    }
    this.isTyping = "search" in values;
    goTo(addressOf("examples", state), replaces);
  }

  turn(step) {
    const page = this.page + step;
    if (page < 1 || page > this.pages) return;
    this.change({ page });
    byId("shown").scrollIntoView();
  }

  start() {
    const { systems, categories } = this.data;
    byId("system").append(...systems.map((system) => new Option(system.name)));
    byId("sort").append(...[...this.orders].map(([value, [label]]) => new Option(label, value)));
    categories.forEach((name, category) => {
      const button = this.coloured(element("button", "", name), category);
      button.addEventListener("click", () =>
        this.change({ colour: this.view().colour === category ? null : name, page: this.page }));
      byId("legend").append(button);
    });
    byId("controls").addEventListener("submit", (event) => event.preventDefault());
    byId("system").addEventListener("change", ({ target }) =>
      this.change({ system: systems[target.selectedIndex].name }));
    byId("sort").addEventListener("change", ({ target }) => this.change({ order: target.value }));
    byId("search").addEventListener("input", ({ target }) =>
      this.change({ search: target.value }, this.isTyping));
    for (const event of ["change", "blur"]) byId("search").addEventListener(event, () => (this.isTyping = false));
    // Typing over a selection starts a new search. The "select" event may come too late to tell.
    byId("search").addEventListener("beforeinput", ({ target }) => {
      if (target.selectionStart !== target.selectionEnd) this.isTyping = false;
    });
    addEventListener("popstate", () => (this.isTyping = false));
    byId("filter").lastChild.addEventListener("click", () => {
      const names = ["wrong", "missed", "of", ...this.view().system.filters.map(({ name }) => name)];
      this.change(Object.fromEntries(names.map((name) => [name, null])));
      byId("search").focus();
    });
    byId("previous").addEventListener("click", () => this.turn(-1));
    byId("next").addEventListener("click", () => this.turn(1));
    for (const event of ["address", "pageshow"]) addEventListener(event, () => this.draw());
    this.draw();
    if (readAddress().section === "examples") showSection();
  }
}

unpack("data").then((data) => new Examples(data).start());
