// A key presses the button that names it. The pages also work without this script.
let sent = false;
addEventListener("pageshow", () => { sent = false; });
// A second press before the next page arrives would answer the same question twice.
addEventListener("submit", (event) => {
  if (sent) event.preventDefault();
  sent = true;
});
addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input")) return;
  const key = CSS.escape(event.key.toUpperCase());
  document.querySelector(`button[aria-keyshortcuts="${key}"]`)?.click();
});
