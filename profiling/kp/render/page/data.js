// What kp hands over. Every figure comes worked out and worded; numbers are there only to size and
// sort by. A `node` is a place in the graph's frames.

/**
 * @typedef {{name: string, fullName?: string, source?: string, node?: number, isRest?: boolean,
 *   values: (number | null)[], texts: string[]}} Row
 * @typedef {{title: string, nameHeading: string, headings: string[], isByLabel?: boolean, isInPanel?: boolean,
 *   rows: Row[]}} Table
 * @typedef {{x: number, y: number, range?: number[], text: string}} PlotPoint
 * @typedef {{title: string, xTitle: string, xTicks: [number, string][], yTicks: [number, string][],
 *   lines: {name: string, style: string, points: PlotPoint[]}[]}} Plot
 * @typedef {{key: string, phrase: string, share: number}} Part
 *
 * A frame has its parent, its place among the styles and its name; then its extent and its text for
 * each measure. One that a very large graph leaves out is null. `bases` and `ownMeasures` have a
 * character for each frame: `=`, `~` or `?`, and the measure on whose clock its work was done.
 * @typedef {[number, number, string, ...(number | string)[]]} Frame
 * @typedef {{facts: [string, string][], account?: Part[], plot?: Plot, listing?: string}} Details
 * @typedef {{name: string, whole: number, wholeName: string, bases: string}} Measure
 * @typedef {{title: string, measureTitle: string, measures: Measure[], ownMeasures: string,
 *   styles: {key: string, phrase: string, sign: string}[], frames: (Frame | null)[], note: string,
 *   details: Record<number, Details | undefined>}} Graph
 *
 * @typedef {{title: string, stake: string, evidence: string, source: string, cure: string,
 *   nodes: number[]}} Finding
 * @typedef {{name: string, width: number, parts: Part[]}} Bar
 * @typedef {{scale: string, names: string[], cells: {from: number, to: number, strength: number, text: string}[]}} Exchanges
 * @typedef {{from: string, to: string, bytes: string}} Transfer
 * @typedef {{name: string, node: number, memory: number, arithmetic: number, area: number, text: string}} RooflinePoint
 *
 * A figure has one of its keys. A report, a diff and a scaling study are each a list of blocks.
 * @typedef {{graph?: Graph, card?: Finding, account?: Part[], trends?: number[], plot?: Plot, plots?: Plot[],
 *   roofline?: RooflinePoint[], transfers?: Transfer[], bars?: Bar[], exchanges?: Exchanges}} Figure
 * @typedef {{type: string, text: string, id?: string, table?: Table, figure?: Figure}} Block
 */

/** @type {Block[][]} */
const documents = JSON.parse(byId("data").textContent ?? "");
