// The server's catalogues, read as fenlei/messages/__init__.py describes.

const ENTRIES = await (await fetch("static/wording.json")).json();
const stored = localStorage.getItem("language");
const preferred = navigator.language.startsWith("zh") ? "zh" : "en";

export let language = ["en", "zh"].includes(stored) ? stored : preferred;

export function switchLanguage() {
  language = language === "zh" ? "en" : "zh";
  localStorage.setItem("language", language);
}

export const t = (code, values = {}) =>
  (ENTRIES[`workbench.${code}`] ?? ENTRIES[code])[language].replace(
    /\{(\w+)(?::([^}]+))?\}/g,
    (_, name, spec = "") => formatted(values[name], spec),
  );

function formatted(value, spec) {
  const word = spec.split(/[/|]/)[value === 1 ? 0 : 1];
  if (Array.isArray(value)) return listed(value);
  if (spec.includes("/")) return `${number(value)} ${word}`;
  if (spec.includes("|")) return word;
  if (spec.endsWith("%")) return percent(value, Number(spec[1]));
  return spec === "," ? number(value) : value;
}

/** The server words a message in each language. One that has no code comes as its English. */
export const say = (message) => message[language] ?? message;

export const number = (value) => value.toLocaleString(language);
export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;
/** A probability short of 1 is never rounded up to certainty. */
export const chance = (share) => (share >= 0.995 && share < 1 ? ">99%" : percent(share));
/** Parts of one whole, rounded so that they add up. The largest is rounded as it is elsewhere. */
export function apportioned(shares, digits = 0) {
  const scale = 100 * 10 ** digits;
  const exact = shares.map((share) => share * scale);
  const total = Math.round(exact.reduce((sum, each) => sum + each, 0));
  if (total > scale) return shares; // a document may be in several
  const largest = exact.indexOf(Math.max(...exact));
  const whole = exact.map((each, place) => (place === largest ? Math.round : Math.floor)(each));
  const left = total - whole.reduce((sum, each) => sum + each, 0);
  const others = [...exact.keys()].filter((place) => place !== largest);
  others.sort((one, other) => (exact[other] % 1) - (exact[one] % 1));
  for (const place of others.slice(0, Math.max(left, 0))) whole[place]++;
  return whole.map((each, place) => (place === largest ? shares[place] : each / scale));
}
export const listed = (items) => items.join(t("common.between.items"));
export const named = (labels) => listed(labels) || t("reports.status.none");
