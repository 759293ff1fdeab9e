// Where the user is: the view, its filter, its page and so on. It all lives in the address, so it
// survives a reload and can be shared.

/** @typedef {Record<string, string | number | undefined>} Changes */

const current = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} key */
export function setting(key) {
  return current().get(key) ?? "";
}

/**
 * A link to the present place with some changes.
 * @param {Changes} changes
 */
export function linkTo(changes) {
  const settings = current();
  for (const [key, value] of Object.entries(changes)) {
    if (value === undefined || value === "") settings.delete(key);
    else settings.set(key, String(value));
  }
  return `#${settings}`;
}

/**
 * Changes the place without an entry in the browser's history.
 * @param {Changes} changes
 */
export function adjust(changes) {
  history.replaceState(null, "", linkTo(changes));
  refresh();
}

/** Asks for new data at once. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}
