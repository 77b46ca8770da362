// The list of flights, the map and the altitude profile, which all follow the picked flight.

const ROWS_AT_ONCE = 100;
const MOST_PROFILES = 200;
const CLOCK_STEPS_S = [60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];

// How each kind of track is drawn. Later ones lie on top.
const PENS = {
  draw: { colour: "draw", opacity: 0.45, width: 1.2 },
  great_circle: { name: "Great circle", colour: "great_circle", width: 1.5, dashes: [5, 4] },
  straight_line: { name: "Straight line", colour: "straight_line", width: 1.5, dashes: [5, 4] },
  filed_plan: { name: "Filed plan", colour: "filed_plan", width: 1.5 },
  nearest_flights: { name: "Nearest flights", colour: "nearest_flights", width: 1.5 },
  recorded: { name: "Recorded", colour: "recorded", width: 2 },
  model: { name: "Predicted", colour: "model", width: 2.5, startDot: true },
};

/** The small print under a flight's id. */
function caption({ flight_id, route, origin, destination, callsign }) {
  const way = route ?? ((origin ?? destination) && `${origin ?? "?"} → ${destination ?? "?"}`);
  return [way, !flight_id.includes(callsign) && callsign].filter(Boolean).join(" · ");
}

class Explorer {
  picked = null;

  /**
   * A page says how it wants flights shown:
   *   figure(flight): the number beside it in the list;
   *   inCrowd(track): whether the track shows while its flight is not picked;
   *   detail(flight, part): the `tracks` to draw once it is picked, and `nodes` that describe it;
   *   pen(track), optionally: how to draw it.
   */
  constructor(data, world, page) {
    this.page = page;
    this.root = document.querySelector(".explorer");
    this.flights = rowsOf(data.flights).map((flight) => ({ ...flight, tracks: [] }));
    for (const track of trackShapes(data.tracks).filter(({ length }) => length > 1)) {
      track.flight = this.flights[track.row];
      track.pen = page.pen?.(track) ?? PENS[track.kind];
      track.flight.tracks.push(track);
    }
    const airports = rowsOf(data.airports);
    const short = (name) => name.replace(/( International)? Airport$/, "");
    this.airportNames = new Map(airports.map(({ code, name }) => [code, short(name)]));
    const onPick = (track) => this.pick(track.flight);
    this.map = new FlightMap(this.part("map"), { world, airports, onPick });
    this.profile = new Chart(this.part("profile"), (time) => this.map.showMoment(time));

    const search = this.part("search");
    search.addEventListener("input", () => {
      const wanted = search.value.trim().toLowerCase();
      const words = (flight) => `${flight.flight_id} ${caption(flight)} ${this.journey(flight)}`;
      this.keep((flight) => words(flight).toLowerCase().includes(wanted));
    });
    this.part("reset").addEventListener("click", () => {
      search.value = "";
      this.keep(() => true);
    });
    this.part("more").addEventListener("click", () => this.listMore());
    this.keep(() => true);
  }

  part(name) {
    return this.root.querySelector(`.${name}`);
  }

  journey({ origin, destination }) {
    if (!origin && !destination) return "";
    return [origin, destination].map((code) => this.airportNames.get(code) ?? "?").join(" → ");
  }

  /** Show only the flights that pass a test, with none picked. */
  keep(test) {
    this.kept = this.flights.filter(test);
    this.crowd = this.kept.flatMap((flight) => flight.tracks.filter(this.page.inCrowd));
    this.picked = null;
    this.part("rows").replaceChildren();
    this.listMore();
    this.part("count").textContent = `${number(this.kept.length)} of ${number(this.flights.length)}`;
    this.map.show(this.crowd, []);
    this.map.frame(this.crowd);
    const hint = "Pick one in the list or on the map to see its own track and altitude profile.";
    const title = `${number(this.kept.length)} flight${this.kept.length === 1 ? "" : "s"}`;
    this.describe(title, "", [html("p", {}, hint)], this.crowd);
    this.plotCrowd();
  }

  /** Show one flight, and of it the part that the page numbers `part`. */
  select(flight, part = 0) {
    const { tracks, nodes } = this.page.detail(flight, part);
    const layer = (track) => Object.keys(PENS).indexOf(track.kind);
    tracks.sort((one, other) => layer(one) - layer(other));
    this.picked = flight;
    for (const row of this.part("rows").children) this.markRow(row);
    this.map.show(this.crowd, tracks);
    this.describe(flight.flight_id, this.journey(flight), nodes, tracks);
    this.profile.show(
      { label: "Time, UTC", unit: "UTC", format: clock, steps: CLOCK_STEPS_S },
      { label: "Altitude, ft", zero: true },
      tracks.map(({ time, altitude, pen }) => ({ type: "line", x: time, y: altitude, pen })),
    );
  }

  /** Select a flight and move the map to it. */
  pick(flight, part = 0) {
    this.select(flight, part);
    this.map.frame(this.map.picked);
  }

  reveal() {
    this.root.scrollIntoView({ behavior: "smooth", block: "center" });
  }

  listMore() {
    const rows = this.part("rows");
    for (const flight of this.kept.slice(rows.children.length).slice(0, ROWS_AT_ONCE)) {
      const row = html(
        "button",
        { class: "row", click: () => this.pick(flight) },
        html("strong", {}, flight.flight_id),
        html("small", {}, caption(flight)),
        html("span", {}, this.page.figure(flight)),
      );
      rows.append(this.markRow(Object.assign(row, { flight })));
    }
    this.part("more").hidden = rows.children.length === this.kept.length;
  }

  markRow(row) {
    return build(row, { "aria-pressed": row.flight === this.picked }, []);
  }

  describe(title, subtitle, nodes, tracks) {
    const heading = html("h3", {}, title);
    this.part("detail").replaceChildren(heading, html("p", {}, subtitle), ...nodes);
    const pens = [...new Set(tracks.map((track) => track.pen))].toReversed();
    pens.sort((one, other) => (one.rank ?? 0) - (other.rank ?? 0));
    const entries = pens.map((pen) => legendEntry({ name: "Draws", ...pen }));
    this.part("legend").replaceChildren(...entries);
  }

  plotCrowd() {
    const every = Math.ceil(this.kept.length / MOST_PROFILES);
    const flights = this.kept.filter((_, at) => at % every === 0);
    const opacity = clamp(3 / Math.sqrt(flights.length), 0.2, 0.9);
    const profiles = flights.flatMap((flight) => {
      const tracks = flight.tracks.filter(this.page.inCrowd);
      const [start] = extent(tracks.map((track) => track.time));
      return tracks.map(({ time, altitude, pen }) => ({
        type: "line",
        x: time.map((seconds) => (seconds - start) / 60),
        y: altitude,
        pen: { colour: pen.colour, opacity },
      }));
    });
    const y = { label: "Altitude, ft", zero: true };
    this.profile.show({ label: "Minutes from the first point" }, y, profiles);
  }
}
