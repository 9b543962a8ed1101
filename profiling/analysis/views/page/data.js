// What html_view.cpp hands over. Every figure comes worked out and worded; numbers are there only
// to size and sort by.

/**
 * @typedef {{name: string, fullName?: string, source?: string, values: (number | null)[],
 *   texts: string[]}} Row
 * @typedef {{title: string, nameHeading: string, headings: string[], rows: Row[]}} Table
 * @typedef {{extent: number, share: number, text: string}} Reading
 * @typedef {{parent: number, kind: string, name: string, calls: string, host: Reading,
 *   device?: Reading, source?: string}} Frame
 * @typedef {{title: string, stake: string, evidence: string, source: string, cure: string}} Finding
 * @typedef {{name: string, peak: string, end: string, peakAt: number, points: number[][],
 *   views: Table}} Space
 * @typedef {{key: string, phrase: string, share: number}} Part
 * @typedef {{legend: string, scale: string, groups: {name: string, width: number, parts: Part[]}[],
 *   exchanges: {from: number, to: number, strength: number, text: string}[]}} RankMaps
 * @typedef {{command: string, headline: string[], notes: string[],
 *   account: Part[], findings: Finding[], remarks: Finding[],
 *   hasDevice: boolean, frames: Frame[], kernels: Table[], sourceAdvice: string,
 *   regions: Table[], hot: Table[], memory: string,
 *   spaces: Space[], leaks: Table[], transfers: {from: string, to: string, bytes: string}[],
 *   copies: Table[], further: Table[], mpi: Table[], peers: Table[], rankMaps: RankMaps,
 *   ranks: Table[]}} Program
 */

/** @type {Program[]} */
const programs = JSON.parse(byId("data").textContent ?? "");
