// The page of `skyrelay reproduce`.

const { charts } = await unpack("data");

for (const root of document.querySelectorAll("[data-chart]")) {
  const { x_label, y_label, lines, log_x } = charts[root.dataset.chart];
  const marks = Object.entries(lines).flatMap(([name, line], rank) => {
    const [x, colour] = [Array.from(line.x, log_x ? Math.log10 : Number), `route-${rank}`];
    const band = { type: "band", x, y: line.high, low: line.low, pen: { colour, opacity: 0.13 } };
    const mean = { type: "line", x, y: line.y, pen: { name, colour, width: 2 } };
    return line.high ? [band, mean] : [mean];
  });
  const decades = { steps: [1, 2, 5], format: (power) => String(+(10 ** power).toPrecision(3)) };
  const x = { label: x_label, ...(log_x && decades) };
  new Chart(root).show(x, { label: y_label, zero: true }, marks);
}
