// The page's address holds the filters and the open cell, so that a link or Back restores them.

/** @typedef {"text" | "status" | "trait" | "target" | "test" | "on"} Key */

/** @param {Key} key */
function addressed(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key) ?? "";
}

/** @type {(() => void)[]} */
const followers = [];

/** @param {() => void} follow Called now, and whenever the address changes. */
function followAddress(follow) {
  followers.push(follow);
  follow();
}

/**
 * @param {Partial<Record<Key, string>>} changes An empty value removes its key.
 * @param {boolean} amends Whether this continues the last step, as typing does.
 */
function goTo(changes, amends = false) {
  const address = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(changes)) {
    if (value) {
      address.set(key, value);
    } else {
      address.delete(key);
    }
  }
  if (address.toString() !== location.hash.slice(1)) {
    history[amends ? "replaceState" : "pushState"](null, "", `#${address}`);
    followers.forEach((follow) => follow());
  }
}

addEventListener("popstate", () => followers.forEach((follow) => follow()));
