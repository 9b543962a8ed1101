// Small elements. Labels only ever reach the page as text nodes.
"use strict";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(string | Node)} content
 */
function element(tag, className, ...content) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(string | Node)} content
 */
function shape(tag, attributes, ...content) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...content);
  return made;
}

/**
 * For a narrow column, which breaks a long name between its parts if it can, and never a number.
 * @param {string} text
 */
function wrappable(text) {
  return text.split(/((?:\+\/- )?[:~]?\d[\d.,]{0,14}%?)/).flatMap((part, index) => {
    if (index % 2 === 1) return [element("span", "number", part)];
    return (part.match(/.*?(?:::|\w[/(])|.+/gs) ?? []).flatMap((piece, at) => (at > 0 ? [element("wbr", ""), piece] : [piece]));
  });
}

/** Our sentences put commands between backticks. @param {string} text */
const withCommands = (text) => text.split(/`(kp [^`]*)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));

/** @param {string | undefined} source */
const sourceTag = (source) => (source ? [" ", element("code", "source", ...wrappable(source))] : []);

/** It scrolls sideways, so the keyboard must reach it. @param {string} text */
const sourceListing = (text) => Object.assign(element("pre", "listing", text), { tabIndex: 0 });

/** @type {(className: string, text: string, act: () => void) => HTMLButtonElement} */
function button(className, text, act) {
  const made = element("button", className, text);
  made.type = "button";
  made.onclick = act;
  return made;
}

/** @param {{key: string, phrase: string, sign?: string}[]} entries */
function legend(entries) {
  return element("ul", "legend", ...entries.map(({ key, phrase, sign }) => element("li", "", element("i", key), sign ? `${sign} ${phrase}` : phrase)));
}
