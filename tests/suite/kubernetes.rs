//! The Helm chart, on a real API server and as real processes; and the Compose file.

use std::{collections::BTreeMap, fs, process::Command};

use diptych_tests::*;
use serde_json::{Value, json};
use tempfile::TempDir;

const SET_UP: &str = r#"
{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "site", "labels": {
    "pod-security.kubernetes.io/enforce": "restricted", "pod-security.kubernetes.io/warn": "restricted"}}}
{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "servicemonitors.monitoring.coreos.com"},
 "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced", "names": {"kind": "ServiceMonitor", "plural": "servicemonitors"},
    "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}
"#;

struct ApiServer {
    port: u16,
    _processes: [Process; 2],
    folder: TempDir,
}

impl ApiServer {
    async fn start() -> Self {
        let folder = certificates();
        let [port, client, peer] = [(); 3].map(|()| free_port());
        fs::write(
            folder.path().join("tokens"),
            format!("{TOKEN},admin,1,system:masters\n"),
        )
        .unwrap();
        let start = async |line: String, port| {
            let mut words = line.split_whitespace();
            let mut command = Command::new(words.next().unwrap());
            command.args(words).current_dir(&folder);
            Process::start(command, port).await
        };
        let client_url = format!("http://127.0.0.1:{client}");
        let peer_url = format!("http://127.0.0.1:{peer}");
        let etcd = format!("etcd --listen-client-urls={client_url} --advertise-client-urls={client_url} --listen-peer-urls={peer_url}
            --initial-advertise-peer-urls={peer_url} --initial-cluster=default={peer_url} --unsafe-no-fsync");
        let api = format!("kube-apiserver --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port} --etcd-servers={client_url}
            --endpoint-reconciler-type=none --token-auth-file=tokens --tls-cert-file=tls.crt --tls-private-key-file=tls.key
            --service-account-key-file=tls.crt --service-account-signing-key-file=tls.key --service-account-issuer=test
            --service-cluster-ip-range=10.0.0.0/24");
        let server = Self {
            port,
            _processes: [start(etcd, client).await, start(api, port).await],
            folder,
        };
        until("the API server takes objects", 120, async || {
            server.kubectl("apply", SET_UP).await.is_ok()
        })
        .await;
        server
    }

    async fn kubectl(&self, words: &str, objects: &str) -> Result<String, String> {
        fs::write(self.folder.path().join("objects"), objects).unwrap();
        let mut command = tokio::process::Command::new("kubectl");
        command
            .current_dir(&self.folder)
            .env("KUBECONFIG", "none")
            .env("HOME", self.folder.path())
            .args(words.split(' '));
        command.args([
            "-f",
            "objects",
            "--certificate-authority=ca.crt",
            "--token",
            TOKEN,
            "--server",
            &format!("https://127.0.0.1:{}", self.port),
        ]);
        let output = command.output().await.unwrap();
        if output.status.success() {
            Ok(String::from_utf8(output.stdout).unwrap())
        } else {
            Err(String::from_utf8(output.stderr).unwrap())
        }
    }

    async fn accept(&self, objects: &str) -> Result<Vec<Value>, String> {
        let accepted = self
            .kubectl(
                "apply --dry-run=server --warnings-as-errors --validate=strict -o json",
                objects,
            )
            .await?;
        Ok(serde_json::from_str::<Value>(&accepted).unwrap()["items"]
            .as_array()
            .unwrap()
            .clone())
    }
}

fn render(arguments: &[&str]) -> Result<String, String> {
    let mut helm = Command::new("helm");
    helm.current_dir(repository().join("deploy/helm/diptych"))
        .args(["template", "tea", ".", "--namespace", "site"])
        .args(arguments);
    let (code, said) = finished(helm);
    if code == Some(0) { Ok(said) } else { Err(said) }
}

/// Runs each Deployment's container as a process. Only addresses, mount points and the Secrets' values are this machine's.
async fn run_and_publish(objects: &[Value]) {
    let mongo = Mongo::start(&[]).await;
    let redis = Redis::start(&[]).await;
    let collector = Collector::start();
    let mounts = tempfile::tempdir().unwrap();
    let tls = certificates();
    let of_kind = |kind: &'static str| objects.iter().filter(move |object| object["kind"] == kind);
    let ports: BTreeMap<_, _> = ["draft", "publish", "renderer", "reader", "gateway"]
        .map(|role| (role, [(); 4].map(|()| free_port())))
        .into();
    let mut files = vec![
        (
            "settings/settings.toml",
            of_kind("ConfigMap").next().unwrap()["data"]["settings.toml"]
                .as_str()
                .unwrap()
                .to_owned(),
        ),
        (
            "tokens/tokens.toml",
            format!("tokens = [{{ name = 'ci', token = '{TOKEN}', permissions = ['admin'] }}]"),
        ),
        ("targets/targets.toml", String::new()),
        ("theme/static/custom.css", "a {}".into()),
    ];
    files.extend(["tls/tls.crt", "tls/tls.key", "tls/ca.crt"].map(|name| {
        (
            name,
            fs::read_to_string(tls.path().join(&name[4..])).unwrap(),
        )
    }));

    let mut processes = Vec::new();
    let mut migration = None;
    for pod in of_kind("Deployment")
        .chain(of_kind("Job"))
        .map(|owner| &owner["spec"]["template"]["spec"])
    {
        let container = &pod["containers"][0];
        let mut command = binary();
        let role = container["name"].as_str().unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let root = mounts.path().join(role);
        for (name, content) in files.iter().filter(|(name, _)| {
            container["volumeMounts"]
                .to_string()
                .contains(&format!("/etc/diptych/{}", name.split('/').next().unwrap()))
        }) {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), content).unwrap();
        }
        for variable in container["env"].as_array().unwrap() {
            let mut value = match variable["valueFrom"]["secretKeyRef"]["key"].as_str() {
                Some("mongo-url" | "reader-mongo-url") => mongo.url(),
                Some("redis-url") => redis.url(),
                Some(_) => TOKEN.into(),
                None => text(&variable["value"])
                    .replace("/etc/diptych", root.to_str().unwrap())
                    .replace("http://collector.monitoring:4317", &collector.url),
            };
            for (stated, own) in [50051, 8080, 8081, 9090]
                .into_iter()
                .zip(ports.get(role).into_iter().flatten())
            {
                value = value.replace(&format!("0.0.0.0:{stated}"), &format!("127.0.0.1:{own}"));
            }
            for service in of_kind("Service") {
                let own =
                    ports[&*text(&service["spec"]["selector"]["app.kubernetes.io/component"])][0];
                value = value.replace(
                    &format!("{}.site.svc:50051", text(&service["metadata"]["name"])),
                    &format!("127.0.0.1:{own}"),
                );
            }
            command.env(text(&variable["name"]), value);
        }
        let holds = |credential: &str| pod.to_string().to_lowercase().contains(credential);
        assert_eq!(
            [holds("mongo"), holds("redis"), holds("diptych_token")],
            [
                ["draft", "publish", "reader", "migrate"].contains(&role),
                ["publish", "gateway"].contains(&role),
                ["draft", "publish"].contains(&role)
            ],
            "{role}"
        );
        command.args(
            container["args"]
                .as_array()
                .unwrap()
                .iter()
                .map(|word| text(word).replace("10m", "1s")),
        );
        if role == "migrate" {
            migration = Some(command);
            continue;
        }
        processes.push(Process::start(command, ports[role][3]).await);
        let ops = Http::new(ports[role][3]);
        let probe = text(&container["readinessProbe"]["httpGet"]["path"]);
        until("its probe passes", 30, async || {
            ops.get(&probe).await.status == 200
        })
        .await;
    }
    mongo.prepared().await;
    // As after an upgrade, when every pod is new and the store is not.
    let lower = mongodb::bson::doc! { "$set": { "version": 1 } };
    mongo
        .collection("meta")
        .await
        .update_one(Default::default(), lower)
        .await
        .unwrap();
    let (code, printed) = finished(migration.unwrap());
    assert!(
        code == Some(0) && printed.contains("ran      format-2"),
        "{printed}"
    );
    let [_, public, admin, _] = ports["gateway"].map(Http::new);
    for (method, path, body) in [
        (
            "PUT",
            "draft",
            json!({ "expectedDraftRevision": 0, "draft": draft("one") }),
        ),
        (
            "POST",
            "publish",
            json!({ "expectedDraftRevision": 1, "expectedStateRevision": 0 }),
        ),
    ] {
        Answer::to(
            admin
                .request(method, &format!("/v1/articles/a/{path}"))
                .bearer_auth(TOKEN)
                .json(&body),
        )
        .await
        .ok();
    }
    assert!(
        processes.len() == 5
            && public.page("zh", "a").await.shows("标题 one")
            && public.page("en", "a").await.shows("Title one")
    );
}

fn has_the_platforms_values(objects: &[Value]) {
    let named = |kind: &str, role: &str| {
        let name = format!("tea-diptych{role}");
        let is_it = |one: &&Value| one["kind"] == kind && one["metadata"]["name"] == name;
        objects.iter().find(is_it).unwrap()
    };
    assert!(
        objects
            .iter()
            .all(|one| one["metadata"]["labels"]["team"] == "editorial")
    );
    assert!(
        named("ServiceAccount", "")
            .to_string()
            .contains("role/diptych")
    );
    assert!(
        named("Service", "-gateway")
            .to_string()
            .contains("cloud.google.com/neg")
    );
    for (role, account, tier, delay, log_format) in [
        ("-gateway", "tea-diptych", "edge", "20s", "json"),
        ("-reader", "tea-diptych", "content", "65s", "text"),
        ("-renderer", "default", "content", "65s", "text"),
    ] {
        let deployment = &named("Deployment", role)["spec"];
        let pod = &deployment["template"]["spec"];
        let values = |name: &str| {
            let all = pod["containers"][0]["env"].as_array().unwrap().iter();
            Vec::from_iter(
                all.filter(|one| one["name"] == name)
                    .map(|one| one["value"].clone()),
            )
        };
        assert_eq!(values("DIPTYCH_SHUTDOWN_DELAY"), [delay]);
        assert_eq!(values("DIPTYCH_LOG_FORMAT"), [log_format]);
        assert_eq!(deployment["minReadySeconds"], 65);
        assert_eq!(pod["terminationGracePeriodSeconds"], 100);
        assert_eq!(pod["serviceAccountName"], account);
        assert_eq!(deployment["template"]["metadata"]["labels"]["tier"], tier);
        assert_eq!(
            deployment["selector"]["matchLabels"]
                .as_object()
                .unwrap()
                .len(),
            3
        );
        assert!(pod["volumes"].to_string().contains("private-ca"));
        assert!(
            pod["containers"][0]["volumeMounts"]
                .to_string()
                .contains("/etc/private-ca")
        );
    }
}

#[tokio::test]
async fn the_images_settings_pass_the_doctor_who_reads_no_article_when_quick() {
    let site = Site::embedded(&[]).await;
    let settings = repository().join("deploy/image.toml");
    let doctor = ["doctor", "--config", settings.to_str().unwrap(), "--quick"];
    for (arguments, is_thorough) in [(&doctor[..3], true), (&doctor[..], false)] {
        let (code, said) = site.cli(arguments).await;
        assert!(code == 0 && said.contains("ok    format"), "{said}");
        let reads_articles = ["archive", "paths and trees"].map(|check| said.contains(check));
        assert_eq!(reads_articles, [is_thorough; 2], "{said}");
    }
}

#[tokio::test]
async fn the_chart_is_accepted_as_restricted_and_its_containers_publish() {
    let server = ApiServer::start().await;
    for values in [&[][..], &["--values", "ci/production-values.yaml"]] {
        let rendered = render(values).unwrap();
        until("the ServiceMonitor is known", 30, async || {
            !server
                .accept(&rendered)
                .await
                .is_err_and(|error| error.contains("no matches for kind"))
        })
        .await;
        let objects = server.accept(&rendered).await.unwrap();
        for kind in [
            "Deployment",
            "Service",
            "HorizontalPodAutoscaler",
            "PodDisruptionBudget",
            "NetworkPolicy",
        ] {
            assert_eq!(
                objects
                    .iter()
                    .filter(|object| object["kind"] == kind)
                    .count(),
                5,
                "{kind}"
            );
        }
        let ingress = objects
            .iter()
            .find(|object| object["kind"] == "Ingress")
            .unwrap();
        assert_eq!(
            captures(r#""port":\{"name":"(\w+)""#, &ingress["spec"].to_string()),
            ["public"]
        );
        run_and_publish(&objects).await;
        assert!(
            server
                .accept(&rendered.replace("runAsNonRoot: true", "runAsNonRoot: false"))
                .await
                .unwrap_err()
                .contains("PodSecurity")
        );
    }
    let people = render(&["--values", "ci/sign-in-values.yaml"]).unwrap();
    let objects = server.accept(&people).await.unwrap();
    let named = |kind: &str, role: &str| {
        let is_it = |one: &&Value| {
            one["kind"] == kind && one["metadata"]["name"].as_str().unwrap().ends_with(role)
        };
        objects.iter().find(is_it).unwrap()["spec"].to_string()
    };
    for (role, settings) in [
        (
            "gateway",
            "ADMIN_URL OIDC_CLIENT_ID OIDC_ISSUER OIDC_SCOPES PREVIEW_LISTEN PREVIEW_URL OIDC_CLIENT_SECRET",
        ),
        (
            "draft",
            "OIDC_CLIENT_ID OIDC_ISSUER PREVIEW_URL REQUIRE_APPROVAL",
        ),
        (
            "publish",
            "OIDC_CLIENT_ID OIDC_ISSUER PREVIEW_URL REQUIRE_APPROVAL",
        ),
    ] {
        let found = captures(
            "DIPTYCH_(ADMIN_URL|(?:OIDC|PREVIEW|REQUIRE)_\\w+)",
            &named("Deployment", role),
        );
        assert_eq!(found.join(" "), settings, "{role}");
    }
    assert_eq!(
        captures(r#""port":\{"name":"(\w+)""#, &named("Ingress", "")),
        ["public", "preview"]
    );
    for kind in ["Service", "NetworkPolicy", "Deployment"] {
        assert!(named(kind, "gateway").contains("\"preview\""), "{kind}");
    }
    let on_a_platform = render(&["--values", "ci/platform-values.yaml"]).unwrap();
    has_the_platforms_values(&server.accept(&on_a_platform).await.unwrap());
    for wrong in [
        "signIn.issuer=https://id.example.org",
        "roles.gateway.replicas=0",
        "baseURL=x",
        "tls.requireClientCertificates=true",
        "secrets.token.name=",
    ] {
        assert!(render(&["--set", wrong]).is_err(), "{wrong}");
    }
}

#[test]
fn the_compose_file_is_valid_and_each_role_has_settings_that_it_starts_with() {
    let mut compose = Command::new("docker-compose");
    compose
        .current_dir(repository())
        .env("DIPTYCH_TOKEN", TOKEN)
        .args(["-f", "deploy/compose.yaml", "config", "--format", "json"]);
    let config: Value = serde_json::from_str(&finished(compose).1).unwrap();
    // The other containers are not here, so their names become an address where nothing listens.
    let hosts = regex::Regex::new("//[a-z]+(:[0-9]+)?").unwrap();
    let nowhere = format!("//127.0.0.1:{}", free_port());
    for role in ["draft", "publish", "renderer", "reader", "gateway"] {
        let service = &config["services"][role];
        let mut doctor = binary();
        assert_eq!(service["command"], json!(["serve", role]));
        for (name, value) in service["environment"].as_object().unwrap() {
            doctor.env(name, &*hosts.replace(value.as_str().unwrap(), &nowhere));
        }
        doctor.args(["doctor", role]);
        assert!(finished(doctor).1.starts_with("ok    settings"), "{role}");
    }
}
