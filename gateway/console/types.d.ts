// The JSON API's messages, as far as the console reads them.

interface Source {
  title: string;
  url: string;
}
interface Edition {
  title: string;
  description: string;
  markdown: string;
  sources: Source[];
  aliases: string[];
  details?: EditionDetails;
}
interface EditionDetails {
  path: string;
  navTitle: string;
  fields: Record<string, string>;
}
interface Details {
  kind: string;
  parent: string;
  order: number;
  unlisted: boolean;
  tags: Topic[];
  authors: { name: string; url: string }[];
  cover: string;
  fields: Record<string, string>;
  locales: string[];
  lead: string;
  replaces: string[];
}
interface Topic {
  slug: string;
  names: Record<string, string>;
}
interface Draft {
  topic: Topic;
  editions: Record<string, Edition>;
  date?: string;
  details?: Details;
}
interface Locale {
  code: string;
  tag: string;
  name: string;
  direction: string;
}
interface Schedule {
  id: number;
  at: string;
  draftRevision: number;
  tokenName: string;
}
interface Violation {
  field: string;
  code: string;
  description: string;
  line?: number;
}
interface Findings {
  violations: Violation[];
  warnings: Violation[];
}
interface Difference {
  field: string;
  spans: { kind: string; text: string }[];
  coarse: boolean;
}
interface Comparison {
  differences: Difference[];
  draftRevision: number;
  stateRevision: number;
}

interface ArticleStatus {
  slug: string;
  state: "draft" | "published" | "unpublished";
  draftRevision: number;
  publishedRevision: number;
  stateRevision: number;
  hasUnpublishedChanges?: boolean;
  staleLocales: string[];
  schedule?: Schedule;
}
interface Article extends ArticleStatus {
  scheduleVersion?: number;
  draft: Draft;
}
interface Summary extends ArticleStatus {
  topic: Topic;
  titles: Record<string, string>;
}

interface Release {
  type: string;
  state: string;
  stateRevision: number;
  publishedRevision: number;
  time: string;
  tokenName: string;
  rolledBackTo?: number;
  scheduled: boolean;
  rerendered: boolean;
}

interface ProblemDocument {
  reason: string;
  detail?: string;
  stateCommitted?: boolean;
  violations?: Violation[];
}

/** Who is signed in, and to which site. */
interface Session {
  name: string;
  permissions: string[];
  locales: Locale[];
  baseUrl: string;
}

/** A draft as the parts that can be merged separately, by path: `editions.zh`, `topic.slug` and so on. A detail is JSON text. */
type Parts = Record<string, string | Edition>;

/** What must survive a reload. `theirs` has the other person's version of each part that is in conflict. */
interface Unsaved {
  base: Parts;
  mine: Parts;
  theirs: Parts;
}
