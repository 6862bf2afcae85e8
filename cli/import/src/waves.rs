//! Articles are brought in waves, since a server writes what arrives together with few commands. A wave is only as
//! large as the server can finish soon, so that no render times out and editors are not kept waiting.

use std::{cell::Cell, iter, time::Duration};

/// The server renders one wave while its store writes another.
pub const WAVES_AT_ONCE: usize = 3;

const FEWEST_ARTICLES: usize = 4;
const MOST_ARTICLES: usize = 64;
/// Of text. An article that has more is a wave of its own.
const MOST_BYTES: usize = 2 << 20;
/// After a wave that was quicker, the next are twice as large. After one that took twice as long, half as large.
const QUICK: Duration = Duration::from_millis(750);

pub struct Waves {
    articles: Cell<usize>,
}

impl Default for Waves {
    fn default() -> Self {
        Self {
            articles: Cell::new(FEWEST_ARTICLES),
        }
    }
}

impl Waves {
    /// Each is cut when it is asked for, by what is known of the server then.
    pub fn of<'a, T>(
        &'a self,
        mut rest: &'a [T],
        bytes_of: impl Fn(&T) -> usize + 'a,
    ) -> impl Iterator<Item = &'a [T]> {
        iter::from_fn(move || {
            let mut bytes = 0;
            let fits = |article: &&T| {
                bytes += bytes_of(article);
                bytes <= MOST_BYTES
            };
            let candidates = rest.iter().take(self.articles.get());
            let length = candidates.take_while(fits).count().max(1);
            rest.split_off(..length)
        })
    }

    /// Learns from a wave that has ended.
    pub fn took(&self, time: Duration) {
        let articles = match self.articles.get() {
            articles if time < QUICK => 2 * articles,
            articles if time > 2 * QUICK => articles / 2,
            articles => articles,
        };
        self.articles
            .set(articles.clamp(FEWEST_ARTICLES, MOST_ARTICLES));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waves_grow_on_a_quick_server_and_shrink_on_a_slow_one() {
        let waves = Waves::default();
        let mut cut = waves.of(&[1; 400], |bytes| *bytes);
        let lengths = [
            100, 100, 1000, 100, 100, 100, 2000, 2000, 2000, 2000, 2000, 100,
        ]
        .map(|milliseconds| {
            let wave = cut.next().unwrap();
            waves.took(Duration::from_millis(milliseconds));
            wave.len()
        });
        assert_eq!(lengths, [4, 8, 16, 16, 32, 64, 64, 32, 16, 8, 4, 4]);
    }

    #[test]
    fn large_articles_make_short_waves_and_none_is_left_out() {
        let half = MOST_BYTES / 2;
        let articles = [half, half, 1, 3 * half, 1, 1, 1, 1, 1];
        let waves = Waves::default();
        let cut = Vec::from_iter(waves.of(&articles, |bytes| *bytes));
        assert_eq!(
            Vec::from_iter(cut.iter().map(|wave| wave.len())),
            [2, 1, 1, 4, 1]
        );
        assert_eq!(cut.concat(), articles);
    }
}
