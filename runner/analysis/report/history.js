"use strict";
// Draws a case's chart once it comes near the window, since a history can have hundreds.

const { sweeps, tracks } = JSON.parse(document.getElementById("data").textContent);
const COLOURS = { worse: "#b42318", better: "#067647", other: "#667085" };
const TICK_PX = 130;
const nameOf = (sweep) => sweeps[sweep].join(", ");

function draw(element) {
  const track = tracks[element.dataset.track];
  const timed = {
    x: track.sweeps,
    y: track.times,
    text: track.sweeps.map(nameOf),
    hovertemplate: "%{text}<br>%{y} µs<extra></extra>",
    mode: track.sweeps.length > 60 ? "lines" : "lines+markers",
    line: { color: "#0072b2", width: 1.5 },
  };
  const untimed = {
    x: track.untimed.map(([sweep]) => sweep),
    y: track.untimed.map(() => 0),
    text: track.untimed.map(([sweep, verdict]) => `${nameOf(sweep)}<br>${verdict}`),
    hoverinfo: "text",
    mode: "markers",
    cliponaxis: false,
    marker: {
      size: 8,
      symbol: track.untimed.map(([, , accepted]) => (accepted ? "circle-open" : "x")),
      color: track.untimed.map(([, , accepted]) => (accepted ? COLOURS.other : COLOURS.worse)),
    },
  };
  const [first, last] = [track.sweeps[0], track.sweeps.at(-1)];
  // The commits where it changed are named first, latest first, and others where there is room.
  const room = ((last - first) * TICK_PX) / element.clientWidth;
  const ticks = [];
  for (const sweep of [...track.changes.map(([at]) => at).reverse(), last, ...track.sweeps]) {
    if (ticks.every((other) => Math.abs(other - sweep) > room)) ticks.push(sweep);
  }
  const layout = {
    margin: { l: 50, r: 36, t: 10, b: 30 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#475467" },
    showlegend: false,
    dragmode: matchMedia("(pointer: fine)").matches ? "zoom" : false,
    xaxis: { tickvals: ticks, ticktext: ticks.map((at) => sweeps[at][0].slice(0, 15)), tickangle: 0, showgrid: false, zeroline: false },
    yaxis: { title: { text: "µs" }, rangemode: "tozero", gridcolor: "#eef0f3", visible: track.times.some(Boolean) },
    shapes: track.changes.map(([at, kind]) => {
      return { type: "line", x0: at, x1: at, yref: "paper", y0: 0, y1: 1, line: { color: COLOURS[kind], width: 1.5, dash: "dot" } };
    }),
  };
  Plotly.newPlot(element, [timed, untimed], layout, { responsive: true, displayModeBar: false });
}

const nearWindow = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearWindow.unobserve(target);
      draw(target);
    }
  },
  { rootMargin: "400px" },
);
document.querySelectorAll(".chart").forEach((chart) => nearWindow.observe(chart));
