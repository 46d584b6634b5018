// Selecting words in a document offers a rule, with what it would match.

import { post } from "../api.js";
import { afterTyping, checkbox, field, form, h } from "../dom.js";
import { attempt, dialog, note, panel, toast } from "../feedback.js";
import { nameBox } from "../names.js";
import { change } from "../project.js";
import { say, t } from "../wording.js";
import { matchList, moveList, reach } from "./rule-matches.js";

const LONGEST_KEYWORD = 40;

/** `context()` gives the categories' `names`, and the `likely` one, or false for no offer. */
export function offerRules(stage, signal, context) {
  function onselected(event) {
    const selection = getSelection();
    const inText = (node) => stage.querySelector(".text")?.contains(node);
    const keyword = selection.toString().trim().replace(/\s+/g, " ");
    if (event.button || event.target.closest("dialog, button, input, a")) return;
    if (!inText(selection.anchorNode) || !keyword || keyword.length > LONGEST_KEYWORD) return;
    const about = context();
    // After the click that follows, which would otherwise land on the dialog's backdrop.
    if (about) setTimeout(() => offerRule({ keyword, ...about }));
  }
  document.addEventListener("mouseup", onselected, { signal });
}

/** For a `keyword`, or for a search's `condition`. */
export function offerRule({ keyword: selected, condition, names, likely }) {
  const oninput = afterTyping(() => preview.reload({ quietly: true }));
  const input = (value, more) =>
    h("input", { value, required: true, pattern: ".*\\S.*", oninput, ...more });
  const keyword = input(selected ?? condition);
  const category = input(likely ?? "", { autofocus: true });
  const name = nameBox(category, () => names);
  const forced = checkbox(t("offer.forced"), false, t("offer.forced_hint"), oninput);

  const load = async (effects = false) =>
    keyword.value.trim() && category.value.trim()
      ? post("private/rules/offer", {
          [selected ? "keyword" : "condition"]: keyword.value.trim(),
          category: name.value(),
          forced: forced.box.checked,
          effects,
        })
      : null;
  let trying = Promise.resolve();
  const shown = (rule, tried) =>
    h(
      "div.stack",
      h("code.rule", rule.rule),
      rule.warnings.map((warning) => note("warning", say(warning))),
      reach(rule, tried),
      matchList(rule),
      moveList(t("rules.broken"), rule.breaks),
    );
  const preview = panel(load, (rule) => {
    if (!rule) return h("p.hint", t("offer.choose"));
    const element = shown(rule, false);
    // One training at a time, and none for a rule that has been edited since.
    trying = trying.then(async () => {
      const tried = element.isConnected && (await load(true).catch(() => null));
      if (tried?.rule === rule.rule) element.replaceWith(shown(tried, true));
    });
    return element;
  });

  async function add() {
    const { rule } = await load();
    const result = await change("private/rules/add", { text: rule });
    box.close();
    toast(t("offer.added", { rule }));
    return result;
  }
  const submit = (control) => attempt(control, add);
  const box = dialog(
    t("offer.title"),
    form(
      ".stack",
      submit,
      h("div.fields", field(t(selected ? "offer.keyword" : "offer.condition"), keyword), field(t("offer.category"), name.element)),
      forced.element,
      preview.element,
      h("div", h("button.primary", t("offer.add"), h("kbd", "Enter"))),
    ),
  );
  category.select();
  box.addEventListener("close", () => {
    getSelection().removeAllRanges();
    document.activeElement.blur();
  });
}
