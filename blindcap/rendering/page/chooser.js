"use strict";
// Everything about one system, or about two. Without scripts, and on paper, all of it shows.
function drawChoice() {
  const { state } = readAddress();
  const pairs = [...document.querySelectorAll("#chosen .pair")];
  const systems = [...document.querySelectorAll("#chosen .system")];
  const named = (name) => systems.find((part) => part.dataset.one === name);
  const start = pairs[0]?.dataset ?? systems[0].dataset;
  const isChosen = Boolean(named(state.get("one")));
  const one = isChosen ? state.get("one") : start.one;
  const asked = isChosen ? state.get("two") : start.two;
  const two = named(asked) && asked !== one ? asked : "";
  const pair = pairs.find(({ dataset }) => [dataset.one, dataset.two].every((name) => name === one || name === two));
  const shown = [pair, named(one), named(two)].filter(Boolean);
  for (const part of [...pairs, ...systems]) part.classList.toggle("unchosen", !shown.includes(part));
  shown.forEach((part, place) => (part.style.order = place));
  byId("no-pair").hidden = !two || Boolean(pair);
  byId("one").value = one;
  byId("two").value = two;
  byId("their-captions").setAttribute("href", `#examples&${new URLSearchParams({ system: one, ...(two && { beside: two }) })}`);
}

if (byId("chooser")) {  // A report on one system has none.
  byId("chooser").hidden = false;
  byId("chooser").addEventListener("change", () =>
    goTo(addressWith("systems", { one: byId("one").value, two: byId("two").value })));
  addEventListener("address", drawChoice);
  drawChoice();
}
showStart();
