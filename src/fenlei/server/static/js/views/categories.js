// The categories with their keywords: adding, renaming, merging and removing.

import { button, field, fill, form, h } from "../dom.js";
import { drafted } from "../drafts.js";
import { action, attempt, dialog, empty, note, toast } from "../feedback.js";
import { nameBox, spelled } from "../names.js";
import { categories, change, on, project, train } from "../project.js";
import { t } from "../wording.js";

// Chinese has no spaces within a keyword, so people separate keywords with them.
const BETWEEN_KEYWORDS = /[,;，；、\t]|(?<=\p{Script=Han})\s|\s(?=\p{Script=Han})/u;
const MOST_KEYWORDS = 12;

export default function categoryList(signal) {
  const list = h("div.category-list");
  const name = h("input", {
    required: true,
    pattern: ".*\\S.*",
    placeholder: t("categories.nameHint"),
  });
  const words = h("input", { required: true, placeholder: t("categories.keywordsHint") });
  const drafts = [drafted("category", name), drafted("keywords", words)];
  const box = nameBox(name);
  const unfolded = new Set();

  async function add() {
    const keywords = [
      ...new Set(words.value.split(BETWEEN_KEYWORDS).map((each) => each.trim())),
    ].filter(Boolean);
    if (!keywords.length) throw new Error(t("topics.noKeywords"));
    const category = box.value();
    const result = await change("private/adopt", { keywords, category });
    toast(t("categories.gained", { name: category, n: keywords.length }));
    for (const each of drafts) each.clear();
    name.focus();
    return result;
  }

  function draw() {
    const keywords = new Map(project.overview.keywords);
    const rows = project.overview.categories.map((category) =>
      row(category, keywords.get(category.name) ?? []),
    );
    fill(list, rows.length ? rows : empty(t("categories.none"), t("categories.noneHint")));
  }

  function row(category, keywords) {
    const shown = unfolded.has(category.name) ? keywords : keywords.slice(0, MOST_KEYWORDS);
    const unfold = () => {
      unfolded.add(category.name);
      draw();
    };
    const addTo = () => {
      name.value = category.name;
      name.dispatchEvent(new Event("input"));
      words.focus();
    };
    return h(
      "div.category",
      h(
        "div.row",
        h("strong", category.name),
        category.examples > 0 && h("span.hint", t("categories.examples", { n: category.examples })),
        h(
          "div.row",
          button(".quiet.small", t("categories.addKeywords"), addTo),
          button(".quiet.small", t("categories.rename"), () => renaming(category.name)),
          button(".quiet.small", t("categories.remove"), () => removing(category)),
        ),
      ),
      h(
        "div.chips",
        shown.map((keyword) => keywordChip(category.name, keyword)),
        keywords.length > shown.length &&
          button(".quiet.small", t("andMore", { n: keywords.length - shown.length }), unfold),
      ),
    );
  }

  on("change", signal, draw);
  draw();
  const fields = [
    field(t("category"), box.element),
    field(t("categories.keywords"), words),
    h("button", t("add")),
  ];
  return h(
    "div.card.stack",
    list,
    form(".new-category", (control) => attempt(control, add), fields),
  );
}

function keywordChip(category, keyword) {
  async function remove() {
    const result = await change("private/remove", { category, keyword });
    toast(t("categories.lost", { name: category, keyword }));
    return result;
  }
  const label = t("categories.removeKeyword", { keyword });
  return h("span.chip", keyword, action(".quiet", "×", remove, { "aria-label": label }));
}

function removing({ name, examples }) {
  async function remove() {
    const result = await change("private/remove", { category: name });
    box.close();
    toast(t("categories.removed", { name }));
    if (categories().includes(name)) await train({}); // the model still has it
    return result;
  }
  const box = dialog(
    t("categories.removeTitle", { name }),
    examples > 0 && note("warning", t("categories.removeExamples", { n: examples })),
    h("p", t("categories.removeHint")),
    h(
      "div.row",
      action(".primary", t("categories.remove"), remove),
      button(".quiet", t("cancel"), () => box.close()),
    ),
  );
}

function renaming(old) {
  const warning = h("div");
  const others = () => categories().filter((name) => name !== old);
  const merges = () => input.value.trim() !== old && spelled(input.value, others());
  const oninput = () =>
    fill(
      warning,
      merges() && note("warning", t("categories.merges", { old, name: merges() })),
    );
  const input = h("input", { value: old, required: true, autofocus: true, oninput });
  async function rename() {
    const body = { old, new: merges() || input.value.trim(), merge: Boolean(merges()) };
    box.close();
    return change("private/rename", body);
  }
  const submit = (control) => attempt(control, rename);
  const box = dialog(
    t("categories.rename"),
    form(
      ".stack",
      submit,
      field(t("categories.newName"), input),
      warning,
      h("div", h("button.primary", t("save"))),
    ),
  );
  input.select();
}
