// Pasted text as rows of cells. The cells stay text, which the API reads.

const SEPARATORS = [
  ["semicolon", /;/],
  ["comma", /,\s+/],
  ["space", /\s+(?=[-−+<>.\d])(?!\d\d?:\d\d.*[\s,][-−+<>.\d])/], // Not before a unit, or between a date and its time.
  ["comma", /,/],
];

/**
 * A spreadsheet's tabs are certain. Otherwise the first separator that is in every line is a guess, which `guessed`
 * names. With `room` for one column nothing is guessed. An empty line within stays, or later cells would move up.
 */
export function pastedRows(text, room) {
  const lines = text.replace(/^[\r\n]+|\s+$/g, "").split(/\r\n?|\n/),
    hasTabs = text.includes("\t");
  const isInEveryLine = ([, pattern]) => lines.every((line) => !line.trim() || pattern.test(line.trim()));
  const [guessed, pattern] = (!hasTabs && room > 1 && SEPARATORS.find(isInEveryLine)) || [null, /\t/];
  return {
    guessed,
    rows: lines.map((line) => (guessed ? line.trim() : line).split(pattern).map((cell) => cell.trim())),
  };
}

/** Whether it starts with a line of several names, and so is a table to be read as a file is. */
export function hasHeader(text) {
  const [first, ...others] = text.trim().split(/\r\n?|\n/),
    cells = first.split(/[\t;,]/).filter((cell) => cell.trim());
  return (
    others.length > 0 &&
    (cells.length > 1 || /\S\s+\S/.test(first)) &&
    !cells.some((cell) => /^\s*[-−+<>.\d]/.test(cell))
  );
}
