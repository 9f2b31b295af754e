// What all of the page's scripts use. Names from the project reach the page only as text nodes and
// attribute values.
"use strict";

/** @param {string} id Of an element that every page has. */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
function findAll(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @template {Element} T
 * @param {Element} parent
 * @param {T} element
 * @param {Record<string, string | number>} attributes
 * @param {string} text
 */
function attach(parent, element, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return parent.appendChild(element);
}

/**
 * Appends an HTML element.
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function add(parent, tag, attributes = {}, text = "") {
  return attach(parent, document.createElement(tag), attributes, text);
}

/**
 * Appends an SVG element.
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function draw(parent, tag, attributes, text = "") {
  return attach(parent, document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, text);
}

/**
 * As the tables write a size.
 * @param {number} bytes
 */
function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const unit = bytes < 1 ? 0 : Math.floor(Math.log2(bytes) / 10);
  const figure = bytes / 1024 ** unit;
  return `${Number.isInteger(figure) ? figure : figure.toFixed(2)} ${units[unit]}`;
}

/** What the side panel can show, by anchor. */
const PANELS = new Map(
  [...document.querySelectorAll("template")].map((template) => [template.dataset.panel, template]),
);

/**
 * The anchor of the event or finding that an element stands for; empty if there is none.
 * @param {Element} element
 */
function anchorOf(element) {
  const event = element.getAttribute("data-event");
  return event ? `event-${event}` : (element.getAttribute("data-anchor") ?? "");
}
