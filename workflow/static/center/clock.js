// Times as "3 min ago", and a stopwatch for the phase under way. With neither in view, nothing wakes.

const UNITS = [["d", 86400], ["h", 3600], ["min", 60]];

function relative(seconds) {
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  if (!unit) return "just now";
  return seconds > 0 ? `${Math.floor(seconds / size)} ${unit} ago` : `in ${Math.round(-seconds / size)} ${unit}`;
}

function stopwatch(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

function showTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const seconds = (Date.now() - Date.parse(time.dateTime)) / 1000;
    const text = time.hasAttribute("data-since") ? stopwatch(seconds) : relative(seconds);
    time.title ||= time.textContent;
    if (time.textContent !== text) time.textContent = text;
  }
}

let nextTick;
function tick() {
  clearTimeout(nextTick);
  if (document.hidden) return;
  showTimes(document);
  nextTick = setTimeout(tick, document.querySelector("time[data-since]") ? 1000 : 30000);
}

for (const event of ["DOMContentLoaded", "htmx:afterSettle", "updated", "visibilitychange"]) {
  document.addEventListener(event, tick);
}
