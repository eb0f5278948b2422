"use strict";
// Every value from the results reaches the page through textContent, so none can become markup.

const PAGE_ROWS = 100;
const MAX_LEGEND_ROW = 8; // a longer legend goes beside its chart, where it can scroll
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
  const fullLayout = {
    margin: { l: 60, r: 12, t: 10, b: 44 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#475467" },
    hovermode: "closest",
    showlegend: true,
    legend: traces.length > MAX_LEGEND_ROW ? {} : { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  };
  const modeBarButtons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];
  Plotly.react(element, traces, fullLayout, { responsive: true, displaylogo: false, modeBarButtons });
}

function setUpCharts() {
  // One chart a task, so that the page answers while a large sweep is drawn.
  const drawAll = () => document.querySelectorAll(".chart").forEach((chart) => setTimeout(drawChart, 0, chart));
  byId("op")?.addEventListener("change", drawAll);
  drawAll();
}

// The table

const { columns, accepted, messages, repros } = report.table;
const view = { rows: [], page: 0, sortedBy: null, direction: 1 };

function wordTest(word) {
  const [name, value] = word.split("=");
  const named = value !== undefined && columns.find((column) => column.title.toLowerCase() === name);
  if (named) return (row) => named.cells[row].toLowerCase() === value;
  const texts = [...columns.map((column) => column.cells), messages];
  return (row) => texts.some((cells) => cells[row].toLowerCase().includes(word));
}

function selectRows() {
  const tests = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean).map(wordTest);
  if (byId("failures-only").checked) tests.push((row) => !accepted[row]);
  view.rows = [...accepted.keys()].filter((row) => tests.every((test) => test(row)));
  if (view.sortedBy) {
    const ranks = view.sortedBy.ranks;
    const emptyLast = (a, b) => (ranks[a] === null) - (ranks[b] === null);
    view.rows.sort((a, b) => emptyLast(a, b) || view.direction * (ranks[a] - ranks[b]));
  }
  showPage(0);
}

function showPage(page) {
  view.page = page;
  const first = page * PAGE_ROWS;
  const shown = view.rows.slice(first, first + PAGE_ROWS);
  const body = byId("table").tBodies[0];
  body.replaceChildren();
  shown.forEach((row) => addRow(body, row));
  const total = view.rows.length.toLocaleString("en");
  byId("range").textContent = shown.length ? `${first + 1}–${first + shown.length} of ${total}` : "No cases";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_ROWS >= view.rows.length;
}

function addRow(body, row) {
  const line = add(body, "tr", "case");
  for (const column of columns) {
    const text = column.cells[row];
    if (column.name === "status") add(add(line, "td"), "span", `badge ${text}`, text);
    else add(line, "td", column.numeric ? "numeric" : "", text);
  }
  line.addEventListener("click", () => toggleDetail(line, row));
}

function toggleDetail(line, row) {
  if (line.nextElementSibling?.className === "detail") return line.nextElementSibling.remove();
  const detail = add(line.parentElement, "tr", "detail");
  const cell = add(detail, "td");
  cell.colSpan = columns.length;
  add(cell, "pre", "", messages[row]);
  if (repros[row]) {
    const repro = add(cell, "div", "repro");
    add(repro, "code", "", repros[row]);
    add(repro, "button", "", "Copy");
  }
  line.after(detail);
}

function sortBy(column, heading) {
  view.direction = view.sortedBy === column ? -view.direction : 1;
  view.sortedBy = column;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
  selectRows();
}

function setUpTable() {
  for (const column of columns) {
    const heading = add(byId("table").tHead.rows[0], "th", column.numeric ? "numeric" : "");
    add(heading, "button", "", column.title);
    heading.addEventListener("click", () => sortBy(column, heading));
  }
  byId("filter").addEventListener("input", selectRows);
  byId("failures-only").addEventListener("change", selectRows);
  byId("previous").addEventListener("click", () => showPage(view.page - 1));
  byId("next").addEventListener("click", () => showPage(view.page + 1));
  selectRows();
}

// Repro commands

async function copyRepro({ target }) {
  if (!target.matches(".repro button")) return;
  const command = target.previousElementSibling;
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Press Ctrl+C"; // pages served over plain HTTP have no clipboard
  }
}

document.addEventListener("click", copyRepro);
setUpTable();
setUpCharts();
