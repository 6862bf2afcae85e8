// The JSON API's messages, from the generated messages.d.ts, and the console's own types.

type Messages = import("./messages.js").components["schemas"];
/** Any message in a field may be absent on the wire. These are ones that the API, or the console itself, always sets. */
type With<Message, Fields> = Omit<Message, keyof Fields> & Fields;

type Source = Messages["Source"];
type Edition = Messages["Edition"];
type EditionDetails = Messages["EditionDetails"];
type Details = Messages["Details"];
type Topic = Messages["Topic"];
type Draft = With<Messages["Draft"], { topic: Topic }>;
type Locale = Messages["Locale"];
type Schedule = Messages["Schedule"];
type Violation = Messages["Violation"];
type Findings = Pick<Messages["CheckDraftResponse"], "violations" | "warnings">;
type Difference = Messages["Difference"];
type Comparison = Messages["CompareResponse"];
type Release = Messages["Release"];

type Summary = With<Messages["ArticleSummary"], { topic: Topic }>;
type ArticleStatus = Omit<Summary, "topic" | "titles">;
type Article = With<Pick<Messages["GetArticleResponse"], keyof ArticleStatus | "scheduleVersion">, { draft: Draft }>;

/** The console makes one itself when no answer arrives. */
type ProblemDocument = With<Partial<Messages["Problem"]>, { reason: string }>;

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
