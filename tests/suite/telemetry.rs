//! Traces, logs and metrics, and the alerts and dashboard that are built on them.

use std::{fs, process::Command};

use diptych_tests::*;

#[tokio::test]
async fn one_connected_trace_follows_a_publish_and_its_deliveries_link_to_it() {
    let collector = Collector::start();
    let webhook = Webhook::start().await;
    let (mut site, mut services) = Site::split(
        &[
            &["--otlp-url", &collector.url, "--log-format", "json"][..],
            &webhook.flags(),
        ]
        .concat(),
    )
    .await;
    site.save("a", 0, draft("one")).await.ok();
    Answer::to(site.publishing("a", 1, 0).header(
        "traceparent",
        format!("00-{}-{}-01", "ab".repeat(16), "cd".repeat(8)),
    ))
    .await
    .ok();
    until("the webhook has it", 20, async || webhook.attempts() == 1).await;
    for node in services.iter_mut().chain([&mut site.node]) {
        assert!(node.process.terminate().await.success());
    }
    let (trace, others): (Vec<_>, Vec<_>) = collector
        .spans()
        .into_iter()
        .partition(|span| span.trace_id == [0xab; 16]);
    for name in [
        "diptych-gateway /v1/articles/{slug}/publish",
        "diptych-publish PublishService/Publish",
        "diptych-renderer RendererService/Render",
        "diptych-publish commit",
        "diptych-publish bump",
    ] {
        assert!(trace.iter().any(|span| span.name == name), "{name}");
    }
    let has_parent = |span: &&Span| {
        trace
            .iter()
            .any(|parent| parent.span_id == span.parent_span_id)
    };
    assert_eq!(
        trace
            .iter()
            .filter(|span| !has_parent(span))
            .map(|root| &root.parent_span_id[..])
            .collect::<Vec<_>>(),
        [[0xcd; 8]]
    );
    let links_to_it = |span: &&Span| {
        span.links
            .iter()
            .any(|link| trace.iter().any(|own| own.span_id == link.span_id))
    };
    assert!(
        others
            .iter()
            .filter(links_to_it)
            .any(|span| format!("{span:?}").contains("webhook:default"))
    );
    assert!(
        services[1]
            .process
            .log()
            .lines()
            .any(|line| line.contains("committed") && line.contains(&"ab".repeat(16)))
    );
}

#[tokio::test]
async fn the_standard_variables_name_sample_and_switch_off_traces() {
    for (variable, value, exported) in [
        ("OTEL_SERVICE_NAME", "diptych-renamed", true),
        ("OTEL_TRACES_SAMPLER", "always_off", false),
        ("OTEL_SDK_DISABLED", "true", false),
    ] {
        let collector = Collector::start();
        let mut node = Node::on(
            free_port(),
            &[],
            &[
                ("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url),
                (variable, value),
            ],
        )
        .await;
        node.release_text("a", "one").await;
        assert!(node.process.terminate().await.success());
        assert_eq!(
            collector
                .spans()
                .first()
                .map(|span| span.name.starts_with(value)),
            exported.then_some(true),
            "{variable}"
        );
    }
}

#[tokio::test]
async fn traces_go_over_http_and_to_a_collector_with_an_authority_of_its_own() {
    let exports = async |collector: &Collector, variables: &[(&str, &str)]| {
        let before = collector.spans().len();
        let mut node = Node::on(free_port(), &[], variables).await;
        node.release_text("a", "one").await;
        assert!(node.process.terminate().await.success());
        collector.spans().len() > before
    };
    let (plain, _server) = Collector::over_http().await;
    let protocol = ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf");
    for endpoint in [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", &*plain.url),
        (
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
            &format!("{}/v1/traces", plain.url),
        ),
    ] {
        assert!(exports(&plain, &[protocol, endpoint]).await, "{endpoint:?}");
    }

    let [ours, strangers] = [certificates(), certificates()];
    let secure = Collector::with_tls(ours.path());
    let file = |name| format!("{}/{name}", ours.path().display());
    for (authority, is_trusted) in [(&ours, true), (&strangers, false)] {
        let variables = [
            ("OTEL_EXPORTER_OTLP_ENDPOINT", &*secure.url),
            (
                "OTEL_EXPORTER_OTLP_CERTIFICATE",
                &format!("{}/ca.crt", authority.path().display()),
            ),
            ("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", &file("tls.crt")),
            ("OTEL_EXPORTER_OTLP_CLIENT_KEY", &file("tls.key")),
        ];
        assert_eq!(exports(&secure, &variables).await, is_trusted);
    }
}

#[tokio::test]
async fn every_metric_of_the_alerts_and_the_dashboard_exists_and_only_on_the_ops_listener() {
    let folder = repository().join("deploy/monitoring");
    let ops = Http::new(free_port());
    for arguments in [
        ["check", "rules", "alerts.yaml"],
        ["test", "rules", "alerts.test.yaml"],
    ] {
        let output = Command::new("promtool")
            .args(arguments)
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    let site = Site::embedded(&["--ops-listen", ops.base.trim_start_matches("http://")]).await;
    assert!(
        ops.get("/metrics")
            .await
            .shows("diptych_outbox_backlog{consumer=\"cache\"} 0")
    );
    assert_eq!(
        [
            site.public.get("/metrics").await.status,
            site.admin.get("/metrics").await.status,
            ops.get("/v1/articles").await.status
        ],
        [404; 3]
    );
    site.release_text("a", "one").await;
    site.save("a", 0, draft("two"))
        .await
        .problem(409, "DRAFT_REVISION_STALE");
    site.public.page("en", "a").await;
    let [alerts, dashboard] = ["alerts.yaml", "dashboard.json"]
        .map(|name| fs::read_to_string(folder.join(name)).unwrap());
    for name in captures(r"(diptych_\w+)", &(alerts.clone() + &dashboard)) {
        until(&name, 10, async || {
            !captures(
                &format!(r"(?m)^({name})[ {{]"),
                &ops.get("/metrics").await.text(),
            )
            .is_empty()
        })
        .await;
    }
    let metrics = ops.get("/metrics").await;
    assert!(
        metrics.shows("diptych_conflicts_total 1")
            && metrics.shows("method=\"PublishService/Publish\"")
            && !metrics.shows("articles/a")
    );
    let runbook = fs::read_to_string(repository().join("docs/operations.md")).unwrap();
    assert!(
        captures(r"alert: (\w+)", &alerts)
            .iter()
            .all(|alert| runbook.contains(&format!("### {alert}\n")))
    );
}
