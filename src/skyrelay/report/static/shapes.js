// Lines on the Web Mercator plane, where the world is one unit wide and repeats sideways.

const mercatorX = (longitude) => longitude / 360;
const mercatorY = (latitude) =>
  -Math.asinh(Math.tan((clamp(latitude, -85, 85) * Math.PI) / 180)) / (2 * Math.PI);

/** A line with its bounding box. It runs on past the antimeridian instead of jumping back. */
function shape(longitudes, latitudes) {
  const x = longitudes.map(mercatorX);
  const y = latitudes.map(mercatorY);
  for (let at = 1; at < x.length; at++) x[at] -= Math.round(x[at] - x[at - 1]);
  const [[left, right], [top, bottom]] = [extent([x]), extent([y])];
  return { x, y, left, right, top, bottom };
}

function runningSum(steps, unit) {
  let total = 0;
  return new Float64Array(steps).map((step) => (total += step) * unit);
}

/** The lines of world.json.gz. */
function worldShapes({ land, borders, stepsPerDegree }) {
  const axis = (steps, first) =>
    runningSum(steps.filter((_, at) => at % 2 === first), 1 / stepsPerDegree);
  const line = (steps) => shape(axis(steps, 0), axis(steps, 1));
  return { land: land.map(line), borders: borders.map(line) };
}

/** The tracks that drawing.py packed, each with its labels, times and altitudes. */
function trackShapes({ labels, steps, units }) {
  const [longitude, latitude, altitude, time] = ["longitude", "latitude", "altitude", "time"].map(
    (name) => runningSum(steps[name], units[name]),
  );
  let end = 0;
  return rowsOf(labels).map((track) => {
    const span = [end, (end += track.length)];
    return Object.assign(track, shape(longitude.subarray(...span), latitude.subarray(...span)), {
      altitude: altitude.subarray(...span),
      time: time.subarray(...span),
    });
  });
}

/** The box around some shapes, each taken in the copy of the world nearest to the first. */
function bounds(shapes) {
  const middle = (each) => (each.left + each.right) / 2;
  const sides = shapes.map((each) => {
    const shift = Math.round(middle(each) - middle(shapes[0]));
    return [each.left - shift, each.right - shift];
  });
  const [left, right] = extent(sides);
  const [top, bottom] = extent(shapes.map((each) => [each.top, each.bottom]));
  return { left, right, top, bottom };
}

/** The distance from a point to a line, or Infinity if its box is further off than `reach`. */
function distanceTo(line, x, y, reach) {
  x -= Math.round(x - (line.left + line.right) / 2);
  const outside = Math.max(line.left - x, x - line.right, line.top - y, y - line.bottom);
  let least = Infinity;
  for (let at = 1; outside < reach && at < line.x.length; at++) {
    const [legX, legY] = [line.x[at] - line.x[at - 1], line.y[at] - line.y[at - 1]];
    const [offX, offY] = [x - line.x[at - 1], y - line.y[at - 1]];
    const along = clamp((offX * legX + offY * legY) / (legX ** 2 + legY ** 2 || 1), 0, 1);
    least = Math.min(least, (offX - along * legX) ** 2 + (offY - along * legY) ** 2);
  }
  return Math.sqrt(least);
}
