const axis = { showgrid: false, showline: true, zeroline: false, ticks: "outside", automargin: true };
const template = {
  layout: {
    font: { family: "system-ui, sans-serif", size: 12, color: "#17222d" },
    title: { font: { size: 12 }, y: 0.94 },
    margin: { l: 46, r: 14, t: 40, b: 42 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    xaxis: axis,
    yaxis: axis,
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // fingers must scroll
  },
};
const stations = [...document.querySelectorAll("details")];

// A station's charts are drawn when it is first opened, so that a large report opens at once.
function draw() {
  const charts = [...document.querySelectorAll("details[open] .chart")];
  const widths = charts.map((chart) => chart.clientWidth); // all at once, for one layout pass
  charts.forEach((chart, index) => {
    const width = widths[index];
    if (!chart.layout) {
      const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
      Plotly.newPlot(chart, data, { ...layout, template, width }, { displayModeBar: false });
    } else if (chart.layout.width !== width) {
      Plotly.relayout(chart, { width });
    }
  });
}

// The browser lays out the paper only after this, so the page takes the paper's width beforehand.
let closed = [];
addEventListener("beforeprint", () => {
  closed = stations.filter((station) => !station.open);
  for (const station of closed) station.open = true;
  document.body.classList.add("paper");
  draw();
});
addEventListener("afterprint", () => {
  for (const station of closed) station.open = false;
  document.body.classList.remove("paper");
  draw();
});

for (const button of document.querySelectorAll("figure button")) {
  button.addEventListener("click", () => {
    const figure = button.closest("figure");
    const filename = figure.getAttribute("aria-label").replace(/[^\p{L}\p{N}_]+/gu, "-");
    const format = button.value;
    const scale = format === "png" ? 3 : 1; // sharp enough to print
    Plotly.downloadImage(figure.querySelector(".chart"), { filename, format, scale });
  });
}

for (const station of stations) station.addEventListener("toggle", draw);
addEventListener("resize", draw);
draw();
