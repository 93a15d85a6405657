// Numbers and paths as words.

/** @param {number} number */
export function digits(number) {
  return number.toLocaleString("en-US");
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${digits(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  const decimals = share >= 0.1 ? 0 : share >= 0.001 ? 1 : 2;
  return share < 0.0001 ? "under 0.01%" : `${(100 * share).toFixed(decimals)}%`;
}

/** @param {string} path */
export function nameOf(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
