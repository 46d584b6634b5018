// Empty, busy and failed states, and passing messages.

import { button, fill, h } from "./dom.js";
import { say, t } from "./wording.js";

const TOAST_MILLISECONDS = 3500;

export const busy = (message = t("busy")) =>
  h("div.state.busy", { role: "status" }, h("span.spinner"), message);

export const empty = (title, hint, ...actions) =>
  h("div.state.empty", h("strong", title), hint && h("p", hint), actions);

export const failed = (error, retry) =>
  h(
    "div.state.failed",
    { role: "alert" },
    h("strong", t("failed")),
    h("p", error.message),
    button("", t("retry"), retry),
  );

export const note = (kind, ...children) => h(`div.note.${kind}`, h("div", children));

export const goTo = (view, label) => h("a.button.primary", { href: `#${view}` }, label);

/** A box that shows busy, then `render(result)` or the failure. Only the latest load counts. */
export function panel(load, render, message) {
  const element = h("div.panel");
  let latest = 0;
  async function reload({ quietly = false } = {}) {
    const own = ++latest;
    if (!quietly) fill(element, busy(message));
    try {
      const result = await load();
      if (own === latest) fill(element, render(result));
    } catch (error) {
      if (own === latest) fill(element, failed(error, reload));
    }
  }
  reload();
  return { element, reload };
}

/** Run a button's work once at a time, and show its warnings or its failure. */
export async function attempt(control, work) {
  if (control?.ariaBusy) return;
  if (control) control.ariaBusy = "true";
  try {
    const result = await work();
    for (const warning of result?.warnings ?? []) toast(() => say(warning), "warning");
  } catch (error) {
    toast(() => error.message, "error");
  } finally {
    if (control) control.ariaBusy = null;
  }
}

export const action = (spec, label, work, attributes) =>
  button(spec, label, (event) => attempt(event.currentTarget, work), attributes);

/** Warnings and errors stay until they are closed, so they come as a function that words them. */
export function toast(words, kind = "good") {
  const word = typeof words === "function" ? words : () => words;
  const message = word();
  const stack = document.getElementById("toasts");
  for (const old of [...stack.children]) {
    if (old.matches(".good") || old.firstChild.textContent === message) old.remove();
  }
  const element = h(
    `div.toast.${kind}`,
    h("div", message),
    closer(() => element.remove()),
  );
  element.addEventListener("reword", () => fill(element.firstChild, word()));
  stack.append(element);
  if (kind === "good") setTimeout(() => element.remove(), TOAST_MILLISECONDS);
}

export function rewordToasts() {
  for (const each of document.getElementById("toasts").children)
    each.dispatchEvent(new Event("reword"));
}

export const closer = (close) => button(".quiet.close", "×", close, { "aria-label": t("close") });

export function dialog(title, ...children) {
  const element = h(
    "dialog",
    {
      onclose: () => element.remove(),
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
  return element;
}
