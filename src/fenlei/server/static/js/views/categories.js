// The categories with their keywords: adding, renaming, merging and removing.

import { post } from "../api.js";
import { afterTyping, button, field, fill, form, h } from "../dom.js";
import { drafted } from "../drafts.js";
import { action, attempt, dialog, empty, note, toast } from "../feedback.js";
import { addressOf, toDocuments } from "../links.js";
import { keywordsIn, matching, nameBox } from "../names.js";
import { categories, change, follow, project, train } from "../project.js";
import { ancestors, inTreeOrder, shownPath } from "../tree.js";
import { t } from "../wording.js";
import { moving, splitting, taxonomyImport } from "./tree-edits.js";

const MOST_KEYWORDS = 12;
const FEW_CATEGORIES = 30; // with more, parents start folded and there is a box to search them
const MOST_ROWS = 200;

export default function categoryList(signal, takeTree) {
  const list = h("div.category-list");
  const name = h("input", {
    required: true,
    pattern: ".*\\S.*",
    placeholder: t("categories.name_hint"),
  });
  const words = h("input", { placeholder: t("categories.keywords_hint") });
  const drafts = [drafted("category", name), drafted("keywords", words)];
  const box = nameBox(name);
  const unfolded = new Set();
  const search = h("input", {
    "type": "search",
    "placeholder": t("tree.search"),
    "aria-label": t("tree.search"),
    "oninput": () => draw(),
  });
  const many = () => project.overview.categories.length > FEW_CATEGORIES;
  const toggled = new Set();
  const isOpen = (parent) => many() === toggled.has(parent);

  async function add() {
    const keywords = keywordsIn(words.value);
    const category = box.value();
    const result = await change("private/adopt", { keywords, category });
    const done = keywords.length ? "categories.gained" : "categories.added";
    toast(t(result.changed ? done : "stored.nothing", { name: category, n: keywords.length }));
    for (const each of drafts) each.clear();
    name.focus();
    return result;
  }

  function draw() {
    const keywords = new Map(project.overview.keywords);
    search.hidden = !many();
    const all = inTreeOrder();
    const sought = many() && search.value.trim();
    const byName = new Map(all.map((each) => [each.name, each]));
    const shown = sought
      ? matching(sought, [...byName.keys()]).map((each) => byName.get(each))
      : all.filter((each) => ancestors(each.name).every(isOpen));
    fill(
      list,
      shown.slice(0, MOST_ROWS).map((each) => row(each, keywords.get(each.name) ?? [], sought)),
      shown.length > MOST_ROWS && h("p.hint", t("and_more", { n: shown.length - MOST_ROWS })),
      !all.length && empty(t("categories.none"), t("categories.none_hint")),
    );
  }

  function folder(parent) {
    const toggle = () => {
      if (!toggled.delete(parent)) toggled.add(parent);
      const place = Array.from(list.children).indexOf(control.closest(".category"));
      draw();
      list.children[place].querySelector(".fold").focus();
    };
    const control = button(".quiet.fold", isOpen(parent) ? "▾" : "▸", toggle, {
      "aria-label": t("tree.fold", { name: parent }),
      "aria-expanded": isOpen(parent),
    });
    return control;
  }

  function row(category, keywords, found) {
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
      { vars: { depth: found ? 0 : category.path.length - 1 } },
      h(
        "div.row",
        !category.is_leaf && !found && folder(category.name),
        h("strong", found ? shownPath(category.name) : category.path.at(-1)),
        h(
          "span.hint",
          category.examples > 0 &&
            toDocuments(
              { label: category.name, among: "examples" },
              t("categories.examples", { n: category.examples }),
            ),
        ),
        h(
          "div.row.edits",
          h("a.button.quiet.small", { href: addressOf({ seek: category.name }) }, t("seek.more")),
          button(".quiet.small", t("categories.add_keywords"), addTo),
          button(".quiet.small", t("categories.rename"), () => renaming(category.name)),
          button(".quiet.small", t("tree.move"), () => moving(category)),
          category.is_leaf &&
            category.examples > 0 &&
            button(".quiet.small", t("tree.split"), () => splitting(category)),
          button(".quiet.small", t("categories.remove"), () => removing(category)),
        ),
      ),
      h(
        "div.chips",
        shown.map((keyword) => keywordChip(category.name, keyword)),
        keywords.length > shown.length &&
          button(".quiet.small", t("and_more", { n: keywords.length - shown.length }), unfold),
      ),
    );
  }

  follow(signal, () => [project.overview.categories, project.overview.keywords], draw);
  draw();
  const fields = [
    field(t("category"), box.element),
    field(t("categories.keywords"), words),
    h("button", t("add")),
  ];
  return h(
    "div.card.stack",
    h("div.row.category-tools", search, taxonomyImport(takeTree)),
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
  const label = t("categories.remove_keyword", { keyword });
  return h("span.chip", keyword, action(".quiet", "×", remove, { "aria-label": label }));
}

function removing({ name, examples, parent, is_leaf }) {
  async function remove() {
    const result = await change("private/remove", { category: name });
    box.close();
    toast(t("categories.removed", { name }));
    if (categories().includes(name)) await train({}); // the model still has it
    return result;
  }
  const box = dialog(
    t("categories.remove_title", { name }),
    examples > 0 && !parent && note("warning", t("categories.remove_examples", { n: examples })),
    !is_leaf && h("p", t("tree.remove_children")),
    h("p", parent ? t("tree.remove_hint", { parent }) : t("categories.remove_hint")),
    h(
      "div.row",
      action(".primary", t("categories.remove"), remove),
      button(".quiet", t("cancel"), () => box.close()),
    ),
  );
}

function renaming(old) {
  const warning = h("div");
  const plan = () => post("private/rename", { old, new: input.value, dry_run: true });
  let warned;
  function show({ name, merges }) {
    warned = merges && name;
    fill(warning, merges && note("warning", t("categories.merges", { old, name })));
  }
  const oninput = afterTyping(() => plan().then(show, () => show({})));
  const input = h("input", { value: old, required: true, autofocus: true, oninput });
  /** A merge is made only once it has been shown. */
  async function rename() {
    const { name, merges } = await plan();
    if (merges && warned !== name) return show({ name, merges });
    const result = await change("private/rename", { old, new: name, merge: merges });
    box.close();
    return result;
  }
  const submit = (control) => attempt(control, rename);
  const box = dialog(
    t("categories.rename"),
    form(
      ".stack",
      submit,
      field(t("categories.new_name"), input),
      warning,
      h("div", h("button.primary", t("save"))),
    ),
  );
  input.select();
}
