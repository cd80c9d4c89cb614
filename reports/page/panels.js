// Sweeps, training curves and estimates: a few lines, plots of one or two curves, and a table.

const PLOT_HEIGHT = 250;

function numberText(value) {
  const size = Math.abs(value);
  return size > 0 && size < 1e-3 ? value.toExponential(1).replace(".0", "") : String(Number(value.toPrecision(4)));
}

function quantityText(value, unit) {
  if (unit === "ns") return timeText(value).replace(/[\d.]+/, (digits) => Number(digits));
  return unit === "%" ? `${numberText(100 * value)}%` : `${numberText(value)} ${unit}`.trim();
}

function logTicks(low, high) {
  if (high / low < 5) return roundNumbers(low, high);
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const decades = Array.from({ length: last - first + 1 }, (_, i) => first + i)
    .filter((decade) => decade % Math.ceil((last - first) / 8) === 0);
  return decades.flatMap((decade) => (high / low < 300 ? [1, 2, 5] : [1]).map((n) => n * 10 ** decade))
    .filter((tick) => tick >= low && tick <= high);
}

function scaleOf([low, high], isLog, from, to) {
  const position = isLog ? Math.log : (value) => value;
  return (value) => from + (to - from) * (position(value) - position(low)) / (position(high) - position(low));
}

function yRange({ curves, isLogY }) {
  const [low, high] = rangeOf(curves.flatMap(({ y }) => y.flat()));
  return isLogY ? [low / 1.1, high * 1.1] : [0, high * 1.1];
}

// Base is a solid line with discs, and new a dashed one with open squares.
function marker(index, x, y) {
  return index === 0 ? shape("circle", { class: "marker", cx: x, cy: y, r: 3.5 })
    : shape("rect", { class: "marker", x: x - 3, y: y - 3, width: 6, height: 6 });
}

function drawCurve(plot, curve, index, toX, toY) {
  const points = curve.y.map((y, i) => y && { x: toX(plot.x[i]), ys: y.map(toY), isBest: plot.x[i] === curve.best });
  const line = points.map((point, i) => point ? `${points[i - 1] ? "L" : "M"}${point.x.toFixed(1)} ${point.ys[0].toFixed(1)}h0` : "");
  return shape("g", { class: `series${index}` },
    shape("path", { class: plot.isSweep ? "line" : "line dense", d: line.join("") }),
    plot.isSweep && points.filter(Boolean).flatMap(({ x, ys: [y, low, high], isBest }) => [
      shape("path", { class: "bar", d: `M${x - 4} ${low}h8M${x} ${low}V${high}M${x - 4} ${high}h8` }),
      marker(index, x, y),
      isBest && shape("circle", { class: "bar", cx: x, cy: y, r: 8 }),
    ]));
}

function drawCurves(plot, width, readout) {
  const box = { left: 76, right: width - 16, top: 20, bottom: PLOT_HEIGHT - 40 };
  const [xs, ys] = [rangeOf(plot.x), yRange(plot)];
  const toX = scaleOf(xs, plot.isSweep, box.left + 8, box.right);
  const toY = scaleOf(ys, plot.isLogY, box.bottom, box.top);
  const xTicks = plot.isSweep ? plot.x : roundNumbers(...xs).filter(Number.isInteger);
  const point = (event) => {
    const x = event.clientX - event.currentTarget.getBoundingClientRect().left;
    const i = plot.x.reduce((near, value, at) => Math.abs(toX(value) - x) < Math.abs(toX(plot.x[near]) - x) ? at : near, 0);
    readout.textContent = [`${plot.xLabel} ${plot.x[i]}`, ...plot.curves.map(({ name, y }) =>
      `${name.split(":")[0]} ${y[i] ? quantityText(y[i][0], plot.unit) : "–"}`)].join(" · ");
  };
  return shape("svg", { width, height: PLOT_HEIGHT, role: "img", "aria-label": `${plot.yLabel}, by ${plot.xLabel}`, onpointermove: point, onpointerdown: point },
    (plot.isLogY ? logTicks : roundNumbers)(...ys).map((tick) => [
      shape("line", { class: "grid", x1: box.left, x2: box.right, y1: toY(tick), y2: toY(tick) }),
      shape("text", { x: box.left - 6, y: toY(tick) + 4, "text-anchor": "end" }, quantityText(tick, plot.unit))]),
    withRoom(xTicks.map((tick) => ({ x: toX(tick), text: String(tick) }))).map(({ x, text }) => [
      shape("line", { class: "axis", x1: x, x2: x, y1: box.bottom, y2: box.bottom + 5 }),
      shape("text", { x, y: box.bottom + 18, "text-anchor": "middle" }, text)]),
    shape("line", { class: "axis", x1: box.left, x2: box.right, y1: box.bottom, y2: box.bottom }),
    shape("text", { x: (box.left + box.right) / 2, y: PLOT_HEIGHT - 5, "text-anchor": "middle" }, plot.xLabel + (plot.isSweep ? " (logarithmic)" : "")),
    plot.marks.map(([x]) => shape("g", { class: "change open" }, shape("line", { x1: toX(x), x2: toX(x), y1: box.top - 3, y2: box.bottom }))),
    withRoom(plot.marks.map(([x, text]) => labelAt(toX(x), text, width))).map(({ x, text }) =>
      shape("g", { class: "change open" }, shape("text", { x, y: box.top - 7, "text-anchor": "middle" }, text))),
    plot.curves.map((curve, index) => drawCurve(plot, curve, index, toX, toY)));
}

function plotCard(plot) {
  const canvas = element("div", { style: `height: ${PLOT_HEIGHT}px` });
  const readout = element("div", { class: "readout" }, plot.isSweep ? "A ring marks the best point. The bars are the intervals of the times, or their ranges after few rounds." : "");
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width > 100) canvas.replaceChildren(drawCurves(plot, contentRect.width, readout));
  }).observe(canvas);
  const legend = plot.curves.map(({ name }, index) => element("span", {},
    shape("svg", { width: 26, height: 10, class: `series${index}` }, shape("path", { class: "line", d: "M0 5H26" }), plot.isSweep && marker(index, 13, 5)), name));
  return element("div", { class: "card" }, element("h3", {}, plot.yLabel), element("div", { class: "legend" }, legend), canvas, readout);
}

function panelTable({ table, alignment }) {
  const line = (cells, tag) => element("tr", {}, cells.map(([text, tone], i) =>
    element(tag, { class: `${alignment[i]} ${tone}`, colspan: cells.length === 1 ? alignment.length : 1 }, text)));
  return element("div", { class: "card figures" }, element("table", {}, table.map((cells, i) => line(cells, i === 0 ? "th" : "td"))));
}

function panelsSection(panels) {
  const list = element("div");
  const more = showSome(list, panels, 12, (panel) => element("section", { class: "panel" },
    element("h2", {}, panel.title),
    panel.lines.map((line, i) => element("p", { class: i === 0 ? "" : "soft" }, line)),
    element("div", { class: "cards" }, panel.plots.map(plotCard), panel.table.length > 1 && panelTable(panel))));
  return element("div", {}, list, more);
}
