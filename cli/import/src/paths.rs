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
