// The thought graph: rows of text, with the lanes drawn beside them.

import { matching } from "../data/describe.js";
import { layOut } from "../data/lanes.js";
import { branchOf, placeOf, placesIn } from "../data/refs.js";
import { opposedPlaces } from "../data/sides.js";
import { isOpen } from "../data/workspace.js";
import { html, useMemo } from "../vendor/htm-preact.js";
import { Agent, Badge, Branch, classes, Empty, oneLine, Time } from "./basics.js";
import { HowToConnect } from "./connect.js";
import { isFiltered } from "./filters.js";
import { useFeed, usePage } from "./hooks.js";
import { FIRST_ROWS, ROW_PX, Scroller } from "./scroller.js";

const LANE_PX = 20;
const NARROW_LANE_PX = 11;
const NARROW_SCREEN_PX = 760;
const MARGIN_PX = 24;
const BOW_PX = 18;

export function Graph() {
  const { follower, workspace, params, to } = usePage();
  const { q, agent, branch, before } = params;
  const passes = matching(params, workspace);
  const test = (event) => event.type === "thought_added" && passes(event);
  const feed = useFeed(test, FIRST_ROWS, [q, agent, branch, before], { before: Number(before) });
  const layout = useMemo(() => layOut(feed.events.map((event) => event.data)), [feed.events]);

  const conflicts = workspace.conflicts.all(isOpen);
  const disputed = new Set(conflicts.flatMap(placesIn));
  const lanePx = innerWidth < NARROW_SCREEN_PX ? NARROW_LANE_PX : LANE_PX;
  const conflictX = MARGIN_PX + (layout.laneCount - 1) * lanePx + BOW_PX;
  const width = conflictX + MARGIN_PX / 2;

  function row(index) {
    const node = layout.nodes[index];
    const place = placeOf(node.thought);
    // A filter can hide the revision, and then the layout does not know of it.
    const isRevised = node.isRevised || ((q || agent || before) && follower.revisions.of(node.thought));
    return {
      href: to("thoughts", { ...params, thought: place }),
      isCurrent: place === params.thought,
      content: html`<${ThoughtRow} thought=${node.thought} isRevised=${isRevised} isDisputed=${disputed.has(place)} />`,
    };
  }

  function backdrop(first, end) {
    const point = (node) => [MARGIN_PX + node.track.lane * lanePx, (node.row - first + 0.5) * ROW_PX];
    const inSight = ({ from, to }) => from.row < end && (to ?? from).row >= first;
    const edges = [...layout.edges, ...conflicts.flatMap((each) => conflictEdges(each, layout))].filter(inSight);
    const hue = (node) => workspace.hueOf(node.thought.agentId);
    const [top, height] = [first * ROW_PX, (end - first) * ROW_PX];
    return html`<svg aria-hidden="true" width=${width} height=${height} style=${{ top }}>
      ${edges.map(({ kind, from, to }) => {
        const path = edgePath(kind, point(from), to && point(to), conflictX);
        return html`<path class="edge ${kind} ${hue(kind === "merge" ? to : from)}" d=${path} />`;
      })}
      ${layout.nodes.slice(first, end).map((node) => {
        const [x, y] = point(node);
        const look = classes("node", hue(node), node.isRevised && "revised", node.thought.mergedHash && "merged");
        return html`<g>
          ${disputed.has(placeOf(node.thought)) && html`<circle class="halo" cx=${x} cy=${y} r="9" />`}
          <circle class=${look} cx=${x} cy=${y} r="5" />
        </g>`;
      })}
    </svg>`;
  }

  const empty = isFiltered(params)
    ? html`<${Empty} title="No thought matches">The whole history was searched.<//>`
    : html`<${Empty} title="No thoughts yet"><${HowToConnect} workspaceId=${workspace.id} /><//>`;
  return html`<${Scroller}
    label="Thoughts"
    feed=${feed}
    row=${row}
    backdrop=${backdrop}
    inset=${width}
    empty=${empty}
    sought=${params.thought}
    nameOf=${(event) => placeOf(event.data)}
  />`;
}

function ThoughtRow({ thought, isRevised, isDisputed }) {
  return html`
    <span class=${classes("line", isRevised && "struck")}>${oneLine(thought.thought)}</span>
    <span class="meta">
      <${Agent} id=${thought.agentId} name=${thought.agentName} author=${thought.author} />
      ${isDisputed && html`<${Badge} word="conflict" />`}
      ${thought.mergedHash && html`<${Badge} word="merge" />`}
      ${thought.isRevision && html`<${Badge} word="revises #${thought.revisesThought}" />`}
      <${Branch} name=${branchOf(thought)} />
      <span>#${thought.thoughtNumber}</span>
      <code class="trailing">${thought.contentHash.slice(0, 8)}</code>
      <${Time} at=${thought.timestamp} />
    </span>
  `;
}

function conflictEdges(conflict, { byPlace }) {
  const places = [...new Set(opposedPlaces(conflict))];
  const nodes = places.flatMap((place) => byPlace.get(place) ?? []).sort((a, b) => a.row - b.row);
  return nodes.slice(1).map((to, index) => ({ kind: "conflict", from: nodes[index], to }));
}

// A branch keeps to its own lane, and bends within the one row where it meets another.
function edgePath(kind, [x, y], end, outside) {
  if (!end) return `M${x} ${y}v${ROW_PX / 2}`;
  const [endX, endY] = end;
  const bend = (top) => `C${x} ${top + ROW_PX * 0.6} ${endX} ${top + ROW_PX * 0.4} ${endX} ${top + ROW_PX}`;
  const around = (side) =>
    `M${x} ${y}Q${side} ${y} ${side} ${y + BOW_PX}V${endY - BOW_PX}Q${side} ${endY} ${endX} ${endY}`;
  if (kind === "conflict") return around(outside);
  if (kind === "revision") return around(x - BOW_PX / 2 - 1);
  if (kind === "merge") return `M${x} ${y}${bend(y)}V${endY}`;
  return `M${x} ${y}V${endY - ROW_PX}${bend(endY - ROW_PX)}`;
}
