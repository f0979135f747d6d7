// Plots the seeds behind the medians that the reader picks, and helps with links, tables and files.
// Users' text only ever goes in as textContent.
const { tree, labels } = JSON.parse(document.getElementById("numbers").textContent);
const selects = [...document.querySelectorAll("#explore select")];
const plot = document.getElementById("plot");
const showSeeds = document.getElementById("show-seeds");
const statusBar = document.getElementById("status");

function say(text) {
  statusBar.textContent = text;
  statusBar.hidden = !text;
}

function add(parent, tag, className, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function line(name, median) {
  const row = add(plot, "div", "system");
  add(row, "span", "name", name);
  const track = add(row, "div", "track");
  add(row, "span", "median", median);
  return [row, track];
}

function systemOf([label, median, seeds, flagged]) {
  const [system, domain, colour, basis] = labels[label];
  return { system, domain, colour, basis, median, seeds, flagged };
}

function draw(systems) {
  // A flagged seed can be thousands of times the others, so it sits at the axis's end and does not stretch it.
  const seedsOf = (system) => Object.entries(system.seeds).map(([seed, value]) => ({ seed, value, flagged: system.flagged.includes(+seed) }));
  const every = systems.flatMap(seedsOf), sound = every.filter((one) => !one.flagged);
  const values = (sound.length ? sound : every).map((one) => one.value);
  const low = Math.floor(Math.min(0, ...values)), high = Math.ceil(Math.max(1, ...values));
  const place = (mark, value) => (mark.style.left = `${2 + 96 * Math.min(1, Math.max(0, (value - low) / (high - low)))}%`);
  plot.replaceChildren();
  for (const domain of new Set(systems.map((system) => system.domain))) {
    add(plot, "h4", "", `On ${domain}`);
    for (const system of systems.filter((one) => one.domain === domain)) {
      const [row, track] = line(system.system, system.median.toFixed(2)), seeds = seedsOf(system);
      track.style.color = system.colour;
      place(add(track, "span", "bar"), system.median);
      for (const one of seeds) place(add(track, "span", one.flagged ? "seed flagged" : "seed"), one.value);
      add(row, "span", "seeds", seeds.map((one) => `seed ${one.seed}: ${one.value.toFixed(2)}${one.flagged ? " (flagged)" : ""}`).join(", "));
    }
  }
  const [, axis] = line("", "");
  for (const value of [low, (low + high) / 2, high]) place(add(axis, "span", "end", value), value);
  add(plot, "p", "note", `Bars are medians, rings are seeds, and squares are flagged seeds, which may lie beyond the axis. Basis: ${[...new Set(systems.map((one) => one.basis))].join("; ")}.`);
}

// Returns the choices that the page lacks.
function update(wanted) {
  const missing = [];
  let branch = tree;
  for (const select of selects) {
    const names = Object.keys(branch), name = wanted.get(select.name), chosen = names.includes(name) ? name : names[0];
    if (name !== null && name !== chosen) missing.push(`${select.name} “${name}”`);
    select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
    branch = branch[chosen];
  }
  showSeeds.checked = wanted.get("seeds") !== "hidden";
  plot.classList.toggle("medians", !showSeeds.checked);
  draw(branch.map(systemOf));
  return missing;
}

function chosen() {
  const choices = new URLSearchParams(selects.map((select) => [select.name, select.value]));
  if (!showSeeds.checked) choices.set("seeds", "hidden");
  return choices;
}

// An address is `#name` for a table or figure, and `#explore?choices` for a plot.
function follow() {
  const [address, choices] = location.hash.slice(1).split("?");
  // This decodes as decodeURIComponent does, but leaves a stray % as it is.
  const name = new URLSearchParams(`name=${address.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("name");
  const missing = plot && (choices || !plot.hasChildNodes()) ? update(new URLSearchParams(choices)) : [];
  const target = document.getElementById(name);
  if (name && !target) missing.push(`part called “${name}”`);
  say(missing.length ? `This report has no ${missing.join(" and no ")}.` : "");
  for (let part = target; part; part = part.parentElement) if (part.tagName === "DETAILS") part.open = true;
  target?.scrollIntoView();
}

document.getElementById("explore")?.addEventListener("change", () => {
  update(chosen());
  history.replaceState(null, "", `#explore?${chosen()}`);
});
addEventListener("hashchange", follow);
follow();

// A cell's seeds, for readers who cannot hover.
for (const event of ["focusin", "click"]) {
  addEventListener(event, ({ target }) => target.matches("a") || say(target.matches("[data-key]") ? target.title : ""));
}

const marker = new ResizeObserver((changes) => {
  for (const { target } of changes) target.classList.toggle("overflows", target.scrollWidth > target.clientWidth + 1);
});
for (const box of document.querySelectorAll(".scroll")) marker.observe(box);

// The files of tables and figures are stored compressed.
document.querySelectorAll("a[data-gzip]").forEach(async (link) => {
  const packed = new Blob([Uint8Array.from(atob(link.dataset.gzip), (letter) => letter.charCodeAt(0))]);
  const file = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).blob();
  link.href = URL.createObjectURL(file);
});
