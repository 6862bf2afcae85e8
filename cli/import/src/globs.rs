//! Patterns as generators read them: from the top of a folder, and `*` stays within one name.

use anyhow::ensure;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use regex::{Captures, regex};

/// A path matches if it is named by a pattern, and by none that begins with `!`.
#[derive(Default)]
pub struct Globs {
    named: GlobSet,
    spared: GlobSet,
}

impl Globs {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> anyhow::Result<Self> {
        let mut named = GlobSetBuilder::new();
        let mut spared = GlobSetBuilder::new();
        for pattern in patterns {
            ensure!(
                !regex!(r"[!?*]\(").is_match(pattern),
                "the pattern {pattern} has a kind of group that is not supported"
            );
            let (set, rest) = match pattern.strip_prefix('!') {
                Some(rest) => (&mut spared, rest),
                None => (&mut named, pattern),
            };
            let rest = rest.trim().trim_start_matches("./").trim_matches('/');
            let choices = |group: &Captures<'_>| format!("{{{}}}", group[1].replace('|', ","));
            let glob = regex!(r"[@+]?\(([^()]*\|[^()]*)\)").replace_all(rest, choices);
            // In Hugo, `**.md` reaches into folders too.
            let glob = regex!(r"\*\*([^/*])").replace_all(&glob, "**/*$1");
            set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
        }
        Ok(Self {
            named: named.build()?,
            spared: spared.build()?,
        })
    }

    /// As a list of what is wanted. One that names nothing wants all that it does not take out.
    pub fn include(&self, path: &str) -> bool {
        (self.named.is_empty() || self.named.is_match(path)) && !covers(&self.spared, path)
    }

    /// As a list of what is left out, with all that is below it.
    pub fn exclude(&self, path: &str) -> bool {
        covers(&self.named, path) && !self.spared.is_match(path)
    }
}

fn covers(set: &GlobSet, path: &str) -> bool {
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.chain([path]).any(|path| set.is_match(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_starts_at_the_top() {
        let paths = ["a.md", "in/a.md", "in/deep/TODO.md"];
        for (patterns, included, excluded) in [
            ("", "111", "000"),
            ("*.md*", "100", "100"),
            ("in", "000", "011"),
            ("/in/**.md", "011", "011"),
            ("**/(TODO|NOTES).md", "001", "001"),
            ("**/@(a|b).md,!in/**", "100", "100"),
            ("! in/deep", "110", "000"),
        ] {
            let globs = Globs::new(patterns.split_terminator(',')).unwrap();
            let marks = |found: [bool; 3]| found.map(|is| if is { "1" } else { "0" }).concat();
            assert_eq!(
                marks(paths.map(|path| globs.include(path))),
                included,
                "{patterns}"
            );
            assert_eq!(
                marks(paths.map(|path| globs.exclude(path))),
                excluded,
                "{patterns}"
            );
        }
        assert!(Globs::new(["!(a|b).md"]).is_err());
    }
}
