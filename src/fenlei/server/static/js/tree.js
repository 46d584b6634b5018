// The tree of categories, as the overview has it.

import { project } from "./project.js";

const known = new WeakMap();

function byName() {
  const { categories } = project.overview;
  if (!known.has(categories))
    known.set(categories, new Map(categories.map((each) => [each.name, each])));
  return known.get(categories);
}

export const hasTree = () => project.overview.categories.some((each) => each.parent);

/** The short names from the top down to this category's. */
export const pathOf = (name) => byName().get(name)?.path ?? [name];

export const shownPath = (name) => pathOf(name).join(" › ");

/** The names above a category, nearest first. */
export function ancestors(name) {
  const parent = byName().get(name)?.parent;
  return parent ? [parent, ...ancestors(parent)] : [];
}

/** Each category, followed by all that are below it. */
export function inTreeOrder() {
  const children = new Map();
  for (const each of project.overview.categories)
    (children.get(each.parent) ?? children.set(each.parent, []).get(each.parent)).push(each);
  const below = (name) => (children.get(name) ?? []).flatMap((each) => [each, ...below(each.name)]);
  return below(null);
}
