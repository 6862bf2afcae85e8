//! Readers. Each asks for a page that is seldom cached, which is the first to show a launch, and then for pages that
//! mostly are, which are the last.

use std::{collections::BTreeSet, ops::Range, sync::LazyLock, time::Duration};

use rand::{
    RngExt, SeedableRng,
    rngs::StdRng,
    seq::{IndexedRandom, IteratorRandom},
};
use regex::Regex;

use super::{
    Launchers,
    group::{Group, slug},
    record::{Read, Seen},
};
use crate::{Answer, robustness::history::now};

const LOCALES: [&str; 2] = ["zh", "en"];

pub struct Page {
    path: String,
    /// The member whose page it is.
    own: Option<usize>,
    /// The members that it names whenever they are live.
    names: Range<usize>,
}

impl Page {
    /// With its sidebar, if it is in the tree.
    fn of_member(member: usize, locale: &str) -> Self {
        let tree = Group::of(member).tree();
        let is_in_tree = tree.contains(&member);
        Self {
            path: format!("/{locale}/articles/{}", slug(member)),
            own: Some(member),
            names: if is_in_tree { tree } else { member..member + 1 },
        }
    }

    /// It names its neighbours in the tree, but has no sidebar.
    fn json_of_member(member: usize, locale: &str, query: &str) -> Self {
        Self {
            path: format!("/api/v1/{locale}/articles/{}{query}", slug(member)),
            own: Some(member),
            names: member..member + 1,
        }
    }

    fn list(names: Range<usize>, path: String) -> Self {
        Self {
            path,
            own: None,
            names,
        }
    }

    /// The few that are asked for all the time.
    pub fn popular(group: Group) -> Vec<Self> {
        let mut pages = Vec::new();
        for locale in LOCALES {
            let list = format!("/{locale}/topics/{}", group.topic());
            let own_page = |member| Self::of_member(member, locale);
            pages.push(Self::list(group.members(), list));
            pages.extend(group.members().map(own_page));
        }
        pages
    }

    /// One of many that are seldom asked for.
    fn rare(group: Group, random: &mut StdRng) -> Self {
        let locale = LOCALES.choose(random).unwrap();
        let topic = group.topic();
        match random.random_range(0..8) {
            0..3 => {
                let member = group.members().choose(random).unwrap();
                let query = ["", "?absoluteUrls=true"].choose(random).unwrap();
                Self::json_of_member(member, locale, query)
            }
            3 => {
                let path = format!("/api/v1/{locale}/tree?root={}", slug(group.root()));
                Self::list(group.tree(), path)
            }
            4 => {
                let path = format!("/{locale}/topics/{topic}/feed.xml");
                Self::list(group.members(), path)
            }
            // Each size is cached by itself.
            _ => {
                let size = random.random_range(10..=200);
                let path = format!("/api/v1/{locale}/articles?topic={topic}&pageSize={size}");
                Self::list(group.members(), path)
            }
        }
    }

    /// `None` if the answer says nothing of any member.
    fn shown_by(&self, answer: &Answer) -> Option<Vec<(usize, Seen)>> {
        static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"#l(\d+):(\d+)#").unwrap());
        match answer.status {
            200 => {}
            404 => return Some(vec![(self.own?, Seen::Missing)]),
            410 => return Some(vec![(self.own?, Seen::Gone)]),
            _ => return None,
        }
        let mut shown = BTreeSet::new();
        for mark in MARK.captures_iter(&answer.text()) {
            let member = mark[1].parse().unwrap();
            let generation = mark[2].parse().unwrap();
            shown.insert((member, Seen::Generation(generation)));
        }
        for member in self.names.clone() {
            if shown.iter().all(|(named, _)| *named != member) {
                shown.insert((member, Seen::Absent));
            }
        }
        Some(shown.into_iter().collect())
    }
}

impl Launchers {
    pub async fn read(&self, seed: u64, is_over: impl Fn() -> bool) {
        let mut random = StdRng::seed_from_u64(seed);
        while !is_over() {
            let group = self.busy_group(&mut random);
            let rare = Page::rare(group, &mut random);
            let popular = Page::popular(group);
            self.look(random.random_range(0..2), &rare).await;
            for page in popular.sample(&mut random, 4) {
                self.look(random.random_range(0..2), page).await;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    pub(super) async fn look(&self, gateway: usize, page: &Page) {
        let request = self.gateways[gateway][1].request("GET", &page.path);
        let start = now();
        let answer = Answer::attempt(request).await.ok();
        let end = now();
        if let Some(shown) = answer.and_then(|answer| page.shown_by(&answer)) {
            self.record.lock().unwrap().reads.push(Read {
                path: page.path.clone(),
                shown,
                start,
                end,
            });
        }
    }
}
