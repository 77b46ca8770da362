// A map that pans and zooms. The crowd of all tracks lies on one canvas, the picked ones on another.

const EQUATOR_KM = 40075;
const [LEAST_ZOOM, MOST_ZOOM] = [500, 1.5e6]; // the width of the world, in pixels
const PICK_REACH_PX = 8;
const MOST_AIRPORTS = 400;
// The crowd is drawn over several frames, so that dragging stays smooth however large it is.
const POINTS_PER_FRAME = 8000;

class FlightMap {
  crowd = [];
  picked = [];
  moment = null;
  view = { x: 0, y: 0, zoom: LEAST_ZOOM };

  /** A track has a `pen`: its colour, width, opacity, dashes and whether a dot marks its start. */
  constructor(root, { world, airports, onPick }) {
    this.root = root;
    this.world = worldShapes(world);
    this.airports = airports.map((each) => ({
      ...each,
      x: mercatorX(each.longitude),
      y: mercatorY(each.latitude),
    }));
    [this.below, this.above] = [...root.querySelectorAll("canvas")].map((canvas) =>
      canvas.getContext("2d"),
    );
    this.listen(onPick);
    this.resize();
    new ResizeObserver(() => this.resize()).observe(root);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.resize());
  }

  show(crowd, picked) {
    // Pens of low rank lie on top, and the more tracks share a pen the fainter each is drawn.
    this.crowd = crowd.toSorted((one, other) => (other.pen.rank ?? 0) - (one.pen.rank ?? 0));
    this.picked = picked;
    this.sharing = new Map();
    for (const { pen } of crowd) this.sharing.set(pen, (this.sharing.get(pen) ?? 0) + 1);
    this.redraw();
  }

  /** Mark where each picked track is at this time; null for no marks. */
  showMoment(seconds) {
    this.moment = seconds;
    this.drawAbove();
  }

  frame(tracks) {
    if (tracks.length === 0) return;
    const { left, right, top, bottom } = bounds(tracks);
    const zoom = 0.8 * Math.min(this.width / (right - left), this.height / (bottom - top));
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    this.view = { x, y, zoom: clamp(zoom, LEAST_ZOOM, MOST_ZOOM / 10) };
    this.redraw();
  }

  pan(rightPx, downPx) {
    this.view.x -= rightPx / this.view.zoom;
    this.view.y = clamp(this.view.y - downPx / this.view.zoom, -0.5, 0.5);
    this.redraw();
  }

  /** Zoom so that the place under the given pixel stays there. */
  zoom(factor, atX = this.width / 2, atY = this.height / 2) {
    const before = this.view.zoom;
    this.view.zoom = clamp(before * factor, LEAST_ZOOM, MOST_ZOOM);
    const growth = this.view.zoom / before - 1;
    this.pan((this.width / 2 - atX) * growth, (this.height / 2 - atY) * growth);
  }

  listen(onPick) {
    const canvas = this.above.canvas;
    let drag = null;
    canvas.addEventListener("pointerdown", ({ pointerId, clientX, clientY }) => {
      canvas.setPointerCapture(pointerId);
      drag = { clientX, clientY, movedPx: 0 };
    });
    canvas.addEventListener("pointermove", ({ clientX, clientY }) => {
      if (!drag) return;
      const step = [clientX - drag.clientX, clientY - drag.clientY];
      drag = { clientX, clientY, movedPx: drag.movedPx + Math.hypot(...step) };
      this.pan(...step);
    });
    canvas.addEventListener("pointerup", ({ offsetX, offsetY }) => {
      const track = drag?.movedPx < 4 && this.trackAt(offsetX, offsetY);
      if (track) onPick(track);
    });
    canvas.addEventListener("lostpointercapture", () => (drag = null));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
    });
    canvas.addEventListener("keydown", (event) => {
      const way = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
      if (!way[event.key]) return;
      event.preventDefault();
      this.pan(...way[event.key].map((sign) => sign * 80));
    });
    for (const button of this.root.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.zoom(Number(button.dataset.zoom)));
    }
  }

  trackAt(xPx, yPx) {
    const { view } = this;
    const x = view.x + (xPx - this.width / 2) / view.zoom;
    const y = view.y + (yPx - this.height / 2) / view.zoom;
    let [nearest, reach] = [null, PICK_REACH_PX / view.zoom];
    for (const track of this.crowd) {
      const distance = distanceTo(track, x, y, reach);
      if (distance < reach) [nearest, reach] = [track, distance];
    }
    return nearest;
  }

  resize() {
    [this.width, this.height] = [this.root.clientWidth, this.root.clientHeight];
    for (const context of [this.below, this.above]) {
      context.canvas.width = this.width * devicePixelRatio;
      context.canvas.height = this.height * devicePixelRatio;
      context.scale(devicePixelRatio, devicePixelRatio);
      context.lineJoin = "round";
    }
    this.styles = getComputedStyle(this.root);
    this.redraw();
  }

  colour(name) {
    return this.styles.getPropertyValue(`--${name}`);
  }

  redraw() {
    cancelAnimationFrame(this.nextFrame);
    this.root.setAttribute("aria-busy", true);
    this.nextFrame = requestAnimationFrame(() => {
      this.drawLand();
      this.drawAbove();
      this.drawScale();
      this.drawCrowd(0);
    });
  }

  /** The pixel of a place, in the copy of the world that is nearest the middle of the view. */
  pixel(x, y) {
    const { view } = this;
    const east = x - view.x - Math.round(x - view.x);
    return [east * view.zoom + this.width / 2, (y - view.y) * view.zoom + this.height / 2];
  }

  /** Add a line to the context's path, once for each copy of the world in which it shows. */
  trace(context, line) {
    const { zoom } = this.view;
    const [left, top] = [this.view.x - this.width / 2 / zoom, this.view.y - this.height / 2 / zoom];
    if (line.bottom < top || line.top > top + this.height / zoom) return;
    const lastCopy = left + this.width / zoom - line.left;
    for (let copy = Math.ceil(left - line.right); copy <= lastCopy; copy++) {
      let [lastX, lastY] = [(line.x[0] + copy - left) * zoom, (line.y[0] - top) * zoom];
      context.moveTo(lastX, lastY);
      for (let at = 1; at < line.x.length; at++) {
        const x = (line.x[at] + copy - left) * zoom;
        const y = (line.y[at] - top) * zoom;
        if (Math.abs(x - lastX) + Math.abs(y - lastY) < 1.5) continue;
        context.lineTo((lastX = x), (lastY = y));
      }
    }
  }

  stroke(context, lines, { colour, width = 1, opacity = 1, dashes = [] }) {
    Object.assign(context, { strokeStyle: this.colour(colour), lineWidth: width });
    context.globalAlpha = opacity;
    context.setLineDash(dashes);
    context.beginPath();
    for (const line of lines) this.trace(context, line);
    context.stroke();
    context.setLineDash([]);
    context.globalAlpha = 1;
  }

  drawLand() {
    const context = this.below;
    context.clearRect(0, 0, this.width, this.height);
    this.stroke(context, this.world.land, { colour: "coast" });
    context.fillStyle = this.colour("land");
    context.fill("evenodd");
    this.stroke(context, this.world.borders, { colour: "border" });
  }

  drawCrowd(next) {
    const behind = this.picked.length > 0;
    for (let points = 0; next < this.crowd.length && points < POINTS_PER_FRAME; next++) {
      const track = this.crowd[next];
      const fellows = behind ? 2 * this.crowd.length : this.sharing.get(track.pen);
      const opacity = clamp(4 / Math.sqrt(fellows), 0.05, behind ? 0.4 : 0.8);
      this.stroke(this.below, [track], { colour: behind ? "faint" : track.pen.colour, opacity });
      points += track.length;
    }
    if (next < this.crowd.length) this.nextFrame = requestAnimationFrame(() => this.drawCrowd(next));
    else this.root.setAttribute("aria-busy", false);
  }

  drawAbove() {
    this.above.clearRect(0, 0, this.width, this.height);
    for (const track of this.picked) this.stroke(this.above, [track], track.pen);
    this.drawAirports();
    for (const { x, y, time, pen } of this.picked) {
      if (pen.startDot) this.drawDot(x[0], y[0], pen.colour, 5);
      if (this.moment === null || this.moment < time[0]) continue;
      const place = [x, y].map((axis) => interpolate(this.moment, time, axis));
      this.drawDot(...place, pen.colour, pen.name ? 5 : 2.5);
    }
  }

  drawDot(x, y, colour, radius) {
    const context = this.above;
    context.beginPath();
    context.arc(...this.pixel(x, y), radius, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: this.colour("card"), lineWidth: radius * 0.7 });
    context.fillStyle = this.colour(colour);
    context.stroke();
    context.fill();
  }

  /** Label the picked flight's airports, then the busiest others wherever there is room. */
  drawAirports() {
    const context = this.above;
    const { origin, destination } = this.picked[0]?.flight ?? {};
    const own = this.airports.filter(({ code }) => code === origin || code === destination);
    const taken = [];
    context.font = `600 11px ${this.styles.fontFamily}`;
    for (const airport of [...own, ...this.airports.slice(0, MOST_AIRPORTS)]) {
      const [x, y] = this.pixel(airport.x, airport.y);
      const hidden = x < 0 || y < 0 || x > this.width || y > this.height;
      if (hidden || taken.some(([u, v]) => Math.abs(u - x) < 70 && Math.abs(v - y) < 36)) continue;
      taken.push([x, y]);
      const colour = own.length === 0 || own.includes(airport) ? "ink" : "faint";
      this.drawDot(airport.x, airport.y, colour, 2.5);
      Object.assign(context, { strokeStyle: this.colour("land"), lineWidth: 3 });
      context.strokeText(airport.code, x + 7, y - 6);
      context.fillText(airport.code, x + 7, y - 6);
    }
  }

  drawScale() {
    const kmPerPx = EQUATOR_KM / Math.cosh(2 * Math.PI * this.view.y) / this.view.zoom;
    const km = roundStep(60 * kmPerPx);
    const bar = this.root.querySelector(".scale");
    bar.style.width = `${km / kmPerPx}px`;
    bar.textContent = `${number(km)} km`;
  }
}
