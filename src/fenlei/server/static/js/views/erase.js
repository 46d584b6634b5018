// Erasing a text from the project for good.

import { button, fill, h } from "../dom.js";
import { action, dialog, note, toast } from "../feedback.js";
import { change } from "../project.js";
import { t } from "../wording.js";

/** Of the `known` document, or else of the text that is pasted. */
export default function erasing(known) {
  const area = h("textarea", { "rows": 5, "aria-label": t("erase.text") });
  const fault = h("div");
  async function erase() {
    try {
      await change("private/erase", known ? { key: known.key } : { text: area.value });
    } catch (error) {
      return void fill(fault, note("error", error.message));
    }
    // Other dialogs may still show the text.
    for (const each of document.querySelectorAll("dialog")) each.close();
    toast(t("erase.done"));
  }
  const shown = dialog(
    t("erase.title"),
    h("p", t("erase.hint")),
    known ? h("blockquote", known.text) : h("label.stack", t("erase.text"), area),
    fault,
    h(
      "div.row",
      action(".primary", t("erase.confirm"), erase),
      button("", t("erase.cancel"), () => shown.close()),
    ),
  );
}
