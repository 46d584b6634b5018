import en from "./messages/en.js";
import zh from "./messages/zh.js";

const TABLES = { en, zh };
const preferred = navigator.language.startsWith("zh") ? "zh" : "en";

export let language =
  localStorage.getItem("language") in TABLES ? localStorage.getItem("language") : preferred;

export function switchLanguage() {
  language = language === "zh" ? "en" : "zh";
  localStorage.setItem("language", language);
}

/** In a message, `{n}` is a value, and `{n:rule/rules}` is a number with its noun. */
export function t(key, values = {}) {
  return TABLES[language][key].replace(
    /\{(\w+)(?::([^/}]+)\/([^}]+))?\}/g,
    (_, name, one, many) => {
      const value = values[name];
      const shown = typeof value === "number" ? number(value) : value;
      return one ? `${shown} ${value === 1 ? one : many}` : shown;
    },
  );
}

/** The server words a message in each language. One that has no code comes as its English. */
export const say = (message) => message[language] ?? message;

export const number = (value) => value.toLocaleString(language);
export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;
/** A probability short of 1 is never rounded up to certainty. */
export const chance = (share) => (share >= 0.995 && share < 1 ? ">99%" : percent(share));
export const named = (labels) => labels.join(t("separator")) || t("none");
