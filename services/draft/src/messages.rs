//! The draft service's answers, as messages.

use diptych_article::Media;
use diptych_diff::{changes::Field, compare::Spans, merge::Conflict, report::OpenChange};
use diptych_proto as pb;
use diptych_store::{ArticleSummary, Revision};
use diptych_wire::ToWire;

/// Each RPC has its own response type, and these have the same fields.
macro_rules! article_response {
    ($response:ident, $article:expr) => {{
        let article = $article;
        let head = article.head;
        pb::$response {
            review_status: diptych_article::review::status_name(&article).into(),
            rolled_back: article.is_rolled_back(),
            lead: article.editing.lead_of(&article.draft).into(),
            open_changes: article.editing.open_changes(),
            saved: Some($crate::messages::revision(
                diptych_store::Revision::current(&article),
            )),
            slug: article.slug.to_string(),
            state: head.state.as_str().into(),
            draft_revision: head.draft_revision,
            published_revision: head.published_revision,
            state_revision: head.state_revision,
            has_unpublished_changes: head.has_unpublished_changes(),
            draft: Some(article.draft.to_wire()),
            annotations: article.annotations,
            public_id: article.public_id.to_string(),
            stale_locales: article.editing.stale.into_iter().collect(),
            schedule_version: Some(article.schedules.version),
            schedule: article.schedules.pending.map(ToWire::to_wire),
        }
    }};
}
pub(crate) use article_response;

pub fn summary(article: ArticleSummary) -> pb::ArticleSummary {
    let head = article.head;
    let (parent, order) = article
        .place
        .map(|place| (place.parent, place.order))
        .unwrap_or_default();
    pb::ArticleSummary {
        slug: article.slug.to_string(),
        state: head.state.as_str().into(),
        draft_revision: head.draft_revision,
        published_revision: head.published_revision,
        state_revision: head.state_revision,
        has_unpublished_changes: head.has_unpublished_changes(),
        topic: Some(article.topic.to_wire()),
        titles: article.titles,
        stale_locales: article.stale.into_iter().collect(),
        open_changes: article.open_changes,
        schedule: article.schedule.map(ToWire::to_wire),
        parent,
        order,
    }
}

pub fn revision(Revision { number, saved }: Revision) -> pb::DraftRevision {
    let (author, time) = saved
        .map(|it| (it.author, format!("{:.0}", it.time)))
        .unwrap_or_default();
    pb::DraftRevision {
        draft_revision: number,
        author,
        time,
    }
}

pub fn conflict((conflict, spans): (Conflict, Spans)) -> pb::Conflict {
    pb::Conflict {
        id: conflict.id,
        field: conflict.field,
        mine: conflict.mine,
        theirs: conflict.theirs,
        spans: spans.to_wire(),
    }
}

pub fn open_change(open: OpenChange, source_locale: &str) -> pb::OpenChange {
    let number = |line: usize| u32::try_from(line).unwrap_or(u32::MAX);
    let change = open.change;
    let in_body = change
        .now
        .as_ref()
        .filter(|_| change.field == Field::Markdown);
    pb::OpenChange {
        kind: change.kind().into(),
        source_line: in_body.map(|block| number(block.lines.start + 1)),
        id: change.id,
        field: change.field.as_str().into(),
        source_locale: source_locale.into(),
        was: change.was.map(|block| block.text).unwrap_or_default(),
        now: change.now.map(|block| block.text).unwrap_or_default(),
        spans: open.spans.to_wire(),
        counterpart: open.counterpart.map(|counterpart| pb::Counterpart {
            text: counterpart.text,
            start_line: number(counterpart.lines.start + 1),
            end_line: number(counterpart.lines.end),
        }),
        after_line: open.after_line.map(number),
    }
}

pub fn upload((media, users): (Media, Vec<ArticleSummary>)) -> pb::Upload {
    pb::Upload {
        name: media.name.clone(),
        time: media
            .uploaded
            .map(|time| format!("{time:.0}"))
            .unwrap_or_default(),
        media: Some(media.to_wire()),
        used_by: users
            .iter()
            .map(|article| article.slug.to_string())
            .collect(),
    }
}
