// Sorts nodes into groups, and each group into rows of one model and driver. Nodes that need attention come
// first at every level, so that they are never hidden behind "show all".

export const STATES = ["held", "free", "stranded", "unhealthy"];

export const modelOf = (node) => node.model ?? "Unknown model";

export const driverOf = (node) =>
  node.driver ? `Driver ${node.driver}${node.cuda ? ` · CUDA ${node.cuda}` : ""}` : "Unknown driver";

export const GROUPINGS = new Map([
  ["model", { group: modelOf, row: driverOf }],
  ["driver", { group: driverOf, row: modelOf }],
  ["clique", { group: (node) => node.clique ?? "No clique", row: (node) => `${modelOf(node)} · ${driverOf(node)}` }],
]);

export const sum = (nodes, state) => nodes.reduce((total, node) => total + (node[state] ?? 0), 0);

const urgency = (node) =>
  (node.usualBranch ? 8 : 0) + (node.unhealthy || node.crashing ? 4 : 0) + (node.closed ? 2 : 0) + (node.idle ? 1 : 0);

function split(nodes, nameOf) {
  return [...Map.groupBy(nodes, nameOf)]
    .map(([name, members]) => ({ name, nodes: members, urgency: Math.max(...members.map(urgency)) }))
    .sort((a, b) => b.urgency - a.urgency || b.nodes.length - a.nodes.length || a.name.localeCompare(b.name));
}

export function groupsOf(nodes, by) {
  const { group, row } = GROUPINGS.get(by);
  const sorted = nodes.toSorted((a, b) => urgency(b) - urgency(a));
  return split(sorted, group).map((each) => ({ ...each, rows: split(each.nodes, row) }));
}
