// Loaded before the first paint, so that a dark page never flashes white.
(() => {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const root = document.documentElement;

  function apply() {
    root.dataset.bsTheme = localStorage.getItem("theme") || systemTheme();
    root.classList.toggle("dark-mode", root.dataset.bsTheme === "dark"); // Swagger UI's switch
    document.dispatchEvent(new Event("themechange"));
  }

  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-theme-toggle]")) return;
    const wanted = root.dataset.bsTheme === "dark" ? "light" : "dark";
    // Toggling back to the system's theme follows the system again.
    if (wanted === systemTheme()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", wanted);
    apply();
  });
  system.addEventListener("change", apply);
  apply();
})();
