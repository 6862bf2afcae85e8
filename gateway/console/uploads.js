// Files that are pasted or dropped into a body. Each has its place at once, and its address when it has arrived.

import { newKey } from "./api.js";
import { notify } from "./commands.js";
import { memo } from "./kept.js";
import { markdownFor, upload } from "./media.js";
import { t } from "./strings.js";

const PLACEHOLDER = /!?\[([^\]\n]*)\]\((uploading-[\d-]+)\)/g;

/** By placeholder. They outlive the screen that began them. @type {Map<string, Promise<string | undefined>>} */
const underWay = new Map();

/** The address of a file that has arrived, until some body has taken it. @param {string} placeholder */
const arrived = (placeholder) => memo(localStorage, placeholder);

/** Answers the Markdown that holds the file's place. @type {(file: File) => string} */
export function beginUpload(file) {
  const placeholder = `uploading-${newKey()}`;
  const path = upload(file).then((media) => {
    arrived(placeholder).write(media?.path);
    underWay.delete(placeholder);
    return media?.path;
  });
  underWay.set(placeholder, path);
  return markdownFor(file.name, file.type === "application/pdf", placeholder);
}

/** Has each placeholder in a body replaced when its upload ends. @type {(box: import("./body.js").BodyBox, editor: import("./editor.js").Editor) => void} */
export function awaitUploads(box, editor) {
  const { saver, signal } = editor;
  /** @type {(found: string[]) => Promise<void>} */
  const replace = async ([markup, name, placeholder]) => {
    const path = await (underWay.get(placeholder) ?? arrived(placeholder).read());
    await editor.composed();
    saver.uploads.delete(placeholder);
    // The text of a screen that has been left is the next one's to change, unless it is being saved.
    if (signal.aborted && !saver.running) return;
    if (path) box.swap(placeholder, path);
    else box.swap(markup, "");
    if (!path) notify("refused", t("notUploaded", name));
    if (!signal.aborted) arrived(placeholder).write(undefined);
  };
  for (const found of box.area.value.matchAll(PLACEHOLDER))
    if (!saver.uploads.has(found[2])) saver.uploads.set(found[2], replace(found));
}
