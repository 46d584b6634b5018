// Empty, busy and failed states, and passing messages.

import { button, composed, fill, h } from "./dom.js";
import { everyChange, follow, on } from "./project.js";
import { say, t } from "./wording.js";

const TOAST_MILLISECONDS = 3500;
const STEADY_MILLISECONDS = 2500;
const MOST_WARNINGS = 50;
const toasts = document.getElementById("toasts");

export const busy = (message = t("busy")) =>
  h("div.state.busy", { role: "status" }, h("span.spinner"), message);

export const empty = (title, hint, ...actions) =>
  h("div.state.empty", h("strong", title), hint && h("p", hint), actions);

/** If the server was out of reach, it tries again by itself once that is over. */
export function failed(error, retry) {
  const element = h(
    "div.state.failed",
    { role: "alert" },
    h("strong", t("failed")),
    h("p", error.message),
    button("", t("retry"), retry),
  );
  if (error.passing) once("recovered", () => element.isConnected && retry());
  return element;
}

function once(name, listener) {
  const heard = new AbortController();
  on(name, heard.signal, () => {
    heard.abort();
    listener();
  });
}

export const note = (kind, ...children) => h(`div.note.${kind}`, h("div", children));

export const goTo = (view, label) => h("a.button.primary", { href: `#${view}` }, label);

/** A box that shows busy, then `render(result)` or the failure. Only the latest load counts. */
export function panel(load, render, message) {
  const element = h("div.panel");
  let latest = 0;
  async function reload({ quietly = false } = {}) {
    const own = ++latest;
    if (!quietly) fill(element, busy(message));
    element.ariaBusy = quietly;
    try {
      const result = await load();
      await composed();
      if (own !== latest) return;
      const shown = render(result);
      if (!shown || shown !== element.firstChild) fill(element, shown);
    } catch (error) {
      if (own === latest) fill(element, failed(error, reload));
    }
    if (own === latest) element.ariaBusy = null;
  }
  reload();
  return { element, reload };
}

/**
 * A panel that loads again whenever what it rests on has changed, so that it is never older than a
 * fresh page. One that is `steady` waits until the user has left it alone.
 */
export function livePanel(signal, load, render, { by = everyChange, message, steady } = {}) {
  let [loading, again, first] = [false, false, true];
  async function loaded() {
    [loading, again] = [true, false];
    try {
      const result = await load();
      if (!first) await leftAlone?.();
      return result;
    } finally {
      loading = first = false;
      if (again && !signal.aborted) setTimeout(renew);
    }
  }
  const own = panel(loaded, render, message);
  const leftAlone = steady ? stillness(own.element) : null;
  const renew = () => (loading ? (again = true) : own.reload({ quietly: true }));
  follow(signal, by, renew);
  own.element.classList.toggle("steady", Boolean(steady));
  return own.element;
}

/** Gives a wait for the user to leave `element` alone, so that no row moves under a click. */
export function stillness(element, milliseconds = STEADY_MILLISECONDS) {
  let used = -Infinity;
  for (const name of ["pointermove", "pointerdown", "keydown"])
    element.addEventListener(name, () => (used = performance.now()));
  return async () => {
    while (element.isConnected) {
      if (document.querySelector("dialog[open]")) used = performance.now();
      if (performance.now() - used >= milliseconds) return;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  };
}

/** Run a button's work once at a time, and show its warnings or its failure. */
export async function attempt(control, work) {
  if (control?.ariaBusy) return;
  if (control) control.ariaBusy = "true";
  try {
    const result = await work();
    if (control) clearComplaint();
    if (result?.warnings?.length) warn(result.warnings);
  } catch (error) {
    complain(error);
  } finally {
    if (control) control.ariaBusy = null;
  }
}

export const action = (spec, label, work, attributes) =>
  button(spec, label, (event) => attempt(event.currentTarget, work), attributes);

const toastOf = (kind) => toasts.querySelector(`:scope > .${kind}`);

/**
 * There is one toast of each kind. Warnings and errors stay until they are closed, so they come as
 * a function that words them.
 */
export function toast(words, kind = "good") {
  const word = typeof words === "function" ? words : () => words;
  toastOf(kind)?.remove();
  const element = h(
    `div.toast.${kind}`,
    h("div", word()),
    closer(() => element.remove()),
  );
  element.addEventListener("reword", () => fill(element.firstChild, word()));
  toasts.append(element);
  if (kind === "good") setTimeout(() => element.remove(), TOAST_MILLISECONDS);
  return element;
}

let warnings = [];

/** They join those that are still open, latest first. */
export function warn(latest) {
  warnings = [...latest, ...(toastOf("warning") ? warnings : [])].slice(0, MOST_WARNINGS);
  toast(() => Array.from(new Set(warnings.map(say)), (line) => h("p", line)), "warning");
}

/** `lead` is the key of a message that says what was not done. */
export function complain(error, lead) {
  const led = (cause) => (lead ? `${t(lead)} ${cause}` : cause);
  const element = toast(() => led(error.message), "error");
  if (error.passing)
    once("reached", () => element.isConnected && toast(() => led(t("error.over")), "error"));
}

export const clearComplaint = () => toastOf("error")?.remove();

export function rewordToasts() {
  for (const each of toasts.children) each.dispatchEvent(new Event("reword"));
}

export const closer = (close) => button(".quiet.close", "×", close, { "aria-label": t("close") });

export function dialog(title, ...children) {
  const element = h(
    "dialog",
    {
      onclose() {
        element.remove();
        placeToasts();
      },
      onclick: (event) => event.target === element && element.close(),
    },
    h(
      "div.sheet",
      h(
        "div.heading",
        h("h2", title),
        closer(() => element.close()),
      ),
      children,
    ),
  );
  document.body.append(element);
  element.showModal();
  placeToasts();
  return element;
}

/** All that lies outside an open dialog is dimmed and deaf, and it may have a refusal to show. */
const placeToasts = () =>
  (Array.from(document.querySelectorAll("dialog[open]")).at(-1) ?? document.body).append(toasts);
