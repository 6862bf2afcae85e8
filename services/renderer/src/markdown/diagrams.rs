//! A `mermaid` fence becomes an SVG. It is shown as an image, in which a browser runs no script and loads nothing,
//! and whose styles cannot reach the page. One that cannot be drawn stays a fence, for a theme's own script to find.

use std::sync::{Arc, LazyLock};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use diptych_article::Digest;
use html5gum::{Token, Tokenizer};
use merman::{
    Engine, MermaidConfig, OperationControl, ParseOptions, RenderOutput, RenderRequest, Renderer,
    SvgEnvironment, SvgRequest,
    svg::{RenderResourcePolicy, ResourceLimitId, SvgPipeline},
};
use tokio_util::sync::CancellationToken;

use super::{
    Context, layout,
    report::Report,
    sanitize::DIAGRAM_URL,
    tree::{Element, Node},
};

/// Layout takes more than linear time, so both a diagram and an edition have a budget. Neither counts time.
const MAX_SOURCE_BYTES: usize = 6 << 10;
const EDITION_BUDGET: usize = 24 << 10;
/// What each diagram costs beside its bytes.
const DIAGRAM_COST: usize = 400;
const MAX_LAYOUT_WORK: usize = 400_000;
const MAX_SVG_BYTES: usize = 400 << 10;
const MAX_DESCRIPTION_CHARACTERS: usize = 1000;
/// On a phone, a wider one scrolls instead of shrinking further.
const WIDE: u32 = 560;
const REMEMBERED_BYTES: u64 = 16 << 20;

struct Drawing {
    url: String,
    width: u32,
    height: u32,
    /// Its labels, for those who cannot see it.
    words: String,
}

/// The cause, if it cannot be drawn.
type Drawn = Arc<Result<Drawing, String>>;

static REMEMBERED: LazyLock<moka::sync::Cache<Digest, Drawn>> = LazyLock::new(|| {
    let weigh = |_: &Digest, drawn: &Drawn| {
        let bytes = (**drawn)
            .as_ref()
            .map_or(0, |drawing| drawing.url.len() + drawing.words.len());
        (bytes + 1000).try_into().unwrap_or(u32::MAX)
    };
    moka::sync::Cache::builder()
        .max_capacity(REMEMBERED_BYTES)
        .weigher(weigh)
        .build()
});

fn source(block: &Element) -> Option<String> {
    let [Node::Element(code)] = &block.children[..] else {
        return None;
    };
    let is_mermaid =
        block.name == "pre" && code.get("class")?.eq_ignore_ascii_case("language-mermaid");
    is_mermaid.then(|| code.text())
}

pub fn apply(
    root: &mut Element,
    context: &Context<'_>,
    report: &mut Report,
    cancellation: &CancellationToken,
) {
    let mut budget = EDITION_BUDGET;
    root.walk(&mut |block| {
        let Some(source) = source(block).filter(|_| !cancellation.is_cancelled()) else {
            return;
        };
        let cost = source.len() + DIAGRAM_COST;
        let drawn = if source.len() > MAX_SOURCE_BYTES {
            Err(format!("it is past the limit of {MAX_SOURCE_BYTES} bytes")).into()
        } else if cost > budget {
            Err(format!(
                "the edition is past the budget of about {} KiB of diagrams",
                EDITION_BUDGET >> 10
            ))
            .into()
        } else {
            budget -= cost;
            // A fault of the library must cost the author this diagram, and not the publish.
            let attempt = || {
                std::panic::catch_unwind(|| draw(&source))
                    .unwrap_or_else(|_| Err("it cannot be laid out".into()))
            };
            REMEMBERED.get_with(Digest::of(source.as_bytes()), || attempt().into())
        };
        match &*drawn {
            Ok(drawing) => *block = figure(drawing, block.take(layout::CAPTION), context),
            Err(why) => report.warn(
                block.at,
                "plain_diagram",
                format!("has a diagram that is shown as code: {why:.200}"),
            ),
        }
    });
}

fn figure(drawing: &Drawing, caption: Option<String>, context: &Context<'_>) -> Element {
    let image = Element::new("img", 0)
        .with("src", &drawing.url)
        .with(
            "alt",
            format!("{}: {}", context.label("diagram"), drawing.words),
        )
        .with("width", drawing.width.to_string())
        .with("height", drawing.height.to_string());
    let class = if drawing.width > WIDE {
        "diagram wide"
    } else {
        "diagram"
    };
    let mut figure = Element::new("figure", 0)
        .with("class", class)
        .holding(layout::scrolling("div", image));
    figure
        .children
        .extend(caption.map(|text| Element::new("figcaption", 0).holding(text).into()));
    figure
}

fn draw(source: &str) -> Result<Drawing, String> {
    static RENDERER: LazyLock<Renderer> = LazyLock::new(|| {
        let config = MermaidConfig::from_value(serde_json::json!({
            "theme": "neutral",
            "look": "classic",
            "layout": "dagre",
            "securityLevel": "strict",
            "htmlLabels": false,
            "fontFamily": "Arial, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif",
            // The default cuts a Chinese label after seven characters.
            "flowchart": { "wrappingWidth": 220 },
            // A body must not depend on the day on which it was rendered.
            "gantt": { "todayMarker": "off" },
        }));
        Renderer::new()
            .with_engine(Engine::new().with_site_config(config))
            .with_parse_options(ParseOptions::strict())
    });
    let limits = RenderResourcePolicy::interactive()
        .with_limit(ResourceLimitId::MaxLayoutWorkUnits, MAX_LAYOUT_WORK)
        .and_then(|limits| limits.with_limit(ResourceLimitId::MaxSvgBytes, MAX_SVG_BYTES))
        .map_err(|error| error.to_string())?;
    let request = SvgRequest {
        environment: SvgEnvironment::deterministic().with_resource_policy(limits),
        pipeline: Some(SvgPipeline::resvg_safe()),
        ..SvgRequest::default()
    };
    let output = RENDERER.render(RenderRequest::svg(source, OperationControl::new(), request));
    match output.map_err(|error| error.to_string())? {
        RenderOutput::Svg(Some(svg)) => drawing(svg.svg()).ok_or_else(|| "it has no size".into()),
        _ => Err("it is of no known kind".into()),
    }
}

fn drawing(svg: &str) -> Option<Drawing> {
    let mut size = None;
    let mut is_style = false;
    let mut words = Vec::new();
    for token in Tokenizer::new(svg).flatten() {
        match token {
            Token::StartTag(tag) => {
                is_style = tag.name.as_slice() == b"style";
                size = size.or_else(|| {
                    view_box_size(str::from_utf8(tag.attributes.get(&b"viewbox"[..])?).ok()?)
                });
            }
            Token::String(text) if !is_style => words.extend(
                String::from_utf8_lossy(&text)
                    .split_whitespace()
                    .map(String::from),
            ),
            _ => {}
        }
    }
    let (width, height) = size?;
    Some(Drawing {
        url: format!("{DIAGRAM_URL}{}", STANDARD.encode(svg)),
        width,
        height,
        words: words
            .join(" ")
            .chars()
            .take(MAX_DESCRIPTION_CHARACTERS)
            .collect(),
    })
}

fn view_box_size(view_box: &str) -> Option<(u32, u32)> {
    let mut numbers = view_box
        .split_whitespace()
        .skip(2)
        .map(|number| Some(number.parse::<f64>().ok()?.ceil() as u32));
    numbers.next()?.zip(numbers.next()?)
}
