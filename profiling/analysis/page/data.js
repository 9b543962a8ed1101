// The data that `kp report --format json` also prints.

/**
 * @typedef {{name: string, kind: string, calls: number, time: number, share: number,
 *   device_time: number, estimated: boolean}} Label
 * @typedef {{to: string, from: string, type: string, bytes: number}} Copy
 * @typedef {{parent?: number, kind: string, name: string, calls: number, time: number, self: number,
 *   estimated?: boolean, on_device?: {time: number}, copy?: Copy,
 *   ranks?: {min: number, max: number, slowest: number}}} TreeNode
 * @typedef {{label: string, node: number, count: number, bytes: number}} Views
 * @typedef {{name: string, timeline: number[][],
 *   peak: {bytes: number, time: number, views: Views[]}, ranks?: {highest: number}}} Space
 * @typedef {{rank: number, host: string, time: number, kernel_time: number,
 *   process_peak_bytes: number}} Rank
 * @typedef {{notes: string[], time: number, kernel_time: number, kernels: Label[], regions: Label[],
 *   findings: {title: string, stake: string, evidence: string, cure: string}[],
 *   copies: {from_space: string, to_space: string, bytes: number}[],
 *   leaks: {name: string, space: string, path: string, bytes: number}[],
 *   profile: {run: {command: string[]}, nodes: TreeNode[], spaces: Space[], ranks: Rank[],
 *     devices: {name: string, busy: number, span: number}[]}}} ReportData
 */

/** @type {ReportData} */
const report = JSON.parse(byId("data").textContent ?? "");
const { nodes, ranks, devices } = report.profile;

/** @param {number} id */
function pathOf(id) {
  const names = [];
  for (; id !== 0 && names.length < 32; id = nodes[id].parent ?? 0) names.unshift(nodes[id].name);
  return names.join(" / ") || "(top level)";
}
