"use strict";
// Every value from the results reaches the page through textContent, so none can become markup.

const PAGE_ROWS = 100;
const MAX_LEGEND_ROW = 8; // a longer legend goes beside its chart, where it can scroll
const NARROW_PX = 560;
const COPIED_MS = 2000;
const report = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

// Charts

function drawChart(element) {
  const { data, layout } = structuredClone(report.charts[element.dataset.chart]);
  const op = byId("op")?.value;
  const axis = { gridcolor: "#eef0f3", zerolinecolor: "#d0d5dd", automargin: true, ticks: "outside", tickcolor: "white" };
  for (const title of [layout.xaxis.title, layout.yaxis.title]) {
    if (title) Object.assign(title, { font: { size: 12 }, standoff: 10 });
  }
  const traces = data.filter((trace) => !op || !trace.meta || trace.meta.op === op);
  const narrow = element.clientWidth < NARROW_PX;
  const above = { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" };
  const below = { orientation: "h", xref: "container", x: 0, yref: "container", y: 0, yanchor: "bottom" };
  if (layout.yaxis.ticktext) fitLabels(element, layout.yaxis, narrow);
  else element.style.height = narrow ? "400px" : "320px";
  const fullLayout = {
    margin: { l: 60, r: 12, t: 10, b: 44 },
    height: element.clientHeight,
    font: { family: getComputedStyle(document.body).fontFamily, size: narrow ? 11 : 12, color: "#475467" },
    hovermode: "closest",
    dragmode: narrow ? false : "zoom", // so that a finger scrolls the page
    showlegend: true,
    legend: narrow ? below : traces.filter((trace) => trace.showlegend !== false).length > MAX_LEGEND_ROW ? {} : above,
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  };
  const modeBarButtons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];
  Plotly.react(element, traces, fullLayout, { responsive: true, displaylogo: false, modeBarButtons });
}

// Wraps the names of the cases, so that they leave the plot half of the width, and makes room for them.
function fitLabels(element, axis, narrow) {
  const most = Math.floor(element.clientWidth / 14);
  const lines = axis.ticktext.map((text) => text.match(new RegExp(`\\S.{0,${most - 1}}(?= |$)|\\S+`, "g")) ?? []);
  axis.ticktext = lines.map((each) => each.join("<br>"));
  const tallest = Math.max(...lines.map((each) => each.length));
  element.style.height = `${100 + lines.length * (5 + (narrow ? 14 : 15) * tallest)}px`;
}

function setUpCharts() {
  // One chart a task, so that the page answers while a large sweep is drawn.
  const drawAll = () => document.querySelectorAll(".chart").forEach((chart) => setTimeout(drawChart, 0, chart));
  byId("op")?.addEventListener("change", drawAll);
  matchMedia(`(max-width: ${NARROW_PX}px)`).addEventListener("change", drawAll);
  addEventListener("pageshow", drawAll); // by then, Back has restored the choice of op
}

// Evidence

function addEvidence(parent, evidence) {
  if (evidence?.source) {
    const source = add(parent, "pre", "source");
    for (const line of evidence.source) add(source, line.startsWith(">") ? "mark" : "span", "", `${line}\n`);
  }
  if (evidence?.map) addMap(add(parent, "figure", "map"), evidence.map);
}

function addMap(figure, { caption, columns, rows, all, some }) {
  const draw = (parent, tag, attributes) => {
    const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const size = { viewBox: `0 0 ${columns} ${rows}`, preserveAspectRatio: "none", height: Math.min(24 * rows, 96) };
  const svg = draw(figure, "svg", { ...size, role: "img", "aria-label": "Where the wrong elements lie" });
  draw(svg, "path", { class: "all", d: all });
  draw(svg, "path", { class: "some", d: some });
  const legend = add(figure, "figcaption", "note", `${caption}. `);
  add(legend, "span", "all", "all wrong");
  add(legend, "span", "some", "some wrong");
}

// The table

const { columns, fields, labels, places, evidence } = report.table;
const view = { rows: [], page: 0, sortedBy: null, direction: 1 };
const textOf = (name, row) => fields[name].texts[fields[name].ranks[row]] ?? "";
const all = (selector) => document.querySelectorAll(selector);

// What is not understood leaves the rows unfiltered, and says why.
function filterTests() {
  byId("filter-error").textContent = "";
  try {
    return parseFilter(byId("filter").value, report.table);
  } catch (error) {
    if (!(error instanceof FilterError)) throw error;
    byId("filter-error").textContent = `${error.message} The filter is not applied.`;
    return [];
  }
}

function selectRows(page = 0) {
  const tests = filterTests();
  if (byId("failures-only").checked) tests.push((row) => textOf("accepted", row) === "false");
  view.rows = [...labels.keys()].filter((row) => tests.every((test) => test(row)));
  for (const heading of all("#table th")) {
    const order = view.direction > 0 ? "ascending" : "descending";
    heading.setAttribute("aria-sort", heading.dataset.name === view.sortedBy ? order : "none");
  }
  if (fields[view.sortedBy]) {
    const { ranks } = fields[view.sortedBy];
    const emptyLast = (a, b) => (ranks[a] === null) - (ranks[b] === null);
    view.rows.sort((a, b) => emptyLast(a, b) || view.direction * (ranks[a] - ranks[b]));
  }
  showPage(page * PAGE_ROWS < view.rows.length ? page : 0);
}

function showPage(page) {
  view.page = page;
  const first = page * PAGE_ROWS;
  const shown = view.rows.slice(first, first + PAGE_ROWS);
  const body = byId("table").tBodies[0];
  body.replaceChildren();
  shown.forEach((row) => addRow(body, row));
  const [total, matching] = [labels, view.rows].map((rows) => rows.length.toLocaleString("en"));
  const range = shown.length ? `${first + 1}–${first + shown.length} of ${matching}` : `None of ${total} cases`;
  all(".range").forEach((each) => (each.textContent = range));
  all(".previous").forEach((each) => (each.disabled = page === 0));
  all(".next").forEach((each) => (each.disabled = first + PAGE_ROWS >= view.rows.length));
  saveView();
}

function turnPage(step) {
  showPage(view.page + step);
  byId("cases").scrollIntoView();
  byId("table").tBodies[0].rows[0].focus({ preventScroll: true });
}

// The view lives in the browser's history, so that Back and a reload bring back the controls with their rows.
function saveView() {
  const { page, sortedBy, direction } = view;
  const controls = { filter: byId("filter").value, failuresOnly: byId("failures-only").checked };
  history.replaceState({ page, sortedBy, direction, ...controls }, "");
}

function restoreView() {
  const { filter = "", failuresOnly = false, ...saved } = history.state ?? {};
  byId("filter").value = filter;
  byId("failures-only").checked = failuresOnly;
  selectRows(Object.assign(view, saved).page);
}

function addRow(body, row) {
  const line = add(body, "tr", textOf("accepted", row) === "false" ? "case failed" : "case");
  Object.assign(line, { tabIndex: 0, ariaExpanded: "false" });
  for (const column of columns) {
    const text = column.cells[row];
    const cell = add(line, "td", column.numeric ? "numeric" : "", column.name === "status" ? "" : text);
    if (column.name !== "status") continue;
    for (const badge of [text, places[row]].filter(Boolean)) add(cell, "span", `badge ${badge}`, badge);
  }
  line.addEventListener("click", () => toggleDetail(line, row));
  line.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    toggleDetail(line, row);
  });
}

function toggleDetail(line, row) {
  line.ariaExpanded = String(line.ariaExpanded === "false");
  if (line.ariaExpanded === "false") return line.nextElementSibling.remove();
  const detail = add(line.parentElement, "tr", "detail");
  const cell = add(detail, "td");
  cell.colSpan = columns.length;
  const panel = add(cell, "div", "panel");
  const explanation = add(panel, "div", "explanation");
  add(explanation, "pre", "", textOf("message", row));
  addEvidence(explanation, evidence[row]);
  if (textOf("repro", row)) {
    const repro = add(panel, "div", "repro");
    const text = add(repro, "p");
    add(text, "span", "note", `Reruns ${labels[row]}`);
    add(text, "code", "", textOf("repro", row));
    add(repro, "button", "", "Copy").ariaLive = "polite";
  }
  line.after(detail);
}

function sortBy(name) {
  view.direction = view.sortedBy === name ? -view.direction : 1;
  view.sortedBy = name;
  selectRows();
}

function setUpTable() {
  for (const column of columns) {
    const heading = add(byId("table").tHead.rows[0], "th", column.numeric ? "numeric" : "");
    heading.dataset.name = column.name;
    add(heading, "button", "", column.title);
    heading.addEventListener("click", () => sortBy(column.name));
  }
  byId("filter").addEventListener("input", () => selectRows());
  byId("failures-only").addEventListener("change", () => selectRows());
  all(".previous").forEach((each) => each.addEventListener("click", () => turnPage(-1)));
  all(".next").forEach((each) => each.addEventListener("click", () => turnPage(1)));
  addEventListener("hashchange", saveView); // a link within the page starts an entry without a state
  restoreView();
}

// Repro commands

let copiedTimer;

async function copyRepro({ target }) {
  if (!target.matches(".repro button")) return;
  const resetButtons = () => all(".repro button").forEach((each) => (each.textContent = "Copy"));
  const command = target.parentElement.querySelector("code");
  resetButtons();
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Press Ctrl+C"; // pages served over plain HTTP have no clipboard
  }
  clearTimeout(copiedTimer);
  copiedTimer = setTimeout(resetButtons, COPIED_MS);
}

document.addEventListener("click", copyRepro);
all("[data-evidence]").forEach((each) => addEvidence(each, JSON.parse(each.dataset.evidence)));
setUpTable();
setUpCharts();
