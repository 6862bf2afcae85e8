//! The Content-Security-Policy of pages. By default they run no script and load nothing from elsewhere, except the
//! images that authors have put in.

const DEFAULT: &str = "default-src 'none'; style-src 'self'; font-src 'self'; img-src * data:; connect-src 'self'; \
    base-uri 'none'; form-action 'self'; frame-ancestors 'self'";

/// `extension` adds sources to the directives that are there, and adds those that are not.
pub fn policy(embed_hosts: &[String], extension: &str) -> String {
    let origins: String = embed_hosts
        .iter()
        .map(|host| format!(" https://{host}"))
        .collect();
    let frames = if origins.is_empty() {
        origins
    } else {
        format!("frame-src{origins}")
    };
    let mut directives: Vec<(String, Vec<&str>)> = Vec::new();
    for directive in [DEFAULT, &frames, extension]
        .into_iter()
        .flat_map(|text| text.split(';'))
    {
        let mut words = directive.split_whitespace();
        let Some(name) = words.next().map(str::to_lowercase) else {
            continue;
        };
        match directives.iter_mut().find(|(known, _)| *known == name) {
            Some((_, sources)) => {
                // It must stand alone.
                sources.retain(|source| *source != "'none'");
                sources.extend(words);
            }
            None => directives.push((name, words.collect())),
        }
    }
    let written = directives
        .iter()
        .map(|(name, sources)| [&[name.as_str()], &sources[..]].concat().join(" "));
    written.collect::<Vec<_>>().join("; ")
}
