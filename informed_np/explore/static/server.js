// Calls to the server. Every answer has `messages`, and `ok` says whether it has more.

import { $, showMessages } from "./dom.js";

export const limits = {};
const failure = (text) => ({ ok: false, messages: [{ level: "error", text }] });

async function send(address, options) {
  try {
    const response = await fetch(address, options);
    showMessages($("#page-messages"));
    const type = response.headers.get("content-type") ?? "";
    if (type.includes("json")) return { ok: response.ok, ...(await response.json()) };
    if (response.ok) return { ok: true, messages: [], blob: await response.blob() };
    return failure("This failed unexpectedly. The terminal says why.");
  } catch {
    const lost = failure("The server does not answer. Is informed-np explore still running?");
    showMessages($("#page-messages"), lost.messages);
    return { ok: false, isLost: true, messages: [] };
  }
}

export const call = (name, form = null) => send(name, { method: "POST", body: JSON.stringify(form) });

export async function upload(file) {
  if (file.size > limits.file_bytes) {
    return failure(`${file.name} is too large: the limit is ${limits.file_bytes / 1e6} MB. The command takes more.`);
  }
  return send(`upload?name=${encodeURIComponent(file.name)}`, { method: "PUT", body: file });
}

/**
 * One call at a time, always for the newest form. `show` gets only an answer that nothing has outdated, so a quick run
 * of changes ends on the last one's. A form of null needs no call.
 */
export function newest(name, form, show) {
  let isRunning = false;
  return async () => {
    if (isRunning) return;
    isRunning = true;
    let sent, answer;
    do {
      sent = JSON.stringify(form());
      answer = sent === "null" ? null : await call(name, JSON.parse(sent));
    } while (sent !== JSON.stringify(form()));
    isRunning = false;
    show(answer);
  };
}
