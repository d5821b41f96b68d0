"use strict";
// Captions reach the page only through textContent, so none can become markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const PAGE = 20;
let limit = PAGE;
let marked = null;

function element(tag, text, className) {
  const node = document.createElement(tag);
  node.textContent = text;
  if (className) node.className = className;
  return node;
}

function coloured(node, category) {
  node.style.setProperty("--colour", data.colours[category % data.colours.length]);
  node.title = data.categories[category];
  return node;
}

function caption([tokens, letters]) {
  const line = element("div", tokens ? "" : "(empty)");
  tokens.split(" ").forEach((word, index) => {
    const category = letters.charCodeAt(index) - "a".charCodeAt(0);
    const paint = category >= 0 && (marked === null || marked === category);
    line.append(paint ? coloured(element("span", word, "word"), category) : word, " ");
  });
  return line;
}

function card(row, metric) {
  const article = element("article", "");
  const title = element("h3", `Image ${row.id} `);
  const gain = row.blind ? `, ${row.gain > 0 ? "+" : ""}${row.gain.toFixed(1)} over blind` : "";
  title.append(element("span", `${metric} ${row.score.toFixed(1)}${gain}`));
  const references = element("div", "", "references");
  references.append(...row.refs.map(caption));
  article.append(title);
  const parts = {
    System: caption(row.caption),
    Nouns: element("div", row.nouns || "(none)"),
    Blind: row.blind && caption(row.blind),
    References: references,
  };
  for (const [role, node] of Object.entries(parts)) {
    if (node) article.append(element("div", role, "role"), node);
  }
  return article;
}

const hasBlind = data.systems.some((system) => system.rows.some((row) => row.blind));
// The rows are stored from both ends inward: best, worst, second best, and so on.
const sorts = {
  [hasBlind ? "Sight helped most and least, in turn" : "Best and worst, in turn"]: () => 0,
  ...(hasBlind && {
    "Sight helped most": (a, b) => b.gain - a.gain,
    "Sight helped least": (a, b) => a.gain - b.gain,
  }),
  "Highest score": (a, b) => b.score - a.score,
  "Lowest score": (a, b) => a.score - b.score,
  "Image id": (a, b) => a.id.localeCompare(b.id, "en", { numeric: true }),
};

function draw() {
  const system = data.systems[byId("system").selectedIndex];
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = system.rows.filter((row) => {
    const texts = [row.caption, row.blind ?? [""], ...row.refs].map(([tokens]) => tokens);
    const text = `${row.id} ${texts.join(" ")}`.toLowerCase();
    return terms.every((term) => text.includes(term));
  });
  rows.sort(sorts[byId("sort").value]);
  byId("list").replaceChildren(...rows.slice(0, limit).map((row) => card(row, system.metric)));
  byId("more").hidden = rows.length <= limit;
  const count = (number) => number.toLocaleString("en");
  const held = system.rows.length < system.images
    ? ` This page holds the ${count(system.rows.length)} most extreme of ${count(system.images)} images.`
    : "";
  byId("shown").textContent =
    `Showing ${count(Math.min(limit, rows.length))} of ${count(rows.length)}, as tokenized.${held}`;
}

byId("system").append(...data.systems.map((system) => element("option", system.name)));
byId("sort").append(...Object.keys(sorts).map((name) => element("option", name)));
data.categories.forEach((name, category) => {
  const button = coloured(element("button", name), category);
  button.setAttribute("aria-pressed", "false");
  button.addEventListener("click", () => {
    marked = marked === category ? null : category;
    [...byId("legend").children].forEach((other, index) =>
      other.setAttribute("aria-pressed", String(index === marked)));
    draw();
  });
  byId("legend").append(button);
});
for (const id of ["system", "sort", "search"]) {
  byId(id).addEventListener("input", () => { limit = PAGE; draw(); });
}
byId("more").addEventListener("click", () => { limit += 2 * PAGE; draw(); });
draw();
