// The page of `skyrelay predict`.

const [data, world] = await Promise.all([unpack("data"), unpack("world")]);

function describePrediction(flight) {
  const { answered, last_seen, landing_time, landing_earliest, landing_latest } = flight;
  const source = flight.destination_source ? ` (${flight.destination_source})` : "";
  return facts([
    ["Landing", landing_time && `${day(landing_time)} ${clock(landing_time)} UTC`],
    ["80% interval", landing_earliest && `${clock(landing_earliest)} to ${clock(landing_latest)}`],
    ["Time to go", answered && landing_time && last_seen && duration(landing_time - last_seen)],
    ["Destination", flight.destination && flight.destination + source],
    ["Status", !answered && flight.status],
  ]);
}

const explorer = new Explorer(data, world, {
  figure: (flight) => (flight.landing_time ? clock(flight.landing_time) : "–"),
  inCrowd: (track) => track.kind !== "draw",
  detail: (flight) => ({
    tracks: [...flight.tracks],
    nodes: [describePrediction(flight), html("p", {}, flight.note ?? "")],
  }),
});

const first = explorer.flights.find((flight) => flight.answered);
if (first) explorer.select(first);
