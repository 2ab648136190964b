// Lays out one control-flow graph. A large one takes seconds, hence the worker.

import { Graph, layout, type Point } from "@dagrejs/dagre";

interface Block {
  width: number;
  height: number;
  successors: number[];
}

addEventListener("message", ({ data: blocks }: MessageEvent<Block[]>) => {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: 24, ranksep: 36, marginx: 16, marginy: 16 });
  blocks.forEach(({ width, height }, index) => graph.setNode(`${index}`, { width, height }));
  blocks.forEach(({ successors }, from) => successors.forEach((to, turn) => graph.setEdge(`${from}`, `${to}`, {}, `${turn}`)));
  layout(graph);
  const corners = blocks.map(({ width, height }, index) => {
    const { x, y }: Point = graph.node(`${index}`);
    return [Math.round(x - width / 2), Math.round(y - height / 2)];
  });
  const paths = blocks.map(({ successors }, from) => successors.map((to, turn) => curve(graph.edge(`${from}`, `${to}`, `${turn}`).points)));
  const { width, height }: Block = graph.graph();
  postMessage({ width: Math.ceil(width), height: Math.ceil(height), corners, paths });
});

/** An SVG path from the first point to the last, which bends towards those between. */
function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return steps.join("");
}
