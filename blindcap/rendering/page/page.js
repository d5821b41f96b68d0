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

// The entry that is left keeps the reader's place, for Back.
function goTo(target, replaces = false) {
  address = target;
  try {
    history.replaceState({ scroll: scrollY }, "");
    history[replaces ? "replaceState" : "pushState"](null, "", target);
  } catch { /* Such a frame. */ }
  dispatchEvent(new Event("address"));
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
  goTo(target.includes("&") ? target : addressOf(target.slice(1), readAddress().state));
  showSection();
});
addEventListener("popstate", ({ state }) => {
  address = location.hash;
  dispatchEvent(new Event("address"));
  if (state) scrollTo(0, state.scroll);
  else showSection();
});
showSection();

// Tables and figures are saved from the page's own copy, so that this works when the page is sent alone.
const files = unpack("files");

function save(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
}

for (const table of document.querySelectorAll(".table")) {
  const { stem } = table.dataset;
  const status = table.querySelector("[role=status]");
  table.querySelector(".files").addEventListener("click", async (event) => {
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
  }).observe(scroll);
}

// The panels, two in a row.
async function asPng(images) {
  await Promise.all(images.map((image) => ((image.loading = "eager"), image.decode())));
  const width = 1000;
  const height = Math.max(...images.map((image) => (width * image.naturalHeight) / image.naturalWidth));
  const canvas = document.createElement("canvas");
  canvas.width = width * Math.min(2, images.length);
  canvas.height = height * Math.ceil(images.length / 2);
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  images.forEach((image, index) => context.drawImage(
    image, width * (index % 2), height * (index >> 1), width, (width * image.naturalHeight) / image.naturalWidth));
  return new Promise((resolve) => canvas.toBlob(resolve));
}

for (const figure of document.querySelectorAll("figure")) {
  figure.querySelector(".files").addEventListener("click", async (event) => {
    const { stem } = figure.dataset;
    const form = event.target.dataset.save;
    if (!form) return;
    event.preventDefault();
    save(`${stem}.${form}`, form === "png"
      ? await asPng([...figure.querySelectorAll("img")])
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
