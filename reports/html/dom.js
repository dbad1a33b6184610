// Builds the page's elements. Text only ever becomes a text node, never markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children Those that are false, empty or undefined are left out.
 */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  for (const child of children) {
    if (child) {
      made.append(child);
    }
  }
  return made;
}

/**
 * @param {Record<string, string>} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
function button(attributes, action, ...children) {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", action);
  return made;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string[]} labels */
function tags(labels) {
  const items = labels.map((label) => element("span", { class: "tag" }, label));
  return element("div", { class: "tags" }, ...items);
}

/** @param {[string, Child][]} pairs */
function definitions(pairs) {
  const items = pairs.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]);
  return element("dl", {}, ...items);
}

/**
 * A long list, drawn a page at a time.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} draw
 */
function paged(list, items, draw) {
  const pageSize = 24;
  const more = button({ class: "action more" }, showPage);
  function showPage() {
    list.append(...items.slice(list.children.length, list.children.length + pageSize).map(draw));
    more.textContent = `Show more (${count(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
  }
  showPage();
  return element("div", {}, list, more);
}

/**
 * Reveals a section, and gives it a place in the navigation.
 * @param {string} id
 * @param {Node[]} content
 */
function showSection(id, ...content) {
  const section = byId(id);
  const title = section.firstElementChild?.textContent ?? id;
  section.append(...content);
  section.hidden = false;
  // A link would replace the filters in the address.
  const link = button({ class: "link" }, () => section.scrollIntoView(), title);
  document.querySelector("nav")?.append(link);
}

const kNumbers = new Intl.NumberFormat("en");

/**
 * @param {number} number
 * @param {string} [noun]
 */
function count(number, noun) {
  const digits = kNumbers.format(number);
  return noun ? `${digits} ${noun}${number === 1 ? "" : "s"}` : digits;
}
