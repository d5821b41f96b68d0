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

// All state lives in the address, as in "#examples&system=m2&order=lowest".
function readAddress() {
  const [section, ...rest] = location.hash.slice(1).split("&");
  return { section, state: new URLSearchParams(rest.join("&")) };
}

function addressOf(section, state) {
  return `#${section}${String(state) ? "&" : ""}${state}`;
}

function showSection() {
  const section = byId(readAddress().section);
  if (!section) return;
  if (section instanceof HTMLDetailsElement) section.open = true;
  section.scrollIntoView();
}

for (const link of document.querySelectorAll("a[href^='#']:not([href*='&'])")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    location.hash = addressOf(link.getAttribute("href").slice(1), readAddress().state);
    showSection();
  });
}
addEventListener("hashchange", showSection);
showSection();

// Tables are saved from the page's own copy, so that this works when the page is sent alone.
const files = unpack("files");

function save(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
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

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const part of folded) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of folded) part.open = false;
});
