// j and k move through a list, / searches, n starts a new task, Ctrl-Enter sends a form.

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    target.form?.requestSubmit();
    return;
  }
  if (key === "Escape") document.getElementById("notice").replaceChildren();
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, textarea, select")) return;

  if (key === "j" || key === "k") {
    const rows = [...document.querySelectorAll(".row")];
    const next = rows[rows.indexOf(target.closest(".row")) + (key === "j" ? 1 : -1)];
    next?.querySelector(".title").focus();
  }
  const shortcut = [...document.querySelectorAll("[data-shortcut]")].find((each) => each.dataset.shortcut === key);
  if (shortcut) {
    event.preventDefault();
    shortcut.focus();
    shortcut.click();
  }
});
