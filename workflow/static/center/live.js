// <live-regions src>: one stream keeps the [data-region] lists inside it up to date.
// A message gives a region's keys in order, with HTML only for those that are new.

class LiveRegions extends HTMLElement {
  #stream;
  #timer;
  #failures = 0;

  connectedCallback() {
    document.addEventListener("visibilitychange", this.#open);
    this.#open();
  }

  disconnectedCallback() {
    document.removeEventListener("visibilitychange", this.#open);
    this.#close();
  }

  // A browser allows six connections to a host, so hidden tabs give theirs up.
  // A stream starts with the whole state: opening it again is all that resuming takes.
  #open = () => {
    this.#close();
    if (document.hidden) return;
    this.#stream = new EventSource(this.getAttribute("src"));
    this.#stream.onmessage = (message) => this.#show(JSON.parse(message.data));
    this.#stream.onerror = () => this.#lost();
  };

  #close() {
    this.#stream?.close();
    clearTimeout(this.#timer);
    this.removeAttribute("data-live");
  }

  async #lost() {
    this.#close();
    this.#timer = setTimeout(this.#open, Math.min(300 * 2 ** this.#failures++, 8000));
    if (this.#failures < 2) return;
    const page = await fetch(location.href, { method: "HEAD", redirect: "manual" }).catch(() => null);
    if (!this.#failures) return;
    const loggedOut = page?.type === "opaqueredirect";
    document.getElementById("link-notice").textContent =
      `This page is not live. ${loggedOut ? "You are logged out." : "Reconnecting…"}`;
  }

  #show(regions) {
    if (this.#failures) document.getElementById("link-notice").textContent = "";
    this.#failures = 0;
    const focused = document.activeElement;
    for (const [name, elements] of Object.entries(regions)) {
      reconcile(this.querySelector(`[data-region="${name}"]`), elements);
    }
    if (document.activeElement !== focused) document.getElementById(focused.id)?.focus({ preventScroll: true });
    this.toggleAttribute("data-live", true);
    this.dispatchEvent(new Event("updated", { bubbles: true }));
  }
}

function reconcile(region, elements) {
  const wanted = new Set(elements.map(([key]) => key));
  const kept = new Map();
  for (const child of [...region.children]) {
    if (wanted.has(child.dataset.key)) kept.set(child.dataset.key, child);
    else child.remove();
  }
  // Parsed in the region's own context, since that may be SVG.
  const parser = document.createRange();
  parser.selectNodeContents(region);
  let place = region.firstElementChild;
  for (const [key, html] of elements) {
    const child = kept.get(key) ?? parser.createContextualFragment(html).firstElementChild;
    if (child === place) place = place.nextElementSibling;
    else region.insertBefore(child, place);
    if (!kept.has(key)) {
      htmx.process(child);
      htmx.trigger(child, "htmx:load");
    }
  }
}

customElements.define("live-regions", LiveRegions);
