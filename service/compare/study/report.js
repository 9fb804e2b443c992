// A station's charts are drawn when it is first opened, so that a large report opens at once.
for (const station of document.querySelectorAll("details")) {
  const draw = () => {
    if (!station.open) return;
    for (const figure of station.querySelectorAll(".chart > script")) {
      const { data, layout } = JSON.parse(figure.textContent);
      const chart = figure.parentElement;
      figure.remove();
      Plotly.newPlot(chart, data, layout, { responsive: true, displaylogo: false });
    }
  };
  station.addEventListener("toggle", draw);
  draw();
}
