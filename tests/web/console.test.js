// The console's pure parts. `tests/run console::` runs this.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { FAULTS } from "../../gateway/console/faults.js";
import { LABELS } from "../../gateway/console/labels.js";
import { INTERRUPTED, MAX_ATTEMPTS, START, step } from "../../gateway/console/machine.js";
import { paragraphs } from "../../gateway/console/paragraphs.js";
import { PEOPLE } from "../../gateway/console/people.js";
import { followed } from "../../gateway/console/splices.js";
import { Turns } from "../../gateway/console/turns.js";
import { Undo, apply, caretAfter, spliceOf, splicesOf } from "../../gateway/console/undo.js";

const problem = (status, stateCommitted, recognisesRepeats = true) => ({
  type: "problem",
  status,
  stateCommitted,
  recognisesRepeats,
});
const EVENTS = {
  answer: { type: "answer" },
  timer: { type: "timer" },
  retry: { type: "retry" },
  abandon: { type: "abandon" },
  lost: problem(503, undefined),
  down: problem(503, false),
  pending: problem(503, true),
  broken: problem(500, undefined),
  stale: problem(409, false),
  staleWithoutKey: problem(409, false, false),
  forbidden: problem(403, false),
  expired: problem(401, false),
};

test("a command's states", () => {
  for (const [events, expected, start = START] of [
    ["answer", "done committed"],
    ["stale", "refused unchanged"],
    ["down", "waiting unchanged"],
    ["lost", "waiting unknown"],
    ["pending", "waiting committed"],
    ["broken", "stalled unknown"],
    ["broken timer", "stalled unknown"],
    ["broken retry answer", "done committed"],
    ["lost timer down", "waiting unknown"],
    ["pending timer lost", "waiting committed"],
    ["pending timer stale", "refused committed"],
    ["lost timer stale", "refused unchanged"],
    ["lost timer staleWithoutKey", "refused unknown"],
    ["lost timer forbidden", "refused unknown"],
    ["lost timer expired timer", "signedOut unknown"],
    ["expired retry answer", "done committed"],
    ["abandon answer", "done committed"],
    ["down abandon retry", "abandoned unchanged"],
    ["answer lost retry", "done committed"],
    ["down answer", "waiting unchanged"],
    ["down timer ".repeat(MAX_ATTEMPTS), "stalled unchanged"],
    ["down timer ".repeat(MAX_ATTEMPTS) + "retry down", "waiting unchanged"],
    ["timer", "stalled unknown", INTERRUPTED],
    ["retry stale", "refused unchanged", INTERRUPTED],
  ]) {
    const names = events.trim().split(" ");
    const { phase, known } = names.reduce((state, name) => step(state, EVENTS[name]), start);
    assert.equal(`${phase} ${known}`, expected, events);
  }
});

test("undo takes back the editor's own edits, and leaves the others", () => {
  for (const [texts, undone] of [
    ["a b|own:a b c|own:x a b c", ["a b c", "a b"]],
    ["a b|own:a b c|other:T a b c", ["T a b"]],
    ["a b|own:x a b|other:x a b T", ["a b T"]],
    ["a|own:a [wait]|other:a [done]", ["a"]],
    ["a\nb\nc|own:a\nbM\nc|other:A\nbM\nC", ["A\nb\nC"]],
    ["a b|own:a x b|other:Z", ["a x b", "a b"]],
  ]) {
    const undo = new Undo();
    let [text, ...edits] = texts.split("|");
    for (const [who, next] of edits.map((edit) => edit.split(":"))) {
      if (who === "own") undo.record(spliceOf(text, next), false);
      else splicesOf(text, next).forEach((splice) => undo.makeRoom(splice));
      text = next;
    }
    const last = text;
    for (const expected of undone) assert.equal((text = apply(text, undo.take("undo"))), expected, texts);
    assert.equal(undo.take("undo"), undefined);
    undone.forEach(() => (text = apply(text, undo.take("redo"))));
    assert.equal(text, last);
  }
});

test("the caret keeps to its text through a colleague's edits", () => {
  for (const [before, after] of [
    ["a\n\nb^b\n\nc", "above\n\nb^b\n\nbelow"],
    ["😀\nb^\nc", "😁\nb^\n"],
    ["a\nb\nc^", "new\na\nc^"],
    ["a\nlong^er\nc", "a\nx^\nc"],
    ["^", "^a"],
    ["^a\nb\nb\nc\n", "^c\nb\n\na"],
  ]) {
    const [old, next] = [before, after].map((text) => text.replace("^", ""));
    const splices = splicesOf(old, next);
    assert.equal(splices.reduce(apply, old), next);
    assert.equal(splices.reduce(caretAfter, before.indexOf("^")), after.indexOf("^"), before);
  }
});

test("a translator's text goes to its place", () => {
  const line = (number) => ({ counterpart: { startLine: number, endLine: number } });
  for (const [markdown, place, text, expected] of [
    ["a\r\n\r\nb\r\n", line(3), "B", "a\n\nB\n"],
    ["a\n\nb\n\nc", line(3), "", "a\n\nc"],
    ["a\n\nb", { afterLine: 1 }, "n", "a\n\nn\n\nb"],
    ["a", { afterLine: 0 }, "n", "n\n\na"],
    ["", { afterLine: 0 }, "n", "n"],
    ["- a\n- b", { afterLine: 1 }, "- n", "- a\n- n\n- b"],
    ["a", {}, "whole", "whole"],
  ])
    assert.equal(followed({ field: "markdown", ...place }, { markdown }, text).markdown, expected);
});

test("tasks take turns, and one that fails gives up its own", async () => {
  const turns = new Turns(2);
  const begun = [];
  let running = 0;
  const task = (number) => async () => {
    begun.push([number, ++running]);
    await new Promise((resolve) => setTimeout(resolve));
    running--;
    if (number < 2) throw new Error();
  };
  await Promise.allSettled([0, 1, 2, 3].map((number) => turns.take(task(number))));
  await turns.take(task(4));
  assert.equal(begun.join(" "), "0,1 1,2 2,2 3,2 4,1");
});

test("a body is cut at blank lines, but not inside a fence", () => {
  const cut = paragraphs("\n一\r\n二\n \n````js\n```\n\nx\n````\n\n```a``` b\n\n三\n");
  assert.deepEqual(
    cut.map(({ line, text }) => `${line} ${text}`),
    ["2 一\n二", "5 ````js\n```\n\nx\n````", "11 ```a``` b", "13 三"],
  );
});

test("everything that can be said has both languages", () => {
  const sources = (folder, ending) =>
    readdirSync(folder, { recursive: true })
      .filter((name) => name.endsWith(ending))
      .map((name) => readFileSync(`${folder}/${name}`, "utf8").split("#[cfg(test)]")[0])
      .join("");
  const found = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
  const services = sources("services", ".rs");
  const codes = found(services, /(?:Violation::new|warn|warn_on_line|refuse)\(\s*(?:[^,"]|"[^"]*")+,\s*"([a-z_]+)"/g);
  const reasons = found(services, /\(\s*"([A-Z_]+)",\s*Code::/g);
  const labels = found(sources("gateway/console", ".js"), /\b(?:t|button|agreed)\("([\w.]+)"/g);
  assert.ok(codes.length > 30 && reasons.length > 15 && labels.length > 100);
  const strings = { ...LABELS, ...PEOPLE, ...FAULTS };
  assert.equal(Object.keys(strings).length, [LABELS, PEOPLE, FAULTS].flatMap(Object.keys).length);
  const actions = found(readFileSync("services/common/article/src/audit.rs", "utf8"), /&str = "(\w+\.\w+)"/g);
  assert.ok(actions.length > 15);
  labels.push(...actions.map((action) => `did_${action}`));
  const missing = [...codes.map((code) => `code_${code}`), ...reasons, ...labels].filter((key) => !strings[key]);
  assert.deepEqual(missing, []);
  for (const [key, [english, chinese]] of Object.entries(strings)) {
    assert.equal(english.split("{}").length, chinese.split("{}").length, key);
    assert.ok(key === "otherLanguage" || /[^ -~]/.test(chinese), key);
  }
});
