// Which thoughts have been revised. A thought cannot say so itself, as its revision comes later.

import { redraw } from "./redraw.js";
import { branchOf, placeOf } from "./refs.js";

export class Revisions {
  #follower;
  /** By a thought's place, the number of its latest revision. */
  #latest = new Map();
  #asked = new Set();
  #pairs = null;

  constructor(follower) {
    this.#follower = follower;
    follower.workspace.listeners.add(({ type, data }) => type === "thought_added" && this.#learn(data));
  }

  /** The number of the thought that revises this one, if one is known. If the server has one, the page is redrawn. */
  of(thought) {
    const place = placeOf(thought);
    if (!this.#asked.has(place) && this.#follower.isLive) {
      this.#asked.add(place);
      this.#lookUp(thought).catch(() => {
        this.#asked.delete(place);
        this.#pairs = null;
      });
    }
    return this.#latest.get(place);
  }

  // The server's pairs of numbers name no branch, so each candidate is read on this one.
  async #lookUp(thought) {
    const pairs = await (this.#pairs ??= this.#readPairs());
    const candidates = new Set(pairs.filter(([, old]) => old === thought.thoughtNumber).map(([number]) => number));
    for (const number of candidates) {
      const { thoughts } = await this.#follower.call("read_thoughts", { branchId: branchOf(thought), range: [number, number] });
      for (const each of thoughts) this.#learn(each);
    }
    if (candidates.size) redraw();
  }

  async #readPairs() {
    const pairs = [];
    for await (const { revisions } of this.#follower.pages("get_structure")) pairs.push(...revisions);
    return pairs;
  }

  #learn(thought) {
    if (!thought.isRevision) return;
    const place = placeOf({ ...thought, thoughtNumber: thought.revisesThought });
    this.#latest.set(place, Math.max(this.#latest.get(place) ?? 0, thought.thoughtNumber));
  }
}
