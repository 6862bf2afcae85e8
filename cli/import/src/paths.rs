//! Paths inside the imported folder, with `/` between their parts.

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Follows `relative` from `folder` as a browser would, without a slash at either end.
pub fn join(folder: &str, relative: &str) -> String {
    let start = if relative.starts_with('/') {
        ""
    } else {
        folder
    };
    let mut names = Vec::new();
    for name in start.split('/').chain(relative.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    names.join("/")
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

pub fn without_extension(path: &str) -> &str {
    path.rsplit_once('.')
        .filter(|(_, extension)| !extension.contains('/'))
        .map_or(path, |(stem, _)| stem)
}

/// The folder with a slash after it, unless it is the root.
pub fn as_prefix(folder: &str) -> String {
    if folder.is_empty() {
        String::new()
    } else {
        format!("{folder}/")
    }
}

/// `path` inside `folder`, even if it begins with a slash.
pub fn inside(folder: &str, path: &str) -> String {
    join(folder, path.trim_start_matches('/'))
}

/// The folder that the file is the index of, if it is one. `path` has no extension.
pub fn indexed(path: &str) -> Option<&str> {
    let is_index = ["index", "_index", "readme"]
        .iter()
        .any(|index| name(path).eq_ignore_ascii_case(index));
    is_index.then(|| parent(path))
}

/// An address from its parts, with one slash before each.
pub fn url(parts: &[&str]) -> String {
    format!("/{}", join("", &parts.join("/")))
}

/// The same, with a slash at the end.
pub fn folder_url(parts: &[&str]) -> String {
    format!("/{}", as_prefix(&join("", &parts.join("/"))))
}

/// Patterns as in `.gitignore`.
pub struct Patterns(ignore::gitignore::Gitignore);

impl Patterns {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> anyhow::Result<Self> {
        let mut builder = ignore::gitignore::GitignoreBuilder::new("");
        for pattern in patterns {
            builder.add_line(None, pattern.trim().trim_start_matches("./"))?;
        }
        Ok(Self(builder.build()?))
    }

    pub fn cover(&self, path: &str) -> bool {
        self.0.matched_path_or_any_parents(path, false).is_ignore()
    }
}
