//! A frame is kept only if the site allows its host.

use html5gum::StartTag;
use url::Url;

use super::tree::Element;

/// The frame for an `<iframe>` with this address, if the address is https and of one of `hosts`.
pub fn frame(tag: &StartTag<usize>, address: &str, hosts: &[String], at: usize) -> Option<Element> {
    let url = Url::parse(address).ok()?;
    let is_plain = url.scheme() == "https"
        && url.port().is_none()
        && url.username().is_empty()
        && url.password().is_none();
    if !is_plain || !hosts.iter().any(|host| url.host_str() == Some(host)) {
        return None;
    }
    let stated = |name: &str| {
        Some(String::from_utf8_lossy(
            tag.attributes.get(name.as_bytes())?,
        ))
    };
    let mut frame = Element::new("iframe", at)
        .with("src", url)
        .with("loading", "lazy")
        .with("allowfullscreen", "");
    if let Some(title) = stated("title") {
        frame.set("title", title);
    }
    for name in ["width", "height"] {
        if let Some(pixels) =
            stated(name).and_then(|text| text.trim_end_matches("px").parse::<u16>().ok())
        {
            frame.set(name, pixels.to_string());
        }
    }
    Some(frame)
}
