// Addresses in the Documents view, for the counts that other views show.

import { h } from "./dom.js";

/** An empty `label` or `category` is none of the categories, and an empty `seek` is yet to be named. */
export function addressOf(query) {
  const kept = ([name, value]) =>
    value != null && (value !== "" || ["label", "category", "seek", "like"].includes(name));
  const written = String(new URLSearchParams(Object.entries(query).filter(kept)));
  return written ? `#documents?${written}` : "#documents";
}

export const toDocuments = (query, ...children) =>
  h("a.count-link", { href: addressOf(query) }, children);

export const quoted = (keyword) => `"${keyword.replaceAll('"', '""')}"`;
export const anyOf = (keywords) => keywords.map(quoted).join(" or ");
