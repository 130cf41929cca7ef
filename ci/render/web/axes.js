// Linear scales, and axes with round ticks.

// Maps [low, high] to the pixels [from, to]; invert() maps back.
function linearScale(low, high, from, to) {
  const span = high - low || 1;
  const scale = (value) => from + ((value - low) / span) * (to - from);
  const invert = (pixel) => low + ((pixel - from) / (to - from)) * span;
  return Object.assign(scale, { low, high, from, to, invert });
}

// Multiples of 1, 2 or 5 times a power of ten, at least `spacing` pixels and `leastStep` apart.
function ticksOf(scale, spacing, leastStep = 0) {
  const count = Math.max(1, Math.abs(scale.to - scale.from) / spacing);
  const rough = Math.max((scale.high - scale.low) / count, leastStep);
  if (!(rough > 0 && Number.isFinite(rough))) return [scale.low];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(scale.low / step);
  const length = Math.floor(scale.high / step) - first + 1;
  return Array.from({ length }, (_, i) => (first + i) * step);
}

// [value, label] for a scale in ms: one unit for all, and the decimals that tell them apart.
function timeTicks(scale, spacing) {
  const values = ticksOf(scale, spacing);
  const [name, size] = unitFor(Math.max(Math.abs(scale.low), Math.abs(scale.high)), TIME_UNITS);
  const step = values.length > 1 ? values[1] - values[0] : (scale.high - scale.low) / 2 || size / 100;
  const decimals = Math.min(9, Math.max(0, -Math.floor(Math.log10(step / size) + 1e-6)));
  return values.map((value) => [value, value === 0 ? "0" : `${(value / size).toFixed(decimals)} ${name}`]);
}

// Grid lines from `left` to `right`, labelled on the left. `ticks` are [value, label].
function leftAxis(scale, ticks, left, right) {
  return svg("g", { class: "axis" }, ticks.map(([value, label]) => [
    svg("line", { x1: left, x2: right, y1: scale(value), y2: scale(value) }),
    svg("text", { x: left - 8, y: scale(value) + 4, "text-anchor": "end" }, label),
  ]));
}

// Grid lines from `top` to `bottom`, labelled below.
function bottomAxis(scale, ticks, top, bottom) {
  return svg("g", { class: "axis" }, ticks.map(([value, label]) => [
    svg("line", { x1: scale(value), x2: scale(value), y1: top, y2: bottom }),
    svg("text", { x: scale(value), y: bottom + 16, "text-anchor": "middle" }, label),
  ]));
}
