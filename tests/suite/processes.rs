//! Starting, stopping, and the five roles as separate processes.

use std::process::Command;

use diptych_tests::*;
use serde_json::{Value, json};

fn grpcurl(node: &Node, arguments: &[&str], method: &str) -> String {
    let mut command = Command::new("grpcurl");
    command
        .args([
            "-plaintext",
            "-emit-defaults",
            "-H",
            &format!("authorization: Bearer {TOKEN}"),
        ])
        .args(arguments);
    let output = command
        .arg(format!("127.0.0.1:{}", node.grpc_port))
        .arg(method)
        .output()
        .expect("grpcurl is installed");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[tokio::test]
async fn five_processes_are_driven_by_grpcurl_and_survive_being_killed() {
    let (mut site, mut services) = Site::split(&[]).await;
    let [drafts, publish, _, reader] = &services;
    let call =
        |node, method: &str, request: Value| grpcurl(node, &["-d", &request.to_string()], method);
    let json = |text: String| serde_json::from_str::<Value>(&text).expect(&text);
    assert_eq!(
        grpcurl(publish, &[], "list"),
        "diptych.v1.PublishService\ngrpc.health.v1.Health\n"
    );
    assert_eq!(
        json(call(
            publish,
            "grpc.health.v1.Health/Check",
            json!({ "service": "diptych.v1.PublishService" })
        ))["status"],
        "SERVING"
    );
    for (revision, text) in ["one", "two"].into_iter().enumerate() {
        let save = json!({ "slug": "a", "expectedDraftRevision": revision, "draft": draft(text) });
        assert_eq!(
            json(call(drafts, "diptych.v1.DraftService/SaveDraft", save))["draftRevision"],
            revision + 1
        );
        let request =
            json!({ "slug": "a", "expectedDraftRevision": 1, "expectedStateRevision": 0 });
        assert_eq!(
            json(call(publish, "diptych.v1.PublishService/Publish", request))["committedStateRevision"],
            1
        );
    }
    assert_eq!(
        json(call(
            reader,
            "diptych.v1.ReaderService/GetPublished",
            json!({ "slug": "a", "locale": "en" })
        ))["title"],
        "Title one"
    );
    let refusal = call(
        publish,
        "diptych.v1.PublishService/Publish",
        json!({ "slug": "a", "expectedDraftRevision": 1, "expectedStateRevision": 1 }),
    );
    for part in [
        "Aborted",
        r#""reason": "DRAFT_REVISION_STALE""#,
        r#""domain": "diptych""#,
        r#""draftRevision": 2"#,
        r#""stateCommitted": false"#,
    ] {
        assert!(refusal.contains(part), "{part} is not in {refusal}");
    }

    let Site {
        node,
        mongo: Some(mongo),
        redis: Some(redis),
    } = &mut site
    else {
        unreachable!()
    };
    let mut all: Vec<_> = services
        .iter_mut()
        .chain([node])
        .map(|node| &mut node.process)
        .chain([&mut mongo.process, &mut redis.process])
        .collect();
    all.iter_mut().for_each(|process| process.kill());
    for process in all.into_iter().rev() {
        process.restart().await;
    }
    until("the pages are back", 30, async || {
        site.public.page("zh", "a").await.shows("标题 one")
    })
    .await;
    assert_eq!(
        site.article("a").await["draft"]["editions"]["en"]["title"],
        "Title two"
    );
}

#[tokio::test]
async fn the_embedded_store_survives_being_killed() {
    let mut site = Site::embedded(&[]).await;
    site.release_text("a", "one").await;
    site.save("a", 1, draft("two")).await.ok();
    site.restart().await;
    assert!(site.public.page("en", "a").await.shows("Title one"));
    assert_eq!(site.publish("a", 1, 0).await.ok()["replayed"], true);
    assert_eq!(site.article("a").await["draftRevision"], 2);
}

#[tokio::test]
async fn sigterm_lets_a_commit_finish() {
    let mut site = Site::real(&[]).await;
    site.save("a", 0, draft("one")).await.ok();
    let committing = site.mongo().stall("findAndModify", "articles", 700).await;
    let publish = tokio::spawn(Answer::to(site.publishing("a", 1, 0)));
    committing.await;
    assert!(site.process.terminate().await.success());
    publish.await.unwrap().ok();
}

#[tokio::test]
async fn settings_that_would_break_a_guarantee_are_refused() {
    let running = Site::embedded(&[]).await;
    let mongo = "--mongo-url mongodb://127.0.0.1:1";
    for (arguments, why) in [
        (
            "draft".to_owned(),
            "split roles cannot share the embedded store",
        ),
        (mongo.into(), "needs --redis-url"),
        (
            "gateway --reader-url http://127.0.0.1:1".into(),
            "apart from its publisher",
        ),
        ("--listen 0.0.0.0:0".into(), "needs --base-url"),
        ("--token short".into(), "at least 16 characters"),
        (format!("draft {mongo}"), "need --token"),
        ("--redis-url redis://:hunter2@:x".into(), "--redis-url"),
        (
            "draft --mongo-url mongo://me:hunter2@127.0.0.1:1".into(),
            "--mongo-url",
        ),
        (
            "--webhook-url http://127.0.0.1:1/hunter2 --webhook-secret hunter2".into(),
            "must be whsec_",
        ),
        (
            format!("--webhook-url hunter2 --webhook-secret {}", Webhook::SECRET),
            "must begin with http",
        ),
        (
            "--webhook-url http://127.0.0.1:1/hunter2".into(),
            "need each other",
        ),
        (
            "--varnish-url http://127.0.0.1:1,127.0.0.1:2".into(),
            "--varnish-url",
        ),
        ("--kafka-brokers 127.0.0.1".into(), "must be host:port"),
        (
            "--blob-url ftp://me:hunter2@127.0.0.1:1".into(),
            "--blob-url",
        ),
        (
            format!(
                "--data-dir {}/diptych-data",
                running.folder.path().display()
            ),
            "another diptych process",
        ),
        (
            format!("--admin-listen 127.0.0.1:{}", running.public_port),
            "choose another --admin-listen",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mut command = binary();
        command.envs(
            ["LISTEN", "ADMIN_LISTEN", "GRPC_LISTEN"]
                .map(|name| (format!("DIPTYCH_{name}"), "127.0.0.1:0")),
        );
        command
            .current_dir(&folder)
            .arg("serve")
            .args(str::split(&arguments, ' '));
        let mut command = tokio::process::Command::from(command);
        let output = tokio::time::timeout(
            std::time::Duration::from_secs(20),
            command.kill_on_drop(true).output(),
        )
        .await
        .expect(&arguments)
        .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && said.contains(why) && !said.contains("hunter2"),
            "{arguments}: {said}"
        );
    }
}

#[tokio::test]
async fn a_flag_outranks_the_environment_which_outranks_the_file() {
    let settings = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &settings,
        "Base-URL = 'https://file.example'\n[site.name]\nen = 'Tea & Co'\n",
    )
    .unwrap();
    let config = ["--config", settings.path().to_str().unwrap()];
    let environment = [("DIPTYCH_BASE_URL", "https://env.example")];
    let flag = [&config[..], &["--base-url", "https://flag.example"]].concat();
    for (arguments, environment, winner) in [
        (&config[..], &[][..], "file"),
        (&config, &environment, "env"),
        (&flag, &environment, "flag"),
    ] {
        let page = Node::on(free_port(), arguments, environment)
            .await
            .public
            .get("/en/")
            .await;
        assert!(
            page.shows(&format!("https://{winner}.example/en/"))
                && page.shows("<title>Tea &amp; Co"),
            "{winner}"
        );
    }
}

#[tokio::test]
async fn tls_and_credentials_come_from_the_urls() {
    let folder = certificates();
    let file = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let ca = file("ca.crt");
    let both = file("both.pem");
    let tls_port = free_port();
    let mongo = Mongo::start(&[
        "--auth",
        "--tlsMode",
        "allowTLS",
        "--tlsCertificateKeyFile",
        &both,
        "--tlsCAFile",
        &ca,
        "--tlsAllowConnectionsWithoutCertificates",
    ])
    .await;
    mongo
        .admin(mongodb::bson::doc! { "createUser": "site", "pwd": "p@ss", "roles": ["readWriteAnyDatabase"] })
        .await;
    let tls = format!(
        "tls-port {tls_port}\ntls-cert-file {both}\ntls-key-file {both}\ntls-auth-clients no\nrequirepass hunter2"
    );
    let _redis = Redis::configured(&tls, &[]).await;

    let mongo_url = format!(
        "mongodb://site:p%40ss@127.0.0.1:{}/diptych?authSource=admin&tls=true&tlsCAFile={ca}",
        mongo.port
    );
    let arguments = [
        "--mongo-url",
        &mongo_url,
        "--redis-url",
        &format!("rediss://:hunter2@127.0.0.1:{tls_port}"),
    ];
    let node = Node::on(free_port(), &arguments, &[("SSL_CERT_FILE", &ca)]).await;
    until("a save succeeds", 30, async || {
        node.save("a", 0, draft("one")).await.status == 200
    })
    .await;
    node.publish("a", 1, 0).await.ok();
    assert!(
        node.public.page("en", "a").await.shows("Title one")
            && !node.process.log().contains("hunter2")
    );
}

#[tokio::test]
async fn an_idle_connection_is_closed_after_the_idle_timeout_and_not_before() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let is_closed_soon = async |idle_timeout| {
        let site = Site::embedded(&["--idle-timeout", idle_timeout]).await;
        let connecting = tokio::net::TcpStream::connect(("127.0.0.1", site.public_port));
        let mut stream = connecting.await.unwrap();
        let request = b"GET /robots.txt HTTP/1.1\r\nhost: site\r\n\r\n";
        stream.write_all(request).await.unwrap();
        let mut answer = String::new();
        let to_the_end = stream.read_to_string(&mut answer);
        let patience = std::time::Duration::from_secs(4);
        tokio::time::timeout(patience, to_the_end).await.is_ok()
    };
    let closed = tokio::join!(is_closed_soon("1s"), is_closed_soon("620s"));
    assert_eq!(closed, (true, false));
}
