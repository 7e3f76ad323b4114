// Reading the notation. Which moves are legal is for the server to say.

const ARGUMENTS = {
  choose: ["play", "keep"],
  take: ["tile"],
  place: ["tile", "cell", "rotation"],
  discard: ["tile"],
  ship: ["cell"],
  grey: ["cell"],
  cover: ["island", "old", "shown"],
  port: ["region", "token"],
  house: ["island"],
  pass: [],
};

/** "place t17 2,-1 r1" gives { move, kind: "place", tile: "t17", cell: "2,-1", rotation: 1 }. */
export function parse(move) {
  const [kind, ...words] = move.split(" ");
  const parts = Object.fromEntries(ARGUMENTS[kind].map((name, n) => [name, words[n]]));
  if (kind === "place") parts.rotation = Number(parts.rotation.slice(1));
  return { move, kind, ...parts };
}

/** The [x, y] of a cell's or a region's name. */
export const coordinates = (name) => name.split(",").map((part) => parseInt(part, 10));

/** The names of the cells or regions that a move is about. */
export function places({ cell, region, island }, frame) {
  if (!island) return [cell ?? region].filter(Boolean);
  return frame.islands.find(({ name }) => name === island).regions.map(({ name }) => name);
}

export const distinct = (values) => [...new Set(values)];
