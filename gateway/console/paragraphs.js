// Cuts a body into the pieces that a reviewer comments on.

/** At blank lines, but not inside a code fence. Lines count from 1. @type {(markdown: string) => { line: number, text: string }[]} */
export function paragraphs(markdown) {
  /** @type {{ line: number, text: string }[]} */
  const found = [];
  let fence = "";
  let isOpen = false;
  for (const [before, text] of markdown.split(/\r?\n/).entries()) {
    const isBreak = !fence && !text.trim();
    if (isOpen && !isBreak) found[found.length - 1].text += `\n${text}`;
    else if (!isBreak) found.push({ line: before + 1, text });
    isOpen = !isBreak;
    const mark = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(text)?.[1];
    if (mark && !fence) fence = mark;
    else if (mark?.startsWith(fence) && text.trim() === mark) fence = "";
  }
  return found;
}
