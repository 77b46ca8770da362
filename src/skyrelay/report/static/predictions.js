// The page of `skyrelay predict`.

const [data, world] = await Promise.all([unpack("data"), unpack("world")]);

function describeDestination({ destination, destination_source: source, destination_confidence: sure }) {
  if (!destination) return "not known";
  if (sure) return `${destination}, inferred from the ${source}, ${number(100 * sure)}% sure`;
  return `${destination} (${source === "file" ? "from the file" : source})`;
}

function describePrediction(flight) {
  const { answered, last_seen, predicted_to, landing_time, landing_earliest, landing_latest } = flight;
  const moment = (seconds) => seconds && `${day(seconds)} ${clock(seconds)} UTC`;
  // A horizon may stop the line short of a landing that is predicted all the same.
  const stopsShort = answered && predicted_to !== landing_time;
  return facts([
    ["Landing", moment(landing_time)],
    ["80% interval", landing_earliest && `${clock(landing_earliest)} to ${clock(landing_latest)}`],
    ["Time to go", answered && landing_time && duration(landing_time - last_seen)],
    ["Last seen", stopsShort && moment(last_seen)],
    ["Predicted to", stopsShort && moment(predicted_to)],
    ["Destination", describeDestination(flight)],
    ["Status", !answered && flight.status],
  ]);
}

/** The landing time, or else how far ahead the flight was predicted. */
function outlook({ answered, last_seen, predicted_to, landing_time }) {
  if (landing_time) return clock(landing_time);
  return answered ? `+${duration(predicted_to - last_seen)}` : "–";
}

const explorer = new Explorer(data, world, {
  figure: outlook,
  inCrowd: (track) => track.kind !== "draw",
  detail: (flight) => ({
    tracks: [...flight.tracks],
    nodes: [describePrediction(flight), html("p", {}, flight.note ?? "")],
  }),
});

const first = explorer.flights.find((flight) => flight.answered);
if (first) explorer.select(first);
