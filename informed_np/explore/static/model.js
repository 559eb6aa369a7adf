// The model in use, as the server describes it.

import { $ } from "./dom.js";
import { call } from "./server.js";
import { noCurve, state } from "./state.js";

const GENERAL = {
  id: null,
  name: "general",
  columns: [],
  curves: [],
  parameters: [],
  verdict: "The general model has seen no curves. With some that are related to yours, a fitted model does better.",
};

export const model = { ...GENERAL };
export const isGeneral = () => model.id === null;

/** The general model's x and y are whatever the user calls them. */
export function columns(...roles) {
  const known = isGeneral() ? ["x", "y"].map((role) => ({ role, name: state.curve.names[role] })) : model.columns;
  return known.filter(({ role }) => roles.includes(role));
}

/** Take up a model by its id, or the general one for null. A refit with the same columns keeps what was entered. */
export async function use(id) {
  const answer = id === null ? { ok: true, ...GENERAL, since_start: false } : await call("describe", id);
  if (!answer.ok) return answer;
  Object.assign(model, answer);
  const key = JSON.stringify(
    model.columns.filter(({ role }) => ["x", "y", "input"].includes(role)).map(({ name }) => name),
  );
  if (state.curve?.key !== key) {
    state.aside = { ...state.aside, ...(state.curve && { [state.curve.key]: state.curve }) };
    state.curve = state.aside[key] ?? noCurve(key);
  }
  if (state.model !== id) state.curve.source = null;
  state.model = id;
  $("#curve .verdict").textContent = model.verdict;
  return answer;
}
