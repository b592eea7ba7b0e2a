document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const code = button.closest(".code-block").querySelector("code");
  getSelection().selectAllChildren(code);
  // Browsers offer no clipboard over plain HTTP; the text is then left selected.
  await navigator.clipboard?.writeText(code.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm || event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Empty filters stay out of the URL, which people share.
document.addEventListener(
  "formdata",
  (event) => {
    if (!event.target.matches(".filters")) return;
    for (const [name, value] of [...event.formData]) if (value === "") event.formData.delete(name);
  },
  true,
);

document.addEventListener("keydown", (event) => {
  const search = document.querySelector(".filters input[type=search]");
  if (event.key !== "/" || !search || event.target.closest("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});

// A phone stacks the rows that hold a sentence, which parts their figures from the headings.
for (const cell of document.querySelectorAll(".table:has(td.sentence) td:is(.number, :has(.share))")) {
  cell.dataset.label = cell.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent;
}

// Once the session has ended, a progress bar gets the sign-in page for an answer.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (!event.detail.serverResponse.startsWith("<!doctype")) return;
  event.detail.shouldSwap = false;
  if (event.detail.xhr.status === 200) location.reload();
  else event.detail.target.textContent = "That failed on the server. Reload the page to try again.";
});

// A refused form comes back at the top of its page, which may be far above what is wrong.
const mistake = document.querySelector("form[method=post] [aria-invalid=true]") ?? document.querySelector("form[method=post] [role=alert]");
mistake?.scrollIntoView({ block: "center", behavior: "instant" });
mistake?.focus();
