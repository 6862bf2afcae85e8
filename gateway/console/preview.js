// An edition in the site's own template, which scrolls along with its body.

import { h } from "./dom.js";
import { memo } from "./kept.js";
import { t } from "./strings.js";

/** Puts each preview beside its body, and so the editions below each other. @type {(editions: HTMLElement) => HTMLElement} */
export function layoutSwitch(editions) {
  const chosen = memo(localStorage, "previewBeside");
  const box = h("input", { type: "checkbox", name: "previewBeside", checked: Boolean(chosen.read()) });
  const show = () => editions.classList.toggle("beside", box.checked);
  box.oninput = () => {
    chosen.write(box.checked);
    show();
  };
  show();
  return h("label", { class: "check layout" }, box, t("previewBeside"));
}

export class Preview {
  #note = h("span", { class: "error" });

  /** @param {Locale} locale @param {import("./body.js").BodyBox} [box] */
  constructor(locale, box) {
    this.box = box;
    // It runs no script, whatever is in it.
    this.frame = h("iframe", { title: `${t("preview")} · ${locale.name}`, sandbox: "allow-same-origin" });
    this.element = h("div", { class: "previewed" }, h("h3", {}, t("preview"), " ", this.#note), this.frame);
    box?.area.addEventListener("scroll", () => this.#follow());
  }

  /** @param {string | undefined} html */
  show(html) {
    this.#note.textContent = html ? "" : t("previewStale");
    if (!html) return;
    // Only the content is swapped, so the frame keeps its styles and its scroll position.
    const shown = this.frame.contentDocument?.querySelector("main");
    const page = new DOMParser().parseFromString(html, "text/html");
    const main = page.querySelector("main");
    if (shown && main) return shown.replaceWith(main);
    // The site's header and footer would fill the small frame.
    if (main) page.body.replaceChildren(main);
    // The sandbox opens no window, so a click on a link leaves the preview where it is.
    page.head.prepend(h("base", { target: "_blank" }));
    this.frame.srcdoc = `<!DOCTYPE html>${page.documentElement.outerHTML}`;
  }

  /** Headings are level with each other, and what is between them is in proportion. */
  #follow() {
    const page = this.frame.contentDocument?.scrollingElement;
    if (!page || !this.box) return;
    const { box } = this;
    const { area, headings } = box;
    const rendered = [...page.querySelectorAll(".prose :is(h2, h3, h4, h5, h6)")];
    const end = [area.scrollHeight - area.clientHeight, page.scrollHeight - page.clientHeight];
    const between = (rendered.length === headings.length ? rendered : [])
      .map((heading, at) => [box.topOf(headings[at]), heading.getBoundingClientRect().top + page.scrollTop])
      .filter(([own, theirs]) => own > 0 && own < end[0] && theirs < end[1]);
    const points = [[0, 0], ...between, end];
    const next = Math.max(1, points.findLastIndex(([own]) => own < area.scrollTop) + 1);
    const [from, to = end] = points.slice(next - 1);
    const share = (area.scrollTop - from[0]) / Math.max(1, to[0] - from[0]);
    page.scrollTo({ top: from[1] + share * (to[1] - from[1]), behavior: "instant" });
  }
}
