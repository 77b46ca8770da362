// Charts in SVG. A chart is two axes and some marks; a mark is { type, x, y, pen }.

const MARGIN = { left: 52, right: 14, top: 24, bottom: 38 };

const outline = (xs, ys) => xs.map((x, at) => `${x.toFixed(1)},${ys[at].toFixed(1)}`).join(" ");

// Each takes a mark whose coordinates are already pixels. Bands and bars reach down to `low`.
const MARKS = {
  line: ({ x, y, pen }) =>
    svg("polyline", {
      points: outline(x, y),
      "stroke-width": pen.width ?? 1,
      "stroke-dasharray": (pen.dashes ?? []).join(" "),
    }),
  band: ({ x, y, low }) =>
    svg("polygon", { points: outline([...x, ...x.toReversed()], [...y, ...low.toReversed()]) }),
  dots: ({ x, y, pen }) =>
    svg("g", {}, ...x.map((cx, at) => svg("circle", { cx, cy: y[at], r: pen.width ?? 2 }))),
  // A bar spans from its x to the next, so there is one more x than y.
  bars: ({ x, y, low }) => {
    const bar = (top, at) => {
      const width = Math.max(x[at + 1] - x[at] - 1.5, 0.5);
      return svg("rect", { x: x[at], y: top, width, height: low[at] - top, rx: 1.5 });
    };
    return svg("g", {}, ...y.map(bar));
  },
};

/** A linear scale over the values, with about one tick for each `gapPx`. */
function scale(axis, values, fromPx, toPx, gapPx) {
  let [low, high] = axis.range ?? extent(axis.zero ? [...values, [0]] : values);
  if (!(low < high)) [low, high] = Number.isFinite(low) ? [low, low + 1] : [0, 1];
  const rough = ((high - low) * gapPx) / Math.max(Math.abs(toPx - fromPx), gapPx);
  const step = axis.steps?.find((each) => each >= rough) ?? roundStep(rough);
  if (axis.zero) high *= 1.04;
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  const decimals = Math.max(0, -Math.floor(Math.log10(step)));
  return {
    ticks: axis.ticks ?? Array.from({ length: count }, (_, at) => (first + at) * step),
    format: axis.format ?? ((value) => number(value, decimals)),
    pixel: (value) => fromPx + ((value - low) / (high - low)) * (toPx - fromPx),
    value: (px) => clamp(low + ((px - fromPx) / (toPx - fromPx)) * (high - low), low, high),
  };
}

class Chart {
  /** `onHover` is told the x under the pointer, or null once the pointer has left. */
  constructor(root, onHover = () => {}) {
    Object.assign(this, { root, onHover });
    new ResizeObserver(() => this.plot && this.draw()).observe(root);
    root.addEventListener("pointermove", ({ clientX }) => {
      this.hover(this.x.value(clientX - root.getBoundingClientRect().left));
    });
    root.addEventListener("pointerleave", () => this.hover(null));
  }

  /** An axis has a `label`, and may have `zero`, `range`, `ticks`, `steps` and `format`. */
  show(x, y, marks) {
    this.plot = { x, y, marks };
    this.draw();
  }

  draw() {
    const { x, y, marks } = this.plot;
    const [width, height] = [this.root.clientWidth, this.root.clientHeight];
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    this.x = scale(x, marks.map((mark) => mark.x), MARGIN.left, right, 60);
    this.y = scale(y, marks.flatMap(({ y, low = y }) => [y, low]), bottom, MARGIN.top, 26);
    const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
    const rule = (tick) => {
      const at = this.y.pixel(tick);
      const line = svg("line", { x1: MARGIN.left, x2: right, y1: at, y2: at });
      return svg("g", {}, line, text(MARGIN.left - 8, at + 4, "end", this.y.format(tick)));
    };
    const label = (tick) => text(this.x.pixel(tick), bottom + 17, "middle", this.x.format(tick));
    this.cursor = svg("line", { class: "cursor", y1: MARGIN.top, y2: bottom, display: "none" });
    this.tip = html("div", { class: "tip" });
    const picture = svg(
      "svg",
      { width, height, role: "img", "aria-label": `${y.label} against ${x.label}` },
      ...this.y.ticks.map(rule),
      ...this.x.ticks.map(label),
      text(0, 11, "start", y.label),
      text(right, height - 3, "end", x.label),
      ...marks.map((mark) => this.drawMark(mark)),
      this.cursor,
    );
    this.root.replaceChildren(picture, this.tip);
  }

  drawMark({ type, x, y, low = y.map(() => 0), pen }) {
    const [ys, lows] = [y, low].map((values) => Array.from(values, this.y.pixel));
    const node = MARKS[type]({ x: Array.from(x, this.x.pixel), y: ys, low: lows, pen });
    node.classList.add(type);
    node.style.color = `var(--${pen.colour})`;
    node.style.fillOpacity = node.style.strokeOpacity = pen.opacity ?? 1;
    return node;
  }

  /** Read off every named line at this x. */
  hover(at) {
    const { x, y, marks } = this.plot;
    const reaches = (mark) => at !== null && mark.x[0] <= at && at <= mark.x.at(-1);
    const lines = marks.filter((mark) => mark.type === "line" && mark.pen.name && reaches(mark));
    const reading = (line) => {
      const value = number(interpolate(at, line.x, line.y), y.decimals);
      return html("div", {}, legendEntry(line.pen), html("b", {}, value));
    };
    const px = this.x.pixel(at);
    build(this.cursor, { x1: px, x2: px, display: lines.length > 0 ? "inline" : "none" }, []);
    const heading = lines.length > 0 ? [`${this.x.format(at)} ${x.unit ?? ""}`] : [];
    this.tip.replaceChildren(...heading, ...lines.map(reading));
    this.tip.style.left = `${px}px`;
    this.tip.classList.toggle("flipped", px > this.root.clientWidth / 2);
    this.onHover(at);
  }
}

function legendEntry({ name, colour, dashes, opacity = 1 }) {
  const key = html("i", { class: dashes ? "key dashed" : "key" });
  Object.assign(key.style, { color: `var(--${colour})`, opacity: Math.max(opacity, 0.4) });
  return html("span", {}, key, name);
}
