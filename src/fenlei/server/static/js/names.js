// Category names as people type and read them.

import { post } from "./api.js";
import { h } from "./dom.js";
import { categories } from "./project.js";
import { t } from "./wording.js";

const loose = (name) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_-]+/g, " ")
    .trim();

/** The name that `typed` spells, whatever its case, width and separators. */
export const spelled = (typed, names) =>
  names.find((name) => name === typed.trim()) ?? names.find((name) => loose(name) === loose(typed));

/** The names that hold each typed word, in their order, after the one that it spells. */
export function matching(typed, names) {
  const words = loose(typed).split(" ");
  const found = names.filter((name) => words.every((word) => loose(name).includes(word)));
  return [...new Set([spelled(typed, found) ?? [], found].flat())];
}

/** The category that a new name was probably meant as, such as 财经 for 財經; or null. */
export const twinOf = (name) =>
  post("private/twin", { name }).then(
    ({ twin }) => twin,
    () => null,
  );

/** A long name wraps between its words. */
export const breakable = (name) => name.split(/(?<=[_/])/).map((part) => [part, h("wbr")]);

/** Wraps an input that names a category: it offers the old ones, and says when one is new. */
export function nameBox(input, names = categories) {
  const [tag, list] = [h("span.tag.recheck"), h("datalist")];
  input.setAttribute("list", (list.id = `names-${Math.random()}`));
  const value = () => spelled(input.value, names()) ?? input.value.trim();
  async function draw() {
    const name = value();
    tag.hidden = !name || names().includes(name);
    tag.textContent = t("picker.new");
    const twin = !tag.hidden && (await twinOf(name));
    if (twin && name === value()) tag.textContent = t("picker.like", { twin });
  }
  input.addEventListener("input", draw);
  input.addEventListener("focus", () => {
    list.replaceChildren(...names().map((name) => h("option", { value: name })));
    draw();
  });
  draw();
  return { element: h("span.name-box", input, tag, list), value };
}
