// Logs and diffs come in pieces. An open log asks for the next when the stream says that it has grown.

function catchUp() {
  const end = document.querySelector("[data-seen]");
  const step = document.querySelector("[data-newest]");
  if (end && step && Number(step.dataset.newest) > Number(end.dataset.seen)) htmx.trigger(end, "grown");
}
document.addEventListener("updated", catchUp);

let atEnd = false;
document.addEventListener("htmx:beforeSwap", () => {
  const log = document.querySelector("[data-follows]");
  atEnd = log && log.scrollHeight - log.scrollTop - log.clientHeight < 40;
});

let citedShown = false;
document.addEventListener("htmx:afterSettle", () => {
  const log = document.querySelector("[data-follows]");
  if (log && atEnd) log.scrollTop = log.scrollHeight;
  const cited = document.querySelector(".cited");
  if (cited && !citedShown) cited.scrollIntoView({ block: "center" });
  citedShown = Boolean(cited);
  catchUp();
});
