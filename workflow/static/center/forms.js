// Nothing typed is lost: a refusal is shown beside its form, and a draft outlives a reload.

// Live forms are shared among readers and hold no token. The cookie also follows a login in another tab.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  const name = document.querySelector("meta[name=csrf-cookie]").content;
  detail.headers["X-CSRFToken"] = document.cookie.match(`(?:^|; )${name}=(\\w+)`)?.[1] ?? "";
});

// Heard on the request itself: the stream may have replaced the form before its answer comes.
document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
  const form = elt.closest("form");
  const tell = (text) => {
    const beside = form?.isConnected && form.querySelector("p.problem");
    (beside || document.getElementById("notice")).textContent = text;
  };
  xhr.addEventListener("error", () => tell("The server cannot be reached. Try again in a moment."));
  xhr.addEventListener("load", () => {
    if (xhr.status === 204 && form?.dataset.draft) sessionStorage.removeItem(form.dataset.draft);
    tell(xhr.status < 300 || xhr.status === 422 ? "" : refusalIn(xhr));
  });
});

function refusalIn(xhr) {
  const type = xhr.getResponseHeader("Content-Type") ?? "";
  if (type.startsWith("text/plain")) return xhr.responseText;
  if (type.startsWith("application/json")) return JSON.parse(xhr.responseText).message;
  return `The server answered ${xhr.status}. Reload the page and try again.`;
}

function addRow(form) {
  const rows = form.querySelector("[data-rows]");
  rows.append(document.getElementById(rows.dataset.rows).content.cloneNode(true));
  return rows.lastElementChild;
}

const draftFields = (form) => [...form.querySelectorAll(":is(input, select, textarea):not([data-fresh])")];

function saveDraft(form) {
  const values = {};
  for (const field of draftFields(form)) {
    (values[field.name] ??= []).push(field.type === "checkbox" ? field.checked : field.value);
  }
  const rows = form.querySelector("[data-rows]")?.children.length;
  sessionStorage.setItem(form.dataset.draft, JSON.stringify({ rows, values }));
}

function restoreDraft(form) {
  const draft = JSON.parse(sessionStorage.getItem(form.dataset.draft));
  if (!draft) return;
  form.querySelector("[data-rows]")?.replaceChildren();
  for (let row = 0; row < draft.rows; row++) addRow(form);
  for (const field of draftFields(form)) {
    const value = draft.values[field.name]?.shift();
    if (value !== undefined) field[field.type === "checkbox" ? "checked" : "value"] = value;
    if (value) field.closest("details")?.toggleAttribute("open", true);
  }
}

htmx.onLoad((root) => {
  for (const form of root.matches("[data-draft]") ? [root] : root.querySelectorAll("[data-draft]")) {
    if (form.hasAttribute("data-sent")) saveDraft(form);
    else restoreDraft(form);
  }
});

document.addEventListener("input", ({ target: { form } }) => form?.dataset.draft && saveDraft(form));

document.addEventListener("click", ({ target }) => {
  const form = target.closest("form");
  if (target.id === "notice") target.replaceChildren();
  if (target.closest("[data-add-row]")) addRow(form).querySelector("textarea").focus();
  if (target.closest("[data-remove-row]")) {
    target.closest("[data-rows] > *").remove();
    form.querySelector("[data-add-row]").focus();
    saveDraft(form);
  }
});
