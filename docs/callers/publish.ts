// Saves a draft and publishes it. Usage: publish.ts ADMIN_URL SLUG DRAFT_FILE, with DIPTYCH_TOKEN set.

import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import type { components } from "./messages.js";

type Messages = components["schemas"];

const ATTEMPTS = 6;

/** A 4xx. It changed nothing. */
class Refusal extends Error {
  status: number;

  constructor(status: number, problem: string) {
    super(problem);
    this.status = status;
  }
}

/** Sends the same request until it has an answer that is certain. */
async function call<Answer>(method: string, url: string, message?: object, key?: string): Promise<Answer> {
  const body = JSON.stringify(message);
  const headers = new Headers({ authorization: `Bearer ${process.env.DIPTYCH_TOKEN}` });
  headers.set("content-type", "application/json");
  if (key) headers.set("idempotency-key", key);
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    let pause = 250 * 2 ** attempt;
    try {
      const answer = await fetch(url, { method, headers, body, signal: AbortSignal.timeout(10_000) });
      if (answer.ok) return (await answer.json()) as Answer;
      if (answer.status < 500) throw new Refusal(answer.status, await answer.text());
      pause = Math.max(pause, 1000 * Number(answer.headers.get("retry-after")));
    } catch (error) {
      // After any other error the answer was lost, and the request may have been carried out.
      if (error instanceof Refusal) throw error;
    }
    await setTimeout(pause);
  }
  throw new Error(`${method} ${url} may or may not have been carried out`);
}

async function draftRevision(article: string): Promise<number> {
  try {
    return (await call<Messages["GetArticleResponse"]>("GET", article)).draftRevision;
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) return 0;
    throw error;
  }
}

async function publish(adminUrl: string, slug: string, draft: Messages["DraftInput"]) {
  const article = `${adminUrl}/v1/articles/${encodeURIComponent(slug)}`;
  const save: Messages["SaveDraftRequest"] = { expectedDraftRevision: await draftRevision(article), draft };
  const saved = await call<Messages["SaveDraftResponse"]>("PUT", `${article}/draft`, save);
  // The revisions and the key are chosen once. Newer revisions would publish text that this caller never saw.
  const revisions: Messages["PublishRequest"] = {
    expectedDraftRevision: saved.draftRevision,
    expectedStateRevision: saved.stateRevision,
  };
  return call<Messages["PublishResponse"]>("POST", `${article}/publish`, revisions, randomUUID());
}

const [adminUrl, slug, file] = process.argv.slice(2);
const draft = JSON.parse(new TextDecoder().decode(await readFile(file)));
console.log(JSON.stringify((await publish(adminUrl, slug, draft)).urls));
