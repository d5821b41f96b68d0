"use strict";
// The address, the contents list, the tables' buttons, and printing.
const byId = (id) => document.getElementById(id);

async function unpack(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// All state lives in the address, as in "#examples&system=m2&order=lowest". A frame without an
// address of its own may not use the history, and there the state lives in this variable alone.
let address = location.hash;

function readAddress() {
  const [section, ...rest] = address.slice(1).split("&");
  return { section, state: new URLSearchParams(rest.join("&")) };
}

function addressOf(section, state) {
  return `#${section}${String(state) ? "&" : ""}${state}`;
}

// The reader's place is the scroll position together with the folds that are open, since opening
// one moves everything below it. Each entry of the history keeps both, and the focus, for Back and Forward.
const folds = [...document.querySelectorAll("details")];
const stops = [...document.querySelectorAll("a, button, select, input, summary")];
try {
  history.scrollRestoration = "manual";
} catch { /* Such a frame. */ }

function keepPlace() {
  try {
    const focus = stops.indexOf(document.activeElement);
    history.replaceState({ scroll: scrollY, open: folds.map((fold) => fold.open), focus }, "");
  } catch { /* Such a frame. */ }
}

function returnTo(place) {
  folds.forEach((fold, index) => (fold.open = place.open[index]));
  stops[place.focus]?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
}

function goTo(target, replaces = false) {
  address = target;
  keepPlace();
  try {
    history[replaces ? "replaceState" : "pushState"](history.state, "", target);
  } catch { /* Such a frame. */ }
  dispatchEvent(new Event("address"));
}

// The address with some values changed. An empty one is left out.
function addressWith(section, values) {
  const { state } = readAddress();
  for (const [name, value] of Object.entries(values)) {
    if (value === null || value === "") state.delete(name);
    else state.set(name, value);
  }
  return addressOf(section, state);
}

function showSection() {
  const section = byId(readAddress().section);
  if (!section) return;
  if (section instanceof HTMLDetailsElement) section.open = true;
  const start = section.querySelector("summary, h1, h2");
  if (start.tagName !== "SUMMARY") start.tabIndex = -1;
  start.focus({ preventScroll: true });
  section.scrollIntoView();
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!target || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  // A link keeps the chosen systems, which decide what stands above the reader's place.
  const [section, ...rest] = target.slice(1).split("&");
  const { state } = readAddress();
  const kept = rest.length ? [...state].filter(([name]) => name === "one" || name === "two") : [...state];
  goTo(addressOf(section, new URLSearchParams([...new URLSearchParams(rest.join("&")), ...kept])));
  showSection();
  keepPlace();
});
addEventListener("popstate", ({ state }) => {
  address = location.hash;
  dispatchEvent(new Event("address"));
  if (state) returnTo(state);
  else showSection();
});
addEventListener("scrollend", keepPlace);
addEventListener("pagehide", keepPlace);

// When the page is loaded again, the reader's place; otherwise the section that the address names.
const placeAtStart = history.state;

function showStart() {
  if (placeAtStart) returnTo(placeAtStart);
  else showSection();
}

// Tables and figures are saved from the page's own copy, so that this works when the page is sent alone.
const files = unpack("files");
const MOST_ROWS = 12;

function save(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
}

for (const table of document.querySelectorAll(".table")) {
  const { stem } = table.dataset;
  const status = table.querySelector("[role=status]");
  table.querySelector(".files")?.addEventListener("click", async (event) => {
    const { save: saved, copy: copied } = event.target.dataset;
    if (!saved && !copied) return;
    event.preventDefault();
    const text = (await files)[stem][saved ?? copied];
    if (saved) return save(`${stem}.${saved}`, text);
    try {
      await navigator.clipboard.writeText(text);
      status.textContent = "Copied.";
    } catch {
      status.textContent = "The browser does not allow copying here. Save the table instead.";
    }
  });
  const scroll = table.querySelector(".scroll");
  new ResizeObserver(() => {
    table.querySelector(".more").hidden = scroll.scrollWidth <= scroll.clientWidth + 1;
    scroll.tabIndex = table.querySelector(".more").hidden ? -1 : 0;
  }).observe(scroll);

  // A long table about all systems starts with the rows of the first one.
  const only = table.querySelector(".only");
  if (!only) continue;
  const rows = [...table.querySelectorAll("tr[data-system]")];
  const choice = only.querySelector("select");
  const showChosen = () =>
    rows.forEach((row) => row.classList.toggle("unchosen", Boolean(choice.value) && row.dataset.system !== choice.value));
  choice.selectedIndex = Number(rows.length > MOST_ROWS);
  choice.addEventListener("change", showChosen);
  only.hidden = false;
  showChosen();
}

async function asPng(image) {
  image.loading = "eager";
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = 1400;
  canvas.height = (canvas.width * image.naturalHeight) / image.naturalWidth;
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector(".files").addEventListener("click", async (event) => {
    const { stem } = figure.dataset;
    const form = event.target.dataset.save;
    if (!form) return;
    event.preventDefault();
    save(`${stem}.${form}`, form === "png"
      ? await asPng(figure.querySelector("img"))
      : Uint8Array.from(atob((await unpack("pdfs"))[stem]), (letter) => letter.charCodeAt(0)));
  });
}

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const part of folded) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of folded) part.open = false;
});
