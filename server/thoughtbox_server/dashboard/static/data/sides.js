// The sides of a conflict, as the server numbers them.

import { placeOfRef } from "./refs.js";

/** Lists of claims that stand or fall together, oldest first. */
export const sidesOf = ({ claims }) => [...Map.groupBy(claims, (claim) => claim.side ?? claim.claimId).values()];

/** What a claim says. A refutation's `text` is the very thing that it denies. */
export const wordsOf = (claim) => claim.assertion ?? claim.text;

/** One thought for each side. */
export const opposedPlaces = (conflict) =>
  sidesOf(conflict).flatMap((side) => side.map((claim) => placeOfRef(claim.thoughtRef)).find(Boolean) ?? []);
