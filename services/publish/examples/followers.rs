//! Tells a site's followers of each article when it is first published.
//!
//!     DIPTYCH_TOKEN=… cargo run --example followers -- http://127.0.0.1:50051 followers.txt cursor.txt
//!
//! Each line of `followers.txt` is a name and a locale. The cursor is saved after an event has been
//! dealt with, so a crash may repeat a message but never loses one. A real mailer would drop repeats by
//! the event's ID.

use std::{env, fs, time::Duration};

use anyhow::{Context, bail};
use diptych_proto::WatchEventsRequest;
use diptych_runtime::client::Peer;
use diptych_wire::Problem;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let [_, url, followers, cursor] = &env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: followers URL FOLLOWERS CURSOR")
    };
    let token = env::var("DIPTYCH_TOKEN").context("DIPTYCH_TOKEN")?;
    let peer = Peer::new(&url.parse()?, &Default::default())?.with_token(&token)?;
    let followers = fs::read_to_string(followers)?;
    loop {
        match follow(&peer, &followers, cursor)
            .await
            .map_err(|error| error.downcast::<Problem>())
        {
            Err(Ok(problem)) if !problem.should_repeat() => return Err(problem.into()),
            Err(Err(error)) => return Err(error),
            _ => tokio::time::sleep(Duration::from_secs(1)).await,
        }
    }
}

async fn follow(peer: &Peer, followers: &str, cursor_file: &str) -> anyhow::Result<()> {
    let request = WatchEventsRequest {
        cursor: fs::read_to_string(cursor_file).unwrap_or_default(),
        from_now: false,
    };
    let mut events = peer
        .publish()
        .watch_events(request)
        .await
        .map_err(Problem::from)?
        .into_inner();
    while let Some(event) = events.message().await.map_err(Problem::from)? {
        if event.r#type == "article.first_published" {
            for (name, locale) in followers.lines().filter_map(|line| line.rsplit_once(' ')) {
                event
                    .urls
                    .get(locale)
                    .inspect(|url| println!("to {name}: {url}"));
            }
        }
        let unfinished = format!("{cursor_file}.new");
        fs::write(&unfinished, event.cursor).and_then(|()| fs::rename(unfinished, cursor_file))?;
    }
    Ok(())
}
