// What kp hands over. Every figure comes worked out and worded; numbers are there only to size and
// sort by. A `node` is a place in the graph's frames.

/**
 * @typedef {{name: string, fullName?: string, source?: string, node?: number, isRest?: boolean,
 *   values: (number | null)[], texts: string[]}} Row
 * @typedef {{title: string, nameHeading: string, headings: string[], isByLabel?: boolean, rows: Row[]}} Table
 * @typedef {{x: number, y: number, range?: number[], text: string}} PlotPoint
 * @typedef {{title: string, xTitle: string, xTicks: [number, string][], yTicks: [number, string][],
 *   lines: {name: string, style: string, points: PlotPoint[]}[]}} Plot
 * @typedef {{key: string, phrase: string, share: number}} Part
 *
 * A frame has its parent, its place among the styles and its name; then its extent and its text for
 * each measure. One that a very large graph leaves out is null.
 * @typedef {[number, number, string, ...(number | string)[]]} Frame
 * @typedef {{facts: [string, string][], account?: Part[], plot?: Plot}} Details
 * @typedef {{title: string, measureTitle: string, measures: {name: string, whole: number}[],
 *   styles: {key: string, phrase: string}[], frames: (Frame | null)[], note: string,
 *   details: Record<number, Details | undefined>}} Graph
 *
 * @typedef {{title: string, stake: string, evidence: string, source: string, cure: string,
 *   nodes: number[]}} Finding
 * @typedef {{plot: Plot, views: Table}} Space
 * @typedef {{legend: string, scale: string, groups: {name: string, width: number, parts: Part[]}[],
 *   exchanges: {from: number, to: number, strength: number, text: string}[]}} RankMaps
 * @typedef {{command: string, headline: string[], notes: string[], account: Part[],
 *   findings: Finding[], remarks: Finding[], graph: Graph, trends: number[],
 *   kernels: Table[], sourceAdvice: string, regions: Table[], regionsByRank: Table[], hot: Table[],
 *   gpu: Table[], roofline: RooflinePoint[], memory: string, spaces: Space[], leaks: Table[],
 *   transfers: {from: string, to: string, bytes: string}[], copies: Table[],
 *   further: Table[], mpi: Table[], peers: Table[], rankMaps: RankMaps, ranks: Table[]}} Program
 *
 * A diff or a scaling study.
 * @typedef {{type: string, text: string, table?: Table}} Block
 * @typedef {{command: string, lead: Block[], blocks: Block[], plots: Plot[], graph?: Graph}} Study
 */

/** @type {(Program | Study)[]} */
const programs = JSON.parse(byId("data").textContent ?? "");
