'use strict';

/** A seeded source of choices. */
function seeded(seed) {
  const next = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const below = (limit) => Math.floor(next() * limit);
  const pick = (choices) => choices[below(choices.length)];
  const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const hex = (digits) => many(digits, () => below(16).toString(16)).join('');
  return { next, below, pick, many, hex };
}

module.exports = { seeded };
