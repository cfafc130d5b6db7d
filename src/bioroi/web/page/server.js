// Calls to the review server.

import { fromRegion } from "./boxes.js";
import { Mask, asBase64 } from "./mask.js";

async function call(path, options) {
  const response = await fetch(`api/${path}`, options);
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `the server answered ${response.status}`);
}

const json = async (path, options) => (await call(path, options)).json();
const picture = async (path) => createImageBitmap(await (await call(path)).blob());

export const overview = () => json("run");
export const page = (filters, offset) => json(`images?${new URLSearchParams({ ...filters, offset })}`);

/** What can be edited: the boxes and the mask, as decided so far. A rejected image shows the model's. */
export async function edits(key) {
  const { model, decided } = await json(`images/${key}`);
  const isCorrected = decided.review === "corrected";
  const mask = new Mask(await picture(`images/${key}/mask?model=${!isCorrected}`));
  return { record: model, review: decided.review, mask, boxes: (isCorrected ? decided : model).regions.map(fromRegion) };
}

export async function scene(key) {
  const [state, capture, heat] = await Promise.all([edits(key), picture(`images/${key}/capture`), picture(`images/${key}/heat`)]);
  return { key, capture, heat, ...state };
}

/** A state is {review, boxes, mask}, with the mask as a promise of a PNG. No review withdraws the decision. */
export async function save(key, { review, boxes, mask }) {
  if (!review) return json(`images/${key}/decision`, { method: "DELETE" });
  const drawn = review === "corrected" ? { regions: boxes, mask: mask && (await asBase64(await mask)) } : {};
  const body = JSON.stringify({ verdict: review, ...drawn });
  return json(`images/${key}/decision`, { method: "PUT", headers: { "Content-Type": "application/json" }, body });
}
