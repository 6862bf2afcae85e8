// The library of uploads, as a screen and as a picker.

import { get } from "./api.js";
import { attempt, send } from "./commands.js";
import { afterTyping, button, copyable, fill, h, labelled, linkTo, panel } from "./dom.js";
import { eraseUpload } from "./erasing.js";
import { explain } from "./findings.js";
import { t } from "./strings.js";

const USERS_SHOWN = 3;

/** Answers undefined if it was refused. @type {(file: File) => Promise<Messages["Media"] | undefined>} */
export async function upload(file) {
  const call = { method: "POST", path: `/v1/media?name=${encodeURIComponent(file.name)}`, body: file };
  return (await send({ verb: "upload", subject: file.name, call }, () => [t("uploaded")])).answer;
}

/** @type {(name: string, isDocument: boolean, address: string) => string} */
export const markdownFor = (name, isDocument, address) =>
  `${isDocument ? "" : "!"}[${name.replace(/\.\w+$|[[\]\\]/g, "")}](${address})`;

/** It takes its card away once the upload is erased. @type {(upload: Upload) => HTMLElement} */
function eraser({ media, name }) {
  const erase = async () => (await eraseUpload(media.sha256)) && element.closest("li")?.remove();
  const element = button("erase", () => attempt(erase));
  element.ariaLabel = `${t("erase")} · ${name || t("unnamed")}`;
  return element;
}

/** @type {(one: Upload, mayErase: boolean, pick?: (chosen: Upload) => void) => HTMLElement} */
function card(one, mayErase, pick) {
  const { media, name, usedBy } = one;
  const isDocument = media.path.endsWith(".pdf");
  const picture = isDocument ? h("span", {}, "PDF") : h("img", { src: media.path, alt: "", loading: "lazy" });
  const facts = [media.width && `${media.width} × ${media.height}`, `${Math.ceil(media.size / 1024)} KB`];
  const users = usedBy.slice(0, USERS_SHOWN).flatMap((slug) => [" ", pick ? slug : linkTo(slug)]);
  const all = !pick && usedBy.length > USERS_SHOWN && h("a", { href: `#/?media=${media.sha256}` }, t("allUsers"));
  return h(
    "li",
    {},
    h("div", { class: "thumbnail" }, picture),
    h("strong", {}, name || t("unnamed")),
    h("small", {}, facts.filter(Boolean).join(" · ")),
    h("small", { class: "users" }, t(usedBy.length > 0 ? "usedBy" : "unused"), ...users, " ", all),
    pick
      ? button("choose", () => pick(one), "primary")
      : h("div", { class: "source" }, ...copyable("Markdown", markdownFor(name, isDocument, media.path))),
    mayErase && eraser(one),
  );
}

/** @type {(session: Session, pick?: (chosen: Upload) => void) => Promise<HTMLElement>} */
async function gallery({ permissions }, pick) {
  const query = h("input", { type: "search", name: "mediaQuery", maxlength: "200" });
  const files = h("input", { type: "file", name: "files", multiple: !pick, hidden: true, accept: "image/*,.pdf" });
  const cards = h("ul", { class: "gallery" });
  const note = h("div", { role: "status" });
  const mayErase = !pick && permissions.includes("admin");
  let token = "";
  let turn = 0;
  /** @param {string} pageToken */
  async function load(pageToken) {
    const own = ++turn;
    try {
      const page = await get(`/v1/media?${new URLSearchParams({ query: query.value, pageSize: "24", pageToken })}`);
      if (own !== turn) return;
      if (!pageToken) fill(cards);
      cards.append(...page.uploads.map((/** @type {Upload} */ one) => card(one, mayErase, pick)));
      token = page.nextPageToken;
      more.hidden = !token;
      fill(note, cards.children.length === 0 && !token && t("noFiles"));
    } catch (error) {
      fill(note, ...explain(error));
    }
  }
  const more = button("more", () => load(token));
  files.onchange = async () => {
    for (const file of [...(files.files ?? [])]) {
      const media = await upload(file);
      if (media) pick?.({ media, name: file.name, time: "", usedBy: [] });
    }
    files.value = "";
    await load("");
  };
  afterTyping(query, 150, () => load(""));
  await load("");
  const add = permissions.includes("write") && button("upload", () => files.click(), "primary");
  return h("div", {}, h("div", { class: "filters" }, labelled(t("searchNames"), query), add, files), note, cards, more);
}

/** @type {(session: Session) => Promise<HTMLElement>} */
export const library = async (session) =>
  h("div", { class: "narrow" }, h("div", { class: "heading" }, h("h1", {}, t("media"))), await gallery(session));

/** Answers undefined if none is chosen. @type {(session: Session) => Promise<Upload | undefined>} */
export function pickMedia(session) {
  const place = h("div", { class: "differences" });
  const dialog = panel(t("media"), place);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(undefined));
    /** @param {Upload} chosen */
    const pick = (chosen) => {
      dialog.close();
      resolve(chosen);
    };
    gallery(session, pick).then((shown) => fill(place, shown));
  });
}
