// Where a translator's text for one change goes in her edition.

/** Lines that stand directly below one of their kind. */
const LISTED = [/^\s*\|/, /^\s*(?:[-*+]|\d+[.)])\s/];

/** @type {(change: OpenChange) => "title" | "description" | "markdown"} */
const fieldOf = ({ field }) => (field === "title" || field === "description" ? field : "markdown");

/** Whether its place is known. If not, she edits the whole field. @type {(change: OpenChange) => boolean} */
export const isPlaced = ({ field, counterpart, afterLine }) =>
  field !== "markdown" || counterpart !== undefined || afterLine !== undefined;

/** @type {(change: OpenChange, edition: Edition) => string} */
export const startingText = (change, edition) =>
  change.field === "markdown" && isPlaced(change)
    ? (change.counterpart?.text ?? "")
    : edition[fieldOf(change)].replace(/\r\n?/g, "\n");

/** @type {(change: OpenChange, edition: Edition, text: string) => Edition} */
export function followed(change, edition, text) {
  if (change.field !== "markdown" || !isPlaced(change)) return { ...edition, [fieldOf(change)]: text };
  const { counterpart, afterLine = 0 } = change;
  const lines = edition.markdown ? edition.markdown.split(/\r?\n/) : [];
  const before = lines.slice(0, counterpart ? counterpart.startLine - 1 : afterLine);
  const after = lines.slice(counterpart ? counterpart.endLine : afterLine);
  const own = text.trim() ? [text.trimEnd()] : [];
  /** A new block needs a blank line between it and a neighbour. @type {(neighbour?: string) => string[]} */
  const gap = (neighbour) => {
    const isOneList = LISTED.some(
      (kind) => kind.test(text) && (kind.test(neighbour ?? "") || /^\s/.test(neighbour ?? "")),
    );
    return counterpart || !neighbour?.trim() || isOneList ? [] : [""];
  };
  if (own.length === 0 && !before.at(-1)?.trim() && after[0] === "") after.shift();
  return { ...edition, markdown: [...before, ...gap(before.at(-1)), ...own, ...gap(after[0]), ...after].join("\n") };
}
