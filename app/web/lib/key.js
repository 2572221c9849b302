// Ask for the API key, and keep it for as long as the tab lives.

import { h } from "./dom.js";

const STORED = "topolens-key";
const REFUSALS = {
  401: "That is not the key.",
  403: "That key can only classify. These pages need TOPOLENS_API_KEY.",
};
let asking = null;

export function authorization(key = sessionStorage.getItem(STORED)) {
  return key ? { Authorization: `Bearer ${key}` } : {};
}

/** Resolves once a key that works is stored. Requests that wait together share one prompt. */
export function askForKey() {
  asking ??= new Promise(prompt).finally(() => (asking = null));
  return asking;
}

function prompt(done) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const message = h("p.error", { role: "alert" });
  const dialog = h(
    "dialog.key",
    { "aria-label": "Key", onclose: () => dialog.isConnected && dialog.showModal() },
    h(
      "form.stack",
      { onsubmit: check },
      h("h2", "This Topolens needs a key"),
      h("p.quiet", "It is the service's TOPOLENS_API_KEY. This tab keeps it until you close it."),
      h("label.field", h("span", "API key"), input),
      message,
      h("button.primary", "Unlock"),
    ),
  );

  async function check(event) {
    event.preventDefault();
    const key = input.value.trim();
    const response = await fetch("/cypher/guide", { headers: authorization(key) }).catch(
      () => null,
    );
    if (response?.ok) {
      sessionStorage.setItem(STORED, key);
      dialog.remove();
      done();
    } else {
      message.textContent =
        REFUSALS[response?.status] ?? "The key could not be checked. Try again.";
      input.select();
    }
  }

  document.body.append(dialog);
  dialog.showModal();
}
