// Draws each [data-chart]. A colour written "@name" is the theme's --chart-name.
(() => {
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--chart-${name}`).trim();
  const themed = (key, value) => (/color$/.test(key) && value?.[0] === "@" ? colour(value.slice(1)) : value);

  function template() {
    const grid = colour("grid");
    const axis = { gridcolor: grid, linecolor: grid, zeroline: false, automargin: true, ticklabelstandoff: 6 };
    return {
      layout: {
        paper_bgcolor: "rgba(0,0,0,0)",
        plot_bgcolor: "rgba(0,0,0,0)",
        font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("text") },
        colorway: ["used", "requested", "good", "limit", "warning", "critical"].map(colour),
        margin: { l: 8, r: 12, t: 8, b: 8 },
        legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
        hoverlabel: { bgcolor: colour("surface"), bordercolor: colour("grid"), font: { color: colour("text") } },
        xaxis: axis,
        yaxis: axis,
      },
    };
  }

  function draw() {
    for (const element of document.querySelectorAll("[data-chart]")) {
      const { data, layout } = JSON.parse(element.previousElementSibling.textContent, themed);
      const config = { displayModeBar: false, responsive: true };
      Plotly.react(element, data, { ...layout, template: template() }, config);
    }
  }

  document.addEventListener("themechange", draw);
  document.addEventListener("htmx:afterSettle", (event) => event.target.querySelector("[data-chart]") && draw());
  draw();
})();
