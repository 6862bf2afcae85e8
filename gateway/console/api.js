// The JSON API, one attempt at a time.

const TIMEOUT = 20_000;
/** Is sent to the window whenever the server does not know who is asking. */
export const SIGNED_OUT = "diptych-signed-out";

export class Problem extends Error {
  /** @param {number} status @param {ProblemDocument} document */
  constructor(status, document) {
    super(document.detail ?? document.reason);
    this.status = status;
    this.document = document;
  }

  /** @type {(error: unknown) => Problem} */
  static of = (error) => (error instanceof Problem ? error : new Problem(503, { reason: "OFFLINE" }));
}

/** The server may take 30 s over a slow one. @typedef {{ method: string, path: string, body?: object, key?: string, isSlow?: boolean }} Call */

/** @type {(call: Call) => Promise<any>} */
export async function once({ method, path, body, key, isSlow }) {
  try {
    const response = await fetch(path, {
      method,
      // Another site cannot send this header, so the cookie does nothing for it.
      headers: { "Diptych-Console": "1", ...(key && { "Idempotency-Key": key }) },
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      signal: AbortSignal.timeout(isSlow || body instanceof Blob ? 3 * TIMEOUT : TIMEOUT),
    });
    const answer = await response.json();
    if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
    if (!response.ok) throw new Problem(response.status, answer);
    return answer;
  } catch (error) {
    throw Problem.of(error);
  }
}

/** @type {(path: string) => Promise<any>} */
export const get = (path) => once({ method: "GET", path });

/** For a call that changes nothing. @type {(path: string, body: object, isSlow?: boolean) => Promise<any>} */
export const ask = (path, body, isSlow) => once({ method: "POST", path, body, isSlow });

/** Answers undefined for what does not exist. @type {(path: string) => Promise<any>} */
export const find = (path) => get(path).catch((error) => (error.status === 404 ? undefined : Promise.reject(error)));

/** Up to 10,000 items of a list. `path` has a query. @type {(path: string, field: string) => Promise<any[]>} */
export async function everything(path, field) {
  const items = [];
  let token = "";
  do {
    const page = await get(`${path}&pageSize=200&pageToken=${encodeURIComponent(token)}`);
    items.push(...page[field]);
    token = page.nextPageToken;
  } while (token && items.length < 10_000);
  return items;
}

/** @type {(slug: string, rest?: string) => string} */
export const articlePath = (slug, rest = "") => `/v1/articles/${encodeURIComponent(slug)}${rest}`;

/** @type {() => string} */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
