// Category names as people type and read them.

import { post } from "./api.js";
import { h } from "./dom.js";
import { categories, on, renamed } from "./project.js";
import { pathOf, shownPath } from "./tree.js";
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

// The first character of each initial, in the order of pinyin.
const [FIRSTS, LETTERS] = ["阿八嚓哒妸发旮哈讥咔垃痳拏噢妑七呥扨它穵夕丫帀", "abcdefghjklmnopqrstwxyz"];
const pinyin = new Intl.Collator("zh-u-co-pinyin");
const initials = new Map();

/** The first letter of each word and, by its pinyin, of each Chinese character. */
function initialsOf(name) {
  const initial = (word) =>
    /\p{Script=Han}/u.test(word)
      ? LETTERS[Array.from(FIRSTS).findLastIndex((first) => pinyin.compare(first, word) <= 0)]
      : word[0];
  if (!initials.has(name)) {
    const words = loose(name).match(/\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{N}])+/gu);
    initials.set(name, (words ?? []).map(initial).join(""));
  }
  return initials.get(name);
}

/** The names that `typed` spells, starts, is in, is on the path of, or has the initials of. */
export function matching(typed, names) {
  const words = loose(typed).split(" ");
  const holds = (text) => words.every((word) => loose(text).includes(word));
  const [own, letters] = [(name) => pathOf(name).at(-1), words.join("")];
  const tests = [
    (name) => loose(own(name)).startsWith(loose(typed)),
    holds,
    (name) => holds(shownPath(name)),
    (name) => initialsOf(own(name)).startsWith(letters),
    (name) => initialsOf(shownPath(name)).includes(letters),
  ];
  const found = tests.flatMap((test) => names.filter(test));
  return [...new Set([spelled(typed, names) ?? [], found].flat())];
}

/** The category that a new name was probably meant as, such as 财经 for 財經; or null. */
export const similarTo = (name) =>
  post("private/similar", { name }).then(
    ({ similar }) => similar,
    () => null,
  );

// Chinese has no spaces within a keyword, so people separate keywords with them.
const BETWEEN_KEYWORDS = /[,;|，；、｜\t]|(?<=\p{Script=Han})\s|\s(?=\p{Script=Han})/u;

export const keywordsIn = (text) =>
  [...new Set(text.split(BETWEEN_KEYWORDS).map((each) => each.trim()))].filter(Boolean);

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
    const similar = !tag.hidden && (await similarTo(name));
    if (similar && name === value()) tag.textContent = t("picker.like", { similar });
  }
  input.addEventListener("input", draw);
  input.addEventListener("focus", () => {
    list.replaceChildren(...names().map((name) => h("option", { value: name })));
    draw();
  });
  draw();
  return { element: h("span.name-box", input, tag, list), value };
}

on("change", undefined, () => {
  for (const input of document.querySelectorAll(".name-box input")) {
    if (!renamed.has(input.value.trim())) continue;
    input.value = renamed.get(input.value.trim());
    input.dispatchEvent(new Event("input"));
  }
});
