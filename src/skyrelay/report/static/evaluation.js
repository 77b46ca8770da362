// The page of `skyrelay evaluate`.

const [data, world] = await Promise.all([unpack("data"), unpack("world")]);

const queriesOf = data.flights.flight_id.map(() => []);
for (const query of rowsOf(data.queries)) queriesOf[query.row].push(query);

const methodPen = (method) => ({ ...PENS[method], name: data.methods[method], width: 2 });

function cutChoices(flight, chosen) {
  const choice = ({ phase, asked_at }, part) => {
    const attributes = { "aria-pressed": part === chosen, click: () => explorer.select(flight, part) };
    return html("button", attributes, data.phases[phase], html("small", {}, clock(asked_at)));
  };
  return html("div", { class: "choices" }, ...queriesOf[flight.row].map(choice));
}

function queryErrors(query) {
  const figures = Object.entries(data.headline);
  const heading = ([, { label, unit }]) => html("th", {}, label.split(" ")[0], html("small", {}, unit));
  const row = (method) => {
    const cell = ([name, { decimals }]) => html("td", {}, number(query[`${method}.${name}`], decimals));
    return html("tr", {}, html("th", {}, legendEntry(methodPen(method))), ...figures.map(cell));
  };
  const rows = Object.keys(data.methods).map(row);
  return html("table", {}, html("tr", {}, html("th"), ...figures.map(heading)), ...rows);
}

const explorer = new Explorer(data, world, {
  figure: (flight) => `${number(flight.position_km, 1)} km`,
  inCrowd: ({ kind, part }) => kind === "recorded" || (kind === "model" && part === 0),
  detail: (flight, part) => ({
    tracks: flight.tracks.filter((track) => track.kind === "recorded" || track.part === part),
    nodes: [cutChoices(flight, part), queryErrors(queriesOf[flight.row][part])],
  }),
});

for (const button of document.querySelectorAll("[data-row]")) {
  button.addEventListener("click", () => {
    explorer.pick(explorer.flights[button.dataset.row], Number(button.dataset.part));
    explorer.reveal();
  });
}

/** A line through some means, over the band of their confidence intervals. */
function meansWithBand(rows, x, pen, factor = 1) {
  const column = (name) => rows.map((row) => factor * (row[name] ?? row.mean));
  const band = { colour: pen.colour, opacity: 0.13 };
  return [
    { type: "band", x, y: column("high"), low: column("low"), pen: band },
    { type: "line", x, y: column("mean"), pen },
    { type: "dots", x, y: column("mean"), pen: { colour: pen.colour, width: 2.5 } },
  ];
}

for (const root of document.querySelectorAll("[data-ahead]")) {
  const { ahead: figure, unit, decimals } = root.dataset;
  const marks = Object.keys(data.methods).toReversed().flatMap((method) => {
    const rows = rowsOf(data.ahead).filter((row) => row.figure === figure && row.method === method);
    return meansWithBand(rows, rows.map((row) => row.middle_min), methodPen(method));
  });
  const x = { label: figure === "eta_min" ? "Minutes before landing" : "Minutes ahead", unit: "min", zero: true };
  new Chart(root).show(x, { label: unit, zero: true, decimals: Number(decimals) }, marks);
}

if (data.calibration) {
  const rows = rowsOf(data.calibration);
  const ideal = { name: "Ideal", colour: "faint", dashes: [4, 4] };
  new Chart(document.querySelector("#calibration")).show(
    { label: "Interval of the draws, %", unit: "%", range: [0, 100] },
    { label: "Landings inside it, %", range: [0, 100] },
    [
      { type: "line", x: [0, 100], y: [0, 100], pen: ideal },
      ...meansWithBand(rows, rows.map((row) => 100 * row.level), methodPen("model"), 100),
    ],
  );
}
