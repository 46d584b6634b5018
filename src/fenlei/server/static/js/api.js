import { say, t } from "./wording.js";

/** `word()` gives the message, so that it follows the language. A `passing` cause may go away. */
export class Refusal extends Error {
  constructor(word, status, passing = false) {
    super();
    Object.assign(this, { word, status, passing });
  }

  get message() {
    return this.word();
  }
}

export const setToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => sessionStorage.getItem("token") !== null;

export const authorName = () => localStorage.getItem("author");
export const setAuthorName = (name) => localStorage.setItem("author", name.toWellFormed());

/** Tells this page from the same person's others. A duplicated tab would share a stored one. */
export const CLIENT = Math.random().toString(36).slice(2);

export const get = (path) => json(path, {});
const send = (method) => (path, body = {}, options = {}) =>
  json(path, {
    ...options,
    method,
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
  });
export const [post, put] = ["POST", "PUT"].map(send);

/** The reply is a file. */
export async function download(path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method: "POST", body: JSON.stringify(body), headers })).blob();
}

/** Send a file as the body. `reading` says how to read it. */
export function upload(action, file, reading) {
  const query = new URLSearchParams({ name: file.name });
  for (const [name, value] of Object.entries(reading)) {
    for (const each of [value].flat()) if (each) query.append(name, each);
  }
  return request(`private/files/${action}?${query}`, { method: "POST", body: file });
}

async function json(path, options) {
  return (await request(path, options)).json();
}

async function request(path, { headers = {}, ...options }) {
  headers["Fenlei-Workbench"] = "1"; // so that /v1 words its messages in both languages
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem("token")}`;
  if (authorName()) headers["Fenlei-By"] = encodeURIComponent(authorName());
  let response;
  try {
    response = await fetch(path, { headers, ...options });
  } catch {
    const isFile = options.body instanceof File;
    throw new Refusal(() => t(isFile ? "error.upload" : "error.offline"), 0, !isFile);
  }
  if (response.ok) return response;
  if (response.status === 401) throw new Refusal(() => t("error.token"), 401, true);
  const { error } = await response.json().catch(() => ({ error: `HTTP ${response.status}` }));
  throw new Refusal(() => say(error), response.status);
}
