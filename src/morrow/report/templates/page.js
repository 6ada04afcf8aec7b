"use strict";
const theme = JSON.parse(document.getElementById("theme").textContent);
const held = (parent) => JSON.parse(parent.querySelector("script").textContent);
const drawn = new Map(); // by figure: what vegaEmbed gave
const STACK_AXIS = 72; // the pixels left of each panel of a stacked chart
const PHONE = 700;

async function draw(figure) {
  const box = figure.querySelector(".chart"), spec = held(figure), width = box.clientWidth;
  if (spec.vconcat) for (const panel of spec.vconcat) panel.width = width - STACK_AXIS;
  else Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" } });
  const columns = figure.matches(".wide") && width < PHONE ? 3 : 0;
  Object.assign(spec, { padding: 2, config: { ...theme, legend: { ...theme.legend, columns } } });
  drawn.get(figure)?.finalize();
  drawn.set(figure, await vegaEmbed(box, spec, { actions: false, renderer: "svg" }));
  if (spec.layer?.some((layer) => layer.params?.[0].name === "zoom") && !figure.querySelector(".zoom")) addZoom(figure);
}

function addZoom(figure) {
  const bar = Object.assign(document.createElement("div"), { className: "zoom" });
  for (const [text, title, factor] of [["+", "Zoom in", 0.5], ["−", "Zoom out", 2], ["Reset", "Reset the zoom"]]) {
    const button = Object.assign(document.createElement("button"), { textContent: text, title, ariaLabel: title });
    button.onclick = () => {
      if (!factor) return later([figure]);
      // About the right-hand end, since the latest points matter most.
      const { view } = drawn.get(figure), [from, to] = view.scale("x").domain().map(Number);
      view.signal("zoom_time", [to - (to - from) * factor, to]).runAsync();
    };
    bar.append(button);
  }
  figure.append(bar);
}

// One chart at a time, from the top, so that the answer shows before the rest is ready.
let queue = Promise.resolve(), waiting = 0;
function later(figures) {
  document.body.ariaBusy = "true";
  waiting += 1;
  queue = queue.then(async () => {
    for (const figure of figures) {
      if (figure.isConnected) await draw(figure).catch(console.error);
      await new Promise((resume) => setTimeout(resume));
    }
    document.body.ariaBusy = String(--waiting > 0);
  });
}

const picker = document.getElementById("picker");
function pick(index) {
  const panel = picker.querySelector(":scope > .blocks");
  for (const figure of panel.querySelectorAll("figure")) {
    drawn.get(figure)?.finalize();
    drawn.delete(figure);
  }
  picker.querySelector("select").value = index;
  panel.replaceChildren(picker.querySelectorAll("template")[index].content.cloneNode(true));
  return [...panel.querySelectorAll("figure")];
}

function sortBy(heading) {
  const table = heading.closest("table"), rising = heading.ariaSort !== "ascending";
  for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
  heading.ariaSort = rising ? "ascending" : "descending";
  const byText = new Intl.Collator(undefined, { numeric: true }).compare, sign = rising ? 1 : -1;
  const rows = [...table.tBodies[0].rows].sort((...pair) => {
    const [a, b] = pair.map((row) => row.cells[heading.cellIndex]);
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent; // blanks last
    return sign * (a.dataset.value ? a.dataset.value - b.dataset.value : byText(a.textContent, b.textContent));
  });
  table.tBodies[0].append(...rows);
}

function save(button) {
  const href = URL.createObjectURL(new Blob([held(button.parentNode)], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: button.dataset.name }).click();
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-pick]")) later(pick(target.dataset.pick));
  else if (target.matches(".sortable th button")) sortBy(target.parentNode);
  else if (target.matches(".download button")) save(target);
});
if (picker) {
  const select = picker.querySelector("select");
  select.onchange = () => later(pick(select.value));
  pick(select.value);
}

const main = document.querySelector("main"), everything = () => [...main.querySelectorAll("figure")];
let width = main.clientWidth, pause;
addEventListener("resize", () => {
  clearTimeout(pause);
  pause = setTimeout(() => width !== (width = main.clientWidth) && later(everything()), 150);
});
later(everything());
