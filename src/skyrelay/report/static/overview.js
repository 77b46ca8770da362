// The page of `skyrelay clean`.

const [data, world] = await Promise.all([unpack("data"), unpack("world")]);

const routePen = (name, colour, rank) => ({ name, colour, rank, width: 2.5 });
const routePens = new Map(
  data.colouredRoutes.map((route, rank) => [route, routePen(route, `route-${rank}`, rank)]),
);
const otherPen = routePen("Other routes", "route-other", routePens.size);

const explorer = new Explorer(data, world, {
  figure: (flight) => duration(flight.duration_s),
  inCrowd: () => true,
  pen: (track) => routePens.get(track.flight.route) ?? otherPen,
  detail: (flight) => ({
    tracks: [...flight.tracks],
    nodes: [
      facts([
        ["First point", `${day(flight.start)} ${clock(flight.start)} UTC`],
        ["Points", number(flight.points)],
        ["Longest gap", `${number(flight.longest_gap_s)} s`],
        ["Aircraft", flight.typecode],
        ["Ends", flight.arrives ? "at its destination" : "out of coverage"],
      ]),
    ],
  }),
});

for (const button of document.querySelectorAll("[data-route]")) {
  button.addEventListener("click", () => {
    explorer.keep((flight) => flight.route === button.dataset.route);
    explorer.reveal();
  });
}

for (const root of document.querySelectorAll("[data-histogram]")) {
  const { edges, counts, label, counted, names } = data.histograms[root.dataset.histogram];
  const named = names && { ticks: edges, format: (edge) => names[edge] };
  const bars = { type: "bars", x: edges, y: counts, pen: { colour: "model", opacity: 0.85 } };
  new Chart(root).show({ label, ...named }, { label: counted, zero: true }, [bars]);
}

const dots = (x, y) => [{ type: "dots", x, y, pen: { colour: "model", opacity: 0.3 } }];

const some = explorer.flights.filter((_, at, all) => at % Math.ceil(all.length / 2000) === 0);
new Chart(document.querySelector("#completeness")).show(
  { label: "Duration, min" },
  { label: "Points", zero: true },
  dots(some.map((flight) => flight.duration_s / 60), some.map((flight) => flight.points)),
);

const scatter = new Chart(document.querySelector("#scatter"));
const cells = [...document.querySelectorAll("[data-x]")];

function showPair(chosen) {
  const { x, y } = chosen.dataset;
  for (const cell of cells) cell.setAttribute("aria-pressed", cell === chosen);
  const pairs = rowsOf({ x: data.sample[x], y: data.sample[y] });
  const known = pairs.filter((pair) => pair.x !== null && pair.y !== null);
  const axes = [known.map((pair) => pair.x), known.map((pair) => pair.y)];
  scatter.show({ label: x }, { label: y }, dots(...axes));
}

for (const cell of cells) cell.addEventListener("click", () => showPair(cell));
if (cells.length > 0) showPair(cells[0]);
