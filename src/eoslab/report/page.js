// Plots the seeds behind the medians that the reader picks. Users' text only ever goes in as textContent.
const tree = JSON.parse(document.getElementById("numbers").textContent);
const selects = [...document.querySelectorAll("#explore select")];
const plot = document.getElementById("plot");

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
  const values = systems.flatMap((system) => Object.values(system.seeds));
  const low = Math.floor(Math.min(0, ...values)), high = Math.ceil(Math.max(1, ...values));
  const place = (mark, value) => (mark.style.left = `${2 + (96 * (value - low)) / (high - low)}%`);
  plot.replaceChildren();
  for (const domain of new Set(systems.map((system) => system.domain))) {
    add(plot, "h4", "", `On ${domain} examples`);
    for (const system of systems.filter((one) => one.domain === domain)) {
      const [row, track] = line(system.system, system.median.toFixed(2)), seeds = Object.entries(system.seeds);
      track.style.color = system.colour;
      place(add(track, "span", "bar"), system.median);
      for (const [, value] of seeds) place(add(track, "span", "seed"), value);
      add(row, "span", "seeds", seeds.map(([seed, value]) => `seed ${seed}: ${value.toFixed(2)}`).join(", "));
    }
  }
  const [, axis] = line("", "");
  for (const value of [low, (low + high) / 2, high]) place(add(axis, "span", "end", value), value);
  add(plot, "p", "note", `Bars are medians, and rings are seeds. Basis: ${[...new Set(systems.map((one) => one.basis))].join("; ")}.`);
}

function update() {
  let branch = tree;
  for (const select of selects) {
    const names = Object.keys(branch), chosen = names.includes(select.value) ? select.value : names[0];
    select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
    branch = branch[chosen];
  }
  plot.classList.toggle("medians", !document.getElementById("show-seeds").checked);
  draw(branch);
}

document.getElementById("explore").addEventListener("change", update);
update();
