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
type Span = Messages["Span"];
type Conflict = Messages["Conflict"];
type OpenChange = Messages["OpenChange"];
type Drift = With<Messages["GetDriftResponse"], { edition: Edition }>;
type Merge = With<Messages["MergeDraftResponse"], { theirs: Draft; merged: Draft }>;
type Upload = With<Messages["Upload"], { media: Messages["Media"] }>;
type Release = Messages["Release"];
type Review = Messages["Review"];
type Pass = Messages["Pass"];
type Launch = Messages["Launch"];
type LaunchItem = With<Messages["LaunchItemInput"], { slug: string }>;
type LaunchMember = Messages["LaunchMember"];
type CheckedItem = Messages["CheckedItem"];

type Summary = With<Messages["ArticleSummary"], { topic: Topic }>;
type ArticleStatus = Omit<Summary, "topic" | "titles" | "parent" | "order">;
type Article = With<
  Pick<Messages["GetArticleResponse"], keyof ArticleStatus | "scheduleVersion" | "lead" | "saved" | "reviewStatus">,
  { draft: Draft }
>;

/** The console makes one itself when no answer arrives. */
type ProblemDocument = With<Partial<Messages["Problem"]>, { reason: string }>;

/** Who is signed in, and to which site. */
interface Session {
  name: string;
  permissions: string[];
  /** If there are any, the only editions that this person may write. */
  ownLocales: string[];
  requiresApproval: boolean;
  locales: Locale[];
  baseUrl: string;
}

/** A draft as the parts that can be merged separately, by path: `editions.zh`, `topic.slug` and so on. A detail is JSON text. */
type Parts = Record<string, string | Edition>;

/** What must survive a reload. A copy that the first release left has no revision. */
interface Unsaved {
  base: Parts;
  mine: Parts;
  revision?: number;
  isAttached?: boolean;
}
