"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const curve = data.curve;
const lowest = curve[0].threshold;
const slider = byId("slider");

const whole = (n) => Math.round(n).toLocaleString("en");
const brief = (n) => n.toLocaleString("en", { notation: "compact" });
const percent = (n) => (n === null ? "–" : `${(100 * n).toFixed(1)}%`);
const fraction = (n) => n.toFixed(3);
// Rounded down, so that a pair below the threshold never looks as if it had reached it.
const score = (n) => (n < 0 ? "–" : fraction(Math.floor(n * 1000 + 1e-6) / 1000));
const place = (threshold) => curve.findIndex((point) => point.threshold === threshold);

// Strings among the children become text nodes, so no value is ever parsed as markup.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS(byId("histogram").namespaceURI, tag), attributes, children);

function drawHistogram(at) {
  const svg = byId("histogram");
  const [left, right, top, bottom] = [48, svg.clientWidth - 24, 36, svg.clientHeight - 18];
  const x = (threshold) => left + ((threshold - lowest) / (1 - lowest)) * (right - left);
  const rows = curve.map((point, n) => (point.match_rate - (curve[n + 1]?.match_rate ?? 0)) * data.leftRows);
  // Exact matches would flatten every other bar, so theirs is cut short and labelled.
  const exact = rows.at(-1);
  const others = Math.max(...rows.slice(0, -1));
  const tallest = Math.max(others && exact > 2 * others ? others : Math.max(exact, others), 2) - 1e-6;
  const step = 2 * 10 ** Math.floor(Math.log10(tallest / 2) + 1e-3);
  const most = Math.ceil(tallest / step) * step;
  const y = (count) => bottom - Math.min(count / most, 1) * (bottom - top);
  const width = Math.min((right - left) / (curve.length - 1), 24);
  const parts = [];
  for (const count of [0, most / 2, most]) {
    parts.push(shape("line", { x1: left, x2: right + width, y1: y(count), y2: y(count) }));
    parts.push(shape("text", { x: left - 6, y: y(count) + 4, class: "end" }, brief(count)));
  }
  curve.forEach(({ threshold }, n) => {
    const box = { x: x(threshold) + 0.5, y: y(rows[n]), width: width - 1, height: bottom - y(rows[n]) };
    const tip = shape("title", {}, `${threshold.toFixed(2)}: ${whole(rows[n])} rows`);
    parts.push(shape("rect", { ...box, class: n >= at ? "kept" : "" }, tip));
    if (n % 10 === 0) parts.push(shape("text", { x: x(threshold), y: bottom + 15 }, threshold.toFixed(1)));
  });
  if (exact > most + 0.5) parts.push(shape("text", { x: right + width / 2, y: top - 4 }, `▲${brief(exact)}`));
  const mark = (threshold, kind, height, label) => {
    parts.push(shape("line", { x1: x(threshold), x2: x(threshold), y1: height + 4, y2: bottom, class: kind }));
    parts.push(shape("text", { x: x(threshold), y: height, class: kind }, label));
  };
  const now = curve[at].threshold;
  const crowded = now !== data.suggested && Math.abs(x(data.given) - x(data.suggested)) < 50;
  if (data.given >= lowest && data.given !== now) mark(data.given, "given", 27, crowded ? "" : "yours");
  if (data.suggested !== now) mark(data.suggested, "hint", 27, "suggested");
  mark(now, "now", 11, `threshold ${now.toFixed(2)}`);
  svg.replaceChildren(...parts);
}

const figures = [
  { key: "match_rate", title: "Match rate", format: percent, note: "left rows with a partner", most: 1 },
  { key: "output_rows", title: "Output rows", format: whole, note: data.outputNote },
  { key: "ambiguous_rows", title: "Ambiguous rows", format: whole, note: data.ambiguousNote },
  ...(data.metrics ? [{ key: "f1", title: "F1 on the labels", format: fraction, most: 1 }] : []),
];
for (const figure of figures) {
  figure.value = element("div", { id: figure.key, class: "figure" });
  figure.caption = element("p", { class: "quiet" });
  figure.svg = shape("svg", { role: "img", "aria-label": `${figure.title} by threshold` });
  const title = element("h2", {}, figure.title);
  byId("figures").append(element("section", {}, title, figure.value, figure.caption, figure.svg));
}

function drawFigure({ key, format, note, most, value, caption, svg }, at) {
  const values = curve.map((point) => point[key]);
  const highest = most ?? Math.max(...values, 1);
  const logarithmic = !most && highest > 50 * data.leftRows;
  const scaled = logarithmic ? Math.log1p : (n) => n;
  const [right, bottom] = [svg.clientWidth, svg.clientHeight - 14];
  const x = (n) => (n / (curve.length - 1)) * right;
  const y = (n) => bottom - (scaled(values[n]) / scaled(highest)) * (bottom - 8);
  value.textContent = format(values[at]);
  caption.textContent = note ?? `precision ${percent(curve[at].precision)}, recall ${percent(curve[at].recall)}`;
  svg.replaceChildren(
    shape("line", { x1: 0, x2: right, y1: bottom, y2: bottom }),
    shape("line", { x1: x(at), x2: x(at), y1: y(at), y2: bottom, class: "given" }),
    shape("polyline", { points: values.map((_, n) => `${x(n)},${y(n)}`).join(" ") }),
    shape("circle", { cx: x(at), cy: y(at), r: 4.5 }),
    shape("text", { x: 0, y: bottom + 13, class: "start" }, lowest.toFixed(1)),
    shape("text", { x: right / 2, y: bottom + 13 }, logarithmic ? "threshold (rows on a log scale)" : "threshold"),
    shape("text", { x: right, y: bottom + 13, class: "end" }, "1.0"),
  );
}

// A heading that starts with # is that of a column of numbers.
function fillTable(id, headings, rows) {
  const cell = (tag, n, content) =>
    element(tag, { class: headings[n][0] === "#" ? "number" : "" }, ...[content].flat());
  const head = element("tr", {}, ...headings.map((text, n) => cell("th", n, text.replace("#", ""))));
  const body = rows.map((row) => element("tr", {}, ...row.map((content, n) => cell("td", n, content))));
  byId(id).replaceChildren(...(rows.length ? [head, ...body] : [element("caption", { class: "quiet" }, "None")]));
}

function fillPairs(id, pairs) {
  const runs = (parts) => parts.map(([text, differs]) => (differs ? element("mark", {}, text) : text));
  const rows = pairs.slice(0, data.shown).map((pair) => [score(pair.score), runs(pair.left), runs(pair.right)]);
  fillTable(id, ["#Score", "Left", "Best right"], rows);
}

function draw() {
  const at = Number(slider.value);
  const { threshold } = curve[at];
  slider.setAttribute("aria-valuetext", threshold.toFixed(2));
  drawHistogram(at);
  for (const figure of figures) drawFigure(figure, at);
  fillPairs("above", data.pairs.filter((pair) => pair.score >= threshold));
  fillPairs("below", data.pairs.filter((pair) => pair.score < threshold).reverse());
  const unmatched = data.unmatched.filter((each) => each.score < threshold).slice(0, data.shown);
  const shown = (value) => (value.trim() ? value : element("i", {}, "missing"));
  const rows = unmatched.map((each) => [whole(each.rows), shown(each.value), each.nearest, score(each.score)]);
  fillTable("unmatched", ["#Rows", "Left", "Best right", "#Score"], rows);
  byId("config").textContent = data.config[at];
  const call = `fs.fuzzy_join(left, right, on, threshold=${threshold.toFixed(2)})`;
  byId("python").textContent = [call, ...data.config[at].split("\n").filter((line) => line[0] === "#")].join("\n");
}

function suggest() {
  slider.value = place(data.suggested);
  draw();
}

byId("subject").textContent = data.subject;
byId("reason").textContent = data.reason;
byId("suggested").textContent = `Suggested: ${data.suggested.toFixed(2)}`;
if (data.metrics) {
  const row = (m) => [m.metric, m.threshold.toFixed(2), percent(m.precision), percent(m.recall), fraction(m.f1)];
  fillTable("metrics", ["Metric", "#Threshold", "#Precision", "#Recall", "#F1"], data.metrics.map(row));
  byId("label-note").textContent = data.labelNote;
  byId("labelled").hidden = false;
}
slider.max = curve.length - 1;
slider.addEventListener("input", draw);
addEventListener("resize", draw);
byId("suggested").addEventListener("click", suggest);
suggest();
