// Plots the seeds behind the medians that the reader picks. Users' text only ever goes in as textContent.
const tree = JSON.parse(document.getElementById("numbers").textContent);
const selects = [...document.querySelectorAll("#explore select")];
const plot = document.getElementById("plot");
const showSeeds = document.getElementById("show-seeds");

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

function update(wanted) {
  let branch = tree;
  for (const select of selects) {
    const names = Object.keys(branch), name = wanted.get(select.name), chosen = names.includes(name) ? name : names[0];
    select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
    branch = branch[chosen];
  }
  showSeeds.checked = wanted.get("seeds") !== "hidden";
  plot.classList.toggle("medians", !showSeeds.checked);
  draw(branch);
}

function chosen() {
  const choices = new URLSearchParams(selects.map((select) => [select.name, select.value]));
  if (!showSeeds.checked) choices.set("seeds", "hidden");
  return choices;
}

// An address is `#name` for a table or figure, and `#explore?choices` for a plot.
function follow() {
  const [name, choices] = location.hash.slice(1).split("?");
  if (choices || !name || name === "explore" || !plot.hasChildNodes()) update(new URLSearchParams(choices));
  const target = document.getElementById(decodeURIComponent(name));
  for (let part = target; part; part = part.parentElement) if (part.tagName === "DETAILS") part.open = true;
  target?.scrollIntoView();
}

document.getElementById("explore").addEventListener("change", () => {
  update(chosen());
  history.pushState(null, "", `#explore?${chosen()}`);
});
addEventListener("hashchange", follow);
follow();
