//! Running more than one of everything: rolling restarts, new replicas, certificates and token rotation.

use std::{cell::Cell, net::SocketAddr, time::Duration};

use diptych_runtime::client::Peer;
use diptych_tests::*;
use serde_json::{Value, json};

/// As a caller should: the same request again, on either gateway, until it is answered with anything but a 503.
async fn send_with_retry(gateways: &[Http], method: &str, path: &str, body: Value) {
    let mut turns = gateways.iter().cycle();
    let answered = async || {
        let request = turns
            .next()?
            .request(method, &format!("/v1/articles/a/{path}"))
            .bearer_auth(TOKEN)
            .json(&body);
        Answer::attempt(request)
            .await
            .ok()
            .filter(|answer| answer.status != 503)
    };
    eventually("it is answered", 30, answered).await.ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rolling_restart_of_every_role_fails_no_read_and_no_publish() {
    let (mongo, redis) = tokio::join!(Mongo::start(&[]), Redis::start(&[]));
    let mut fleet = Fleet::start(&mongo.url(), &redis.url(), &["--shutdown-delay", "1s"]).await;
    mongo.prepared().await;
    fleet.gateways()[0].release_text("a", "text").await;
    let public = Http::new(fleet.0[4].front.port);
    let admins = fleet
        .gateways()
        .iter()
        .map(|node| node.admin.clone())
        .collect::<Vec<_>>();
    let is_over = Cell::new(false);
    let revision = Cell::new(1);
    let restarting = async {
        for service in &mut fleet.0 {
            for replica in 0..2 {
                service.restart_gracefully(replica).await;
            }
        }
        is_over.set(true);
    };
    let reading = async |path: &str, status: u16| {
        while !is_over.get() {
            assert_eq!(public.get(path).await.status, status, "{path}");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    let publishing = async {
        while !is_over.get() {
            let last = revision.replace(revision.get() + 1);
            send_with_retry(
                &admins,
                "PUT",
                "draft",
                json!({ "expectedDraftRevision": last, "draft": draft(&format!("text {last}")) }),
            )
            .await;
            send_with_retry(
                &admins,
                "POST",
                "publish",
                json!({ "expectedDraftRevision": last + 1, "expectedStateRevision": last }),
            )
            .await;
        }
    };
    tokio::join!(
        restarting,
        publishing,
        reading("/zh/articles/a", 200),
        reading("/en/articles/uncached", 404),
        reading("/en/search?q=text", 200)
    );
    assert!(
        revision.get() > 10
            && fleet.gateways()[0].article("a").await["stateRevision"] == revision.get()
    );
}

#[tokio::test]
async fn a_replica_that_is_added_to_a_name_gets_calls_and_a_dead_one_fails_none() {
    let (mut first, second) = tokio::join!(Node::start(&["renderer"]), Node::start(&["renderer"]));
    let address = |node: &Node| SocketAddr::from(([127, 0, 0, 1], node.grpc_port));
    let (name, records) = tokio::sync::watch::channel(vec![address(&first)]);
    let peer = Peer::at(
        &"http://renderer.test".parse().unwrap(),
        &Default::default(),
        move || std::future::ready(records.borrow().clone()),
    )
    .unwrap();
    let render = async || {
        peer.renderer()
            .render(diptych_proto::RenderRequest {
                draft: Some(Default::default()),
                media: Vec::new(),
            })
            .await
            .unwrap()
    };
    render().await;
    name.send_modify(|records| records.push(address(&second)));
    until("the new one has had five", 20, async || {
        render().await.get_ref().bodies.is_empty()
            && second.metric("diptych_requests_total").await >= 5.0
    })
    .await;
    assert!(first.metric("diptych_requests_total").await >= 5.0);
    first.process.kill();
    for _ in 0..6 {
        render().await;
    }
}

#[tokio::test]
async fn a_replica_that_is_added_behind_one_address_gets_calls() {
    let (first, second) = tokio::join!(Node::start(&["renderer"]), Node::start(&["renderer"]));
    let front = Proxy::to(first.grpc_port).await;
    let site = Site::embedded(&[
        "draft,publish,reader,gateway",
        "--renderer-url",
        &format!("http://localhost:{}", front.port),
    ])
    .await;
    site.release_text("a", "one").await;
    front.route_to(vec![first.grpc_port, second.grpc_port]);
    until("the new one has a call", 90, async || {
        tokio::time::sleep(Duration::from_millis(500)).await;
        site.post("articles/a/check", json!({})).await.ok();
        second.metric("diptych_requests_total").await > 0.0
    })
    .await;
}

#[tokio::test]
async fn a_client_without_the_required_certificate_is_refused() {
    let ours = certificates();
    let theirs = certificates();
    let flags = |own: &tempfile::TempDir| {
        [
            ("cert", own, "tls.crt"),
            ("key", own, "tls.key"),
            ("ca", &ours, "ca.crt"),
        ]
        .map(|(flag, folder, file)| {
            format!("--grpc-tls-{flag}={}", folder.path().join(file).display())
        })
    };
    let [certificate, key, authority] = flags(&ours);
    let site = Site::embedded(&[
        &certificate,
        &key,
        &authority.replace("tls-ca=", "tls-client-ca="),
    ])
    .await;
    site.release_text("a", "one").await;
    let url = site.grpc_url().replace("http:", "https:");
    let list = async |url: &str, flags: &[String]| {
        site.cli(
            &[
                vec!["list", "--draft-url", url],
                flags.iter().map(String::as_str).collect(),
            ]
            .concat(),
        )
        .await
        .0
    };
    let right = flags(&ours);
    let wrong = flags(&theirs);
    let plain = site.grpc_url();
    assert_eq!(
        tokio::join!(
            list(&url, &right),
            list(&url, &right[2..]),
            list(&url, &wrong),
            list(&plain, &[])
        ),
        (0, 5, 5, 5)
    );
}

#[tokio::test]
async fn a_token_is_rotated_under_load() {
    let listing = |tokens: &[&str]| {
        tokens
            .iter()
            .map(|token| {
                format!("[[tokens]]\nname = 'ci'\ntoken = '{token}'\npermissions = ['read']\n")
            })
            .collect::<String>()
    };
    let old = "the-old-token-of-the-ci";
    let new = "the-new-token-of-the-ci";
    let file = file_with(&listing(&[old]));
    let in_use = Cell::new(old);
    let site = Site::embedded(&["--tokens-file", file.to_str().unwrap()]).await;
    let status = async |token: &str| {
        Answer::to(site.admin.request("GET", "/v1/articles").bearer_auth(token))
            .await
            .status
    };
    let rotating = async {
        std::fs::write(&file, "[[tokens").unwrap();
        until("the broken file is reported", 20, async || {
            site.process.log().contains("stay as they were")
        })
        .await;
        std::fs::write(&file, listing(&[old, new])).unwrap();
        until("the new token works", 20, async || status(new).await == 200).await;
        in_use.set(new);
        std::fs::write(&file, listing(&[new])).unwrap();
        until("the old token is refused", 20, async || {
            status(old).await == 401
        })
        .await;
    };
    tokio::select! {
        () = rotating => {}
        () = async { while status(in_use.get()).await == 200 {} } => panic!("a caller was refused"),
    }
    assert!(!site.process.log().contains("token-of-the-ci"));
}
