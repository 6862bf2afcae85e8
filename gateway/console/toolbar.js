// The buttons above a body, and the ways in which a file gets into it.

import { h, letterOf } from "./dom.js";
import { markdownFor, pickMedia } from "./media.js";
import { t } from "./strings.js";
import { awaitUploads, beginUpload } from "./uploads.js";

/** @typedef {import("./body.js").BodyBox} BodyBox */
/** @typedef {import("./editor.js").Editor} Editor */

/** Puts marks around the selection, or takes them away. @type {(before: string, after?: string) => (box: BodyBox) => void} */
const around =
  (before, after = before) =>
  (box) => {
    const { value, selectionStart: start, selectionEnd: end } = box.area;
    const text = value.slice(start, end);
    const isMarked = value.slice(0, start).endsWith(before) && value.startsWith(after, end);
    if (isMarked) box.replace(start - before.length, end + after.length, text);
    else box.replace(start, end, before + text + after);
    const from = start + (isMarked ? -before.length : before.length);
    box.area.setSelectionRange(from, from + text.length);
  };

/** The same for the beginning of each selected line. @type {(mark: string) => (box: BodyBox) => void} */
const beforeLines = (mark) => (box) => {
  const { value, selectionStart, selectionEnd } = box.area;
  const start = value.slice(0, selectionStart).lastIndexOf("\n") + 1;
  const end = `${value}\n`.indexOf("\n", Math.max(selectionStart, selectionEnd - 1));
  const lines = value.slice(start, end).split("\n");
  const isMarked = lines.every((line) => line.startsWith(mark));
  box.replace(start, end, lines.map((line) => (isMarked ? line.slice(mark.length) : mark + line)).join("\n"));
};

/** As a paragraph of its own, after the one that the caret is in. @type {(box: BodyBox, text: string) => void} */
function insertBlock(box, text) {
  const { value, selectionEnd } = box.area;
  const isAtStart = selectionEnd === 0 || value[selectionEnd - 1] === "\n";
  const at = isAtStart ? selectionEnd : `${value}\n`.indexOf("\n", selectionEnd);
  const missing = at === 0 ? 0 : 2 - (/\n{0,2}$/.exec(value.slice(Math.max(0, at - 2), at))?.[0].length ?? 0);
  box.replace(at, at, `${"\n".repeat(missing)}${text}\n\n`);
}

/** @type {(box: BodyBox, editor: Editor) => HTMLElement} */
export function toolbar(box, editor) {
  const fromLibrary = async () => {
    const chosen = await pickMedia(editor.session);
    if (chosen) insertBlock(box, markdownFor(chosen.name, chosen.media.path.endsWith(".pdf"), chosen.media.path));
  };
  /** The name, what the button shows, the action, and the key that goes with Ctrl. @type {[string, string, (box: BodyBox) => unknown, string?][]} */
  const tools = [
    ["bold", "B", around("**"), "b"],
    ["italic", "I", around("*"), "i"],
    ["heading", "H", beforeLines("## ")],
    ["bullets", "•", beforeLines("- ")],
    ["quote", "❝", beforeLines("> ")],
    ["code", "</>", around("`")],
    ["link", t("link"), around("[", "](https://)"), "k"],
    ["addImage", t("addImage"), fromLibrary],
    ["undo", "↶", () => box.step("undo")],
    ["redo", "↷", () => box.step("redo")],
  ];
  const buttons = tools.map(([name, shown, action]) => {
    const element = h("button", { type: "button", name, title: t(name), "aria-label": t(name) }, shown);
    element.onclick = () => action(box);
    return element;
  });
  box.area.addEventListener("keydown", (event) => {
    const tool = tools.find(([, , , key]) => key === letterOf(event));
    if (!tool || !(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    tool[2](box);
  });
  /** @type {(event: Event, transfer: DataTransfer | null) => void} */
  const take = (event, transfer) => {
    if (!transfer?.files.length) return;
    event.preventDefault();
    for (const file of transfer.files) insertBlock(box, beginUpload(file));
    awaitUploads(box, editor);
  };
  box.area.addEventListener("drop", (event) => take(event, event.dataTransfer));
  box.area.addEventListener("paste", (event) => {
    if (!event.clipboardData?.types.includes("text/plain")) take(event, event.clipboardData);
  });
  return h("div", { class: "tools", role: "group", "aria-label": t("tools") }, ...buttons);
}
