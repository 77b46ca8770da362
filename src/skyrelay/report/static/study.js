// The page of `skyrelay reproduce`.

const { charts } = await unpack("data");

for (const root of document.querySelectorAll("[data-chart]")) {
  const { x_label, y_label, lines } = charts[root.dataset.chart];
  const marks = Object.entries(lines).map(([name, { x, y }], rank) => {
    return { type: "line", x, y, pen: { name, colour: `route-${rank}`, width: 2 } };
  });
  new Chart(root).show({ label: x_label }, { label: y_label, zero: true }, marks);
}
