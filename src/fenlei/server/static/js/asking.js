// Nothing goes to the language model before its address and the cost have been shown.

import { post } from "./api.js";
import { button, field, h, select } from "./dom.js";
import { dialog } from "./feedback.js";
import { project } from "./project.js";
import { percent, say, t } from "./wording.js";

const CONFIDENCES = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95];
const unsure = { ask_below: null, max_questions: 1000 };

export const hasLanguageModel = () => Boolean(project.overview.language_model);

export const lines = (messages = []) => messages.map((line) => h("p", say(line)));

/** Show an estimate; gives whether the user agrees to it. */
function agreed({ messages }, refusal = t("cancel")) {
  return new Promise((resolve) => {
    const choice = (spec, label, value) =>
      button(spec, label, () => {
        resolve(value);
        box.close();
      });
    const choices = h("div.row", choice(".primary", t("ask.send"), true), choice("", refusal, false));
    const box = dialog(t("ask.confirm"), lines(messages), choices);
    box.addEventListener("close", () => resolve(false));
  });
}

/** Post as a dry run and then, if the user agrees, in earnest. Otherwise it gives null. */
export async function postIfAgreed(path, body = {}) {
  return (await agreed(await post(path, { ...body, dry_run: true }))) ? post(path, body) : null;
}

/** For classifying a file: which documents to ask about, and how many at most. */
export function unsureFields() {
  const options = [["", t("ask.never")], ...CONFIDENCES.map((least) => [least, percent(least)])];
  const below = select(options, unsure.ask_below ?? "", () => {
    unsure.ask_below = Number(below.value) || null;
    cap.disabled = !unsure.ask_below;
  });
  const cap = h("input", {
    type: "number",
    min: 0,
    value: unsure.max_questions,
    disabled: !unsure.ask_below,
    oninput: () => (unsure.max_questions = Math.max(Math.floor(cap.value), 0)),
  });
  const label = t("ask.below", project.overview.language_model);
  return h("div.fields", field(label, below), field(t("ask.cap"), cap));
}

/** What to add to the file's query: those settings, if the user agrees to their cost. */
export async function unsureQuery(send, query) {
  if (!hasLanguageModel() || !unsure.ask_below) return {};
  const asking = { ...unsure, max_questions: String(unsure.max_questions) };
  const estimate = await (await send("estimate", { ...query, ...asking })).json();
  return (await agreed(estimate, t("ask.without"))) ? asking : {};
}
