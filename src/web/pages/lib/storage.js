// What the browser remembers. It may forbid that, or be full, and the pages then do without.

/** @typedef {"localStorage" | "sessionStorage"} Place */

/** @param {Place} place @param {string} key */
export function recall(place, key) {
  try {
    return window[place].getItem(`rota-${key}`);
  } catch {
    return null;
  }
}

/** Forgets what was typed into forms and not sent. */
export function forgetDrafts() {
  try {
    sessionStorage.clear();
  } catch {
    // Then none were kept.
  }
}

/** Null forgets. @param {Place} place @param {string} key @param {string | null} text */
export function remember(place, key, text) {
  try {
    if (text === null) window[place].removeItem(`rota-${key}`);
    else window[place].setItem(`rota-${key}`, text);
  } catch {
    // It is only a convenience.
  }
}
