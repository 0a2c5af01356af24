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
  if (data.given >= lowest && Math.abs(data.given - now) > 0.005) mark(data.given, "given", 27, crowded ? "" : "yours");
  if (data.suggested !== now) mark(data.suggested, "hint", 27, "suggested");
  mark(now, "now", 11, `threshold ${now.toFixed(2)}`);
  svg.replaceChildren(...parts);
}

const words = data.grouping
  ? ["Rows by the score at which they first join another", "Just above: merged", "Just below: apart", "Commonest values left alone"]
  : ["Left rows by the score of their best match", "Just above: matched", "Just below: not matched", "Commonest unmatched values"];
["histogram", "above", "below", "unmatched"].forEach((id, n) => byId(`${id}-title`).append(words[n]));

const partnered = data.grouping ? "rows that share a group" : "left rows with a partner";
const figures = [
  { key: "match_rate", title: "Match rate", format: percent, note: partnered, most: 1 },
  { key: "groups", title: "Groups", format: whole, note: "about so many, counting those of one row" },
  { key: "output_rows", title: "Output rows", format: whole, note: data.outputNote },
  { key: "ambiguous_rows", title: "Ambiguous rows", format: whole, note: data.ambiguousNote },
  { key: "f1", title: "F1 on the labels", format: fraction, most: 1 },
].filter(({ key }) => key in curve[0]);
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
  const { precision, recall } = curve[at];
  caption.textContent = note ?? `Precision ${percent(precision)}, recall ${percent(recall)}. ${data.labelNote}`;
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

function fillPairs(id, pairs, empty) {
  const kinds = [null, "respelt", "unshared"];
  const missing = () => element("i", { class: "quiet" }, "missing");
  const runs = (parts) =>
    parts.length ? parts.map(([text, kind]) => (kind ? element("mark", { class: kinds[kind] }, text) : text)) : [missing()];
  const line = ({ name, left, right, part, most }) =>
    element(
      "tr",
      {},
      element("td", { class: "name" }, name),
      element("td", {}, ...runs(left)),
      element("td", {}, ...runs(right)),
      most
        ? element("td", { class: "part", title: `of ${most.toFixed(2)}` }, element("meter", { value: part / most }), ` ${part.toFixed(2)}`)
        : element("td", { class: "part quiet" }, "no weight"),
    );
  const block = (pair) => {
    const own = pair.similarity === pair.score ? "" : ` for the groups, ${score(pair.similarity)} for this pair`;
    const title = element("th", { scope: "rowgroup", colspan: 4, "data-score": pair.score }, score(pair.score) + own);
    return element("tbody", {}, element("tr", {}, title), ...pair.lines.map(line));
  };
  const sides = data.grouping ? ["Row", "Other row"] : ["Left", "Best right"];
  const headings = ["Column", ...sides, "Part"].map((text, n) => element("th", { class: ["name", "", "", "part"][n] }, text));
  const shown = pairs.slice(0, pairs[0]?.lines.length > 3 ? 4 : data.shown);
  const head = element("thead", {}, element("tr", {}, ...headings));
  byId(id).replaceChildren(...(shown.length ? [head, ...shown.map(block)] : [element("caption", { class: "quiet" }, empty)]));
}

function draw() {
  const at = Number(slider.value);
  const { threshold } = curve[at];
  slider.setAttribute("aria-valuetext", threshold.toFixed(2));
  drawHistogram(at);
  for (const figure of figures) drawFigure(figure, at);
  byId("threshold").textContent = threshold.toFixed(2);
  fillPairs("above", data.pairs.filter((pair) => pair.score >= threshold), "No pair scores so much.");
  fillPairs("below", data.pairs.filter((pair) => pair.score < threshold).reverse(), "No candidate scores less.");
  const unmatched = data.unmatched.filter((each) => each.score < threshold).slice(0, data.shown);
  const shown = (value) => (value.trim() ? value : element("i", {}, "missing"));
  const nearest = (each) => each.nearest ?? element("i", { class: "quiet" }, `no candidate: ${each.cause}`);
  const rows = unmatched.map((each) => [whole(each.rows), shown(each.value), nearest(each), score(each.score)]);
  fillTable("unmatched", ["#Rows", ...(data.grouping ? ["Value", "Nearest"] : ["Left", "Best right"]), "#Score"], rows);
  byId("config").textContent = data.config[at];
  byId("python").textContent = data.python[at];
}

// The clipboard's own interface is closed to a file and to a notebook's frame.
function copy({ target }) {
  getSelection().selectAllChildren(byId(target.dataset.copies));
  target.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  setTimeout(() => (target.textContent = "Copy"), 1500);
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
  byId("metrics").rows[1].className = "best";
  byId("metrics").rows[1].cells[0].append(" (best)");
  byId("label-note").textContent = data.labelNote;
  byId("labelled").hidden = false;
}
const lone = (1 - curve[0].match_rate) * data.leftRows;
if (data.causes.length && lone >= 0.5) {
  const causes = data.causes.map(([cause, count]) => `${whole(count)} sampled: ${cause}`);
  byId("no-candidate").textContent = [`Rows with no candidate at any threshold: ${whole(lone)}`, ...causes].join("\n");
}
fillTable("rule", ["Column", "Comparison", "#Weight", "#If missing"], data.rule);
for (const button of document.querySelectorAll("[data-copies]")) button.addEventListener("click", copy);
slider.max = curve.length - 1;
slider.addEventListener("input", draw);
addEventListener("resize", draw);
addEventListener("pageshow", draw);
byId("suggested").addEventListener("click", suggest);
suggest();
