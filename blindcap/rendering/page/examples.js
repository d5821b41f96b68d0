"use strict";
// The examples: which images to show, in what order, and the controls for that.
const PAGE_SIZE = 10;
const MOST_LISTED_WORDS = 12;  // More are only marked where they stand.
const formatted = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${formatted(number)} ${noun}${number === 1 ? "" : "s"}`;
const categoryAt = (letters, index) => letters.charCodeAt(index) - "a".charCodeAt(0);

class Examples {
  constructor(data) {
    this.data = data;
    this.isTyping = false;
    this.wasDeleting = false;
    const sign = data.higher_is_better ? 1 : -1;
    const score = (system, row) => sign * (system.scores[row] ?? NaN);
    const gain = (system, row) => score(system, row) - sign * (system.versions[0]?.scores[row] ?? NaN);
    const version = data.systems.flatMap((system) => system.versions)[0];
    // Each order's label, and the key that it sorts by, the largest first.
    this.orders = new Map(Object.entries({
      id: ["By id", (system, row) => -row],
      best: [`Best ${data.metric}`, score],
      worst: [`Worst ${data.metric}`, (system, row) => -score(system, row)],
      ...(version && {
        helped: [`${version.gain} helped most`, gain],
        unhelped: [`${version.gain} helped least`, (system, row) => -gain(system, row)],
      }),
    }));
    data.systems[0].orders.forEach(({ name, label }, index) =>
      this.orders.set(name, [label, (system, row) => system.orders[index].values[row] ?? NaN]));
  }

  // What the address asks for, with defaults for whatever it leaves out or gets wrong.
  view() {
    const { state } = readAddress();
    const named = (name) => this.data.systems.find((system) => system.name === name);
    const system = named(state.get("system")) ?? named(this.data.first_system);
    const filter = system.filters.find(({ name }) => state.has(name));
    return {
      system,
      beside: state.get("beside") === system.name ? undefined : named(state.get("beside")),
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

  prediction(system, row) {
    return new Caption(system.captions[row], system.typed[row]);
  }

  references(row) {
    return this.data.references[row].map(
      (tokens, index) => new Caption(tokens, this.data.typed_references[row][index]));
  }

  // An id may be typed as its file's name: "COCO_val2014_000000391895.jpg" finds 391895.
  matcher({ search, system }) {
    const typed = search.trim().toLowerCase();
    const ids = [typed, typed.replace(/\.\w+$/, ""), typed.match(/0*(\d+)(\.\w+)?$/)?.[1]];
    const isId = (row) => ids.includes(this.data.images[row].toLowerCase());
    if (!/\s/.test(typed) && this.data.images.some((_, row) => isId(row))) return isId;
    const terms = termsOf(search);
    return (row) => terms.every((term) =>
      this.prediction(system, row).has(term) || this.references(row).some((caption) => caption.has(term)));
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

  mentions({ filter }, row) {
    return (filter.mentions[row] ?? []).filter(([word]) => word === filter.word);
  }

  rows(view) {
    const matches = this.matcher(view);
    const isAboutWord = view.wrong !== null || view.missed !== null;
    const rows = [...this.data.images.keys()].filter((row) =>
      view.system.captions[row] !== null && matches(row) &&
      (!view.filter || this.mentions(view, row).length) && (!isAboutWord || this.hasError(view, row)));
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
      const kind = kinds[number];
      if (kind.side !== side || place !== reference) continue;
      const style = kinds.slice(0, number).filter((other) => other.side === side && other.tone === kind.tone).length % 3;
      found.push({ ...kind, style, start, end, note: system.mark_notes[row]?.[at / 4] });
    }
    return found;
  }

  // After a link from a table, only the mentions that the table counts are marked in its system.
  ownMarks(view, system, row) {
    const marks = this.marks(system, row, "prediction");
    if (!view.filter || system !== view.system) return marks;
    const wanted = this.mentions(view, row);
    return marks.filter((mark) => wanted.some(([, start, end]) => mark.start === start && mark.end === end));
  }

  marked(mark, ...content) {
    const node = element("mark", `${mark.side} ${mark.tone} style-${mark.style}`, ...content);
    node.title = `${mark.metric}: ${mark.kind}${mark.note ? ` (${mark.note})` : ""}`;
    return node;
  }

  caption(view, caption, letters, marks = []) {
    const layers = [];
    tokensOf(caption.tokens).forEach((token, index) => {
      const add = (wrap) => layers.push({ range: caption.range(index, index + 1), wrap });
      if (token === (view.wrong ?? view.missed)) add((node) => element("b", "", node));
      if (view.colour >= 0 && categoryAt(letters, index) === view.colour) {
        add((node) => this.coloured(element("span", "word", node), view.colour));
      }
    });
    for (const range of caption.hits(termsOf(view.search))) {
      layers.push({ range, wrap: (node) => element("span", "hit", node) });
    }
    // A word may be in several facts. One that is in a wrong fact is not also marked right.
    const wrong = marks.filter(({ tone }) => tone === "bad");
    const isOverruled = (mark) => mark.tone !== "bad" && wrong.some(({ start, end }) => start <= mark.start && mark.end <= end);
    for (const mark of marks.filter((mark) => !isOverruled(mark))) {
      layers.push({ range: caption.range(mark.start, mark.end), wrap: (node) => this.marked(mark, node) });
    }
    const line = element("div", "caption", ...(caption.text.trim() ? caption.drawn(layers) : ["(empty)"]));
    return Object.assign(line, { lang: this.data.language, dir: "auto" });
  }

  coloured(node, category) {
    node.style.setProperty("--colour", this.data.colours[category % this.data.colours.length]);
    return node;
  }

  // The references show only the chosen system's marks, so each system lists its own few words.
  referenceNotes(system, row) {
    const byKind = new Map();
    this.references(row).forEach((caption, index) => {
      for (const { kind, start, end, note } of this.marks(system, row, "reference", index)) {
        if (note === undefined) byKind.set(kind, (byKind.get(kind) ?? new Set()).add(caption.quote(start, end).toLowerCase()));
      }
    });
    return [...byKind].filter(([, words]) => words.size <= MOST_LISTED_WORDS).map(([kind, words]) => element("div", "note", `${kind}: ${[...words].join(", ")}`));
  }

  // Each mark that has a note, beside that note.
  reasons(system, row) {
    const sides = [[this.prediction(system, row), this.marks(system, row, "prediction")],
      ...this.references(row).map((caption, index) => [caption, this.marks(system, row, "reference", index)])];
    const rows = sides.flatMap(([caption, marks]) => marks
      .filter(({ note }) => note !== undefined).sort((a, b) => a.start - b.start)
      .map((mark) => element("li", "",
        element("div", "", `${mark.kind.replaceAll("_", " ")}: `, this.marked(mark, caption.quote(mark.start, mark.end))),
        element("div", "note", mark.note))));
    if (!rows.length) return [];
    return [element("details", "reasons", element("summary", "note", "Each mark beside what decided it"), element("ul", "", ...rows))];
  }

  line(name, score, ...content) {
    const parts = name.split(/(?<=[_/.:+])(?=\p{L})/u).flatMap((part) => [part, element("wbr")]);
    return element("div", "line",
      element("div", "role", element("span", "", ...parts), " ", element("span", "score", score?.toFixed(1) ?? "")),
      element("div", "", ...content));
  }

  systemLines(view, system, row) {
    const own = this.caption(view, this.prediction(system, row), system.letters[row], this.ownMarks(view, system, row));
    const lines = [this.line(system.name, system.scores[row], own, ...this.referenceNotes(system, row), ...this.reasons(system, row))];
    if (system !== view.system) return lines;
    for (const { label, captions, scores, notes } of system.versions.filter(({ captions }) => captions[row] !== null)) {
      lines.push(this.line(label, scores[row],
        this.caption(view, new Caption(captions[row], captions[row]), ""), element("div", "note", withBrackets(notes[row]))));
    }
    for (const line of lines) line.classList.add("chosen");
    return lines;
  }

  // The value that put a card in its place, where no caption shows it.
  sortedBy({ system, order }, row) {
    const own = system.orders.find(({ name }) => name === order);
    if (own) return own.values[row] === null ? "" : `${own.counts}: ${Math.abs(own.values[row])}. `;
    const gain = order.endsWith("helped") ? this.orders.get("helped")[1](system, row) : NaN;
    return Number.isNaN(gain) ? "" : `Lead over its blind translation: ${gain.toFixed(1)}. `;
  }

  card(view, row) {
    const { images, reference_letters: letters, systems, pictures, metric, item } = this.data;
    const people = this.references(row).map((caption, index) =>
      this.caption(view, caption, letters[row][index], this.marks(view.system, row, "reference", index)));
    const others = (view.beside ? [view.beside] : systems).filter(
      (system) => system !== view.system && system.captions[row] !== null);
    const facts = view.system.lines.filter(({ texts }) => texts[row] !== null);
    const lines = element(
      "div", "lines",
      this.data.references[row].some(Boolean) ? this.line("references", null, ...people) : "",
      ...facts.map(({ label, texts }) => this.line(label, null, texts[row])),
      ...[view.system, ...others].flatMap((system) => this.systemLines(view, system, row)));
    const name = `${item[0].toUpperCase()}${item.slice(1)} ${images[row]}`;
    const title = element("h3", "", `${name} `, element("span", "note", `${this.sortedBy(view, row)}The number beside a caption is its ${metric}.`));
    const article = element("article", "", title, lines);
    if (Object.hasOwn(pictures, images[row])) {
      const picture = element("img", "picture");
      picture.alt = name;
      picture.addEventListener("error", () => picture.replaceWith(element("p", "note", "No picture.")));
      picture.src = pictures[images[row]] ?? "data:,";
      lines.before(picture);
    }
    return article;
  }

  // What narrows the examples, other than the search. It is empty if nothing does.
  restriction({ system, beside, filter, wrong, missed }) {
    if (filter) return filter.sentence.replace(/{(system|word)}/g, (_, part) => part === "word" ? filter.word : system.name);
    if (missed !== null) return `Only where a reference says “${missed}” and ${system.name} does not.`;
    if (wrong !== null) return `Only where ${system.name} says “${wrong}” and no reference does.`;
    return beside ? `Only the captions of ${system.name} and ${beside.name}.` : "";
  }

  // The controls are never replaced, only set, so the keyboard's focus stays where it is.
  draw() {
    const view = this.view();
    const rows = this.rows(view);
    const { item, items } = this.data;
    this.pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
    this.page = Math.min(view.page, this.pages);
    const start = (this.page - 1) * PAGE_SIZE;
    const shown = rows.slice(start, start + PAGE_SIZE);
    byId("list").replaceChildren(...shown.map((row) => this.card(view, row)));
    const mentions = view.filter && rows.reduce((sum, row) => sum + this.mentions(view, row).length, 0);
    byId("shown").textContent = rows.length
      ? `Showing ${formatted(start + 1)} to ${formatted(start + shown.length)} of ${formatted(rows.length)} ${items}` +
        (mentions ? `, which hold ${counted(mentions, "such mention")} in all.` : ".")
      : `No ${item} of ${view.system.name} matches.`;
    byId("system").selectedIndex = this.data.systems.indexOf(view.system);
    byId("sort").value = view.order;
    if (byId("search").value !== view.search) byId("search").value = view.search;
    [...byId("legend").children].forEach((button, index) =>
      button.setAttribute("aria-pressed", String(index === view.colour)));
    byId("filter").firstChild.textContent = this.restriction(view);
    byId("filter").hidden = !this.restriction(view);
    byId("previous").setAttribute("aria-disabled", String(this.page === 1));
    byId("next").setAttribute("aria-disabled", String(this.page === this.pages));
  }

  change(values, replaces = false) {
    this.isTyping = "search" in values;
    goTo(addressWith("examples", { page: null, ...values }), replaces);
  }

  // Typing makes one entry of the history for each search, or Back would go letter by letter.
  // Deleting starts a new one, so that the search which is being cleared stays in the history.
  typed({ target }) {
    const isDeleting = target.value.length < this.view().search.length;
    this.change({ search: target.value }, this.isTyping && (this.wasDeleting || !isDeleting));
    this.wasDeleting = isDeleting;
  }

  // The focus goes along to the top of the list, where Space scrolls and presses no button.
  turn(step) {
    const page = this.page + step;
    if (page < 1 || page > this.pages) return;
    this.change({ page });
    byId("shown").focus({ preventScroll: true });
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
    byId("search").addEventListener("input", (event) => this.typed(event));
    for (const event of ["change", "blur"]) byId("search").addEventListener(event, () => (this.isTyping = false));
    // Typing over a selection starts a new search. The "select" event may come too late to tell.
    byId("search").addEventListener("beforeinput", ({ target }) => {
      if (target.selectionStart !== target.selectionEnd) this.isTyping = false;
    });
    addEventListener("popstate", () => (this.isTyping = false));
    byId("filter").lastChild.addEventListener("click", () => {
      const names = ["wrong", "missed", "of", "beside", ...this.view().system.filters.map(({ name }) => name)];
      this.change(Object.fromEntries(names.map((name) => [name, null])));
      byId("search").focus();
    });
    byId("previous").addEventListener("click", () => this.turn(-1));
    byId("next").addEventListener("click", () => this.turn(1));
    for (const event of ["address", "pageshow"]) addEventListener(event, () => this.draw());
    this.draw();
    if (readAddress().section === "examples") showStart();
  }
}

unpack("data").then((data) => new Examples(data).start());
