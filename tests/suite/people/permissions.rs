//! Every RPC and every route of the admin listener, against every permission.

use std::collections::{BTreeMap, BTreeSet};

use diptych_tests::*;
use prost::Message;
use serde_json::json;
use tonic::{Code, transport::Channel};

use super::token_of;

const PERMISSIONS: [&str; 5] = ["read", "write", "publish", "review", "admin"];

/// Who may call what. Beside the permissions: `known` is any good token, `anyone` needs none, and `id-token` is only that.
const RPCS: [(&str, &str); 9] = [
    (
        "read",
        "MergeDraft ListDrafts GetDraft GetDrift GetArticle ListArticles ListMedia DownloadMedia ListLocales \
        CreateSession ListSchedules Compare Preview ListDeliveries CheckDraft CheckUnsaved ListReleases GetRelease \
        WatchEvents CheckLaunch ListLaunches GetLaunch GetReview ListReviews",
    ),
    (
        "write",
        "SaveDraft SaveEdition MarkCurrent MarkStale DeleteDraft UploadMedia RestoreDraft CreatePreviewLink \
        CreateLaunchPreviewLink ListPreviewLinks RevokePreviewLink SubmitReview",
    ),
    (
        "publish",
        "Publish Unpublish Rollback Rerender Schedule CancelSchedule Launch CancelLaunch RollbackLaunch",
    ),
    ("review", "ApproveReview RejectReview"),
    ("write review", "AddComment"),
    (
        "admin",
        "ListConsumers Redeliver PurgeAll EraseArticle CheckArticleErasure EraseMedia CheckMediaErasure \
        ListErasures ListSessions EndSessions ListAudit",
    ),
    ("known", "GetCaller CheckToken SignOut"),
    ("id-token", "SignIn"),
    (
        "anyone",
        "GetPublished ListPublished Search ListTopics ListTags GetTree GetSite GetSitemap Resolve GetMedia \
        GetLastLaunch Render",
    ),
];

/// The routes that are not in the OpenAPI description, but for the console's files.
const OTHER_ROUTES: [(&str, &str, &str); 12] = [
    ("GET", "/", "anyone"),
    ("GET", "/console", "anyone"),
    ("GET", "/console/", "anyone"),
    ("GET", "/console/callback", "anyone"),
    ("GET", "/console/sign-in", "anyone"),
    ("GET", "/console/sign-in/ways", "anyone"),
    ("POST", "/console/session", "read"),
    ("GET", "/media/{name}", "read"),
    ("GET", "/preview/{locale}/{slug}", "read"),
    ("POST", "/preview/{locale}/{slug}", "read"),
    ("GET", "/static/{*name}", "anyone"),
    ("GET", "/v1/openapi.json", "anyone"),
];

fn needs_of_rpcs() -> BTreeMap<&'static str, &'static str> {
    let of_row = |(needs, names): (&'static str, &'static str)| {
        names.split_whitespace().map(move |name| (name, needs))
    };
    RPCS.into_iter().flat_map(of_row).collect()
}

/// The status that refuses this holder, if any.
fn refusal(needs: &str, holder: &str) -> Option<u16> {
    match (needs, holder) {
        ("anyone", _) => None,
        ("id-token", _) | (_, "stranger") => Some(401),
        ("known", _) | (_, "admin") => None,
        _ => (!needs.split(' ').any(|one| one == holder)).then_some(403),
    }
}

/// Has one token for each permission, and one with none.
async fn site() -> (Site, tempfile::TempPath) {
    let entry = |name: &str, held: &str| {
        format!(
            "[[tokens]]\nname = '{name}'\ntoken = '{}'\npermissions = [{held}]\n",
            token_of(name)
        )
    };
    let tokens = PERMISSIONS
        .map(|name| entry(name, &format!("'{name}'")))
        .concat()
        + &entry("nothing", "");
    let tokens = file_with(&tokens);
    (
        Site::embedded(&["--tokens-file", tokens.to_str().unwrap()]).await,
        tokens,
    )
}

fn holders() -> impl Iterator<Item = &'static str> {
    PERMISSIONS.into_iter().chain(["nothing", "stranger"])
}

#[tokio::test]
async fn every_rpc_needs_what_the_table_says() {
    let (site, _tokens) = site().await;
    let files = prost_types::FileDescriptorSet::decode(diptych_proto::DESCRIPTORS)
        .unwrap()
        .file;
    let services = files.iter().flat_map(|file| &file.service);
    let rpcs = Vec::from_iter(services.flat_map(|service| {
        service
            .method
            .iter()
            .map(|rpc| (service.name(), rpc.name()))
    }));
    let needs = needs_of_rpcs();
    let mut names = Vec::from_iter(rpcs.iter().map(|(_, name)| *name));
    names.sort();
    assert_eq!(
        names,
        Vec::from_iter(needs.keys().copied()),
        "each RPC needs a row"
    );

    let channel = Channel::from_shared(site.grpc_url())
        .unwrap()
        .connect()
        .await
        .unwrap();
    let mut client = tonic::client::Grpc::new(channel);
    for (service, name) in rpcs {
        for holder in holders() {
            let mut request = tonic::Request::new(());
            let header = format!("Bearer {}", token_of(holder)).parse().unwrap();
            request.metadata_mut().insert("authorization", header);
            let path = format!("/diptych.v1.{service}/{name}").parse().unwrap();
            client.ready().await.unwrap();
            let answer = client
                .server_streaming(request, path, tonic_prost::ProstCodec::<(), ()>::default())
                .await;
            let found = match answer.err().map(|status| status.code()) {
                Some(Code::Unauthenticated) => Some(401),
                Some(Code::PermissionDenied) => Some(403),
                Some(Code::Unimplemented) => panic!("{name} is not served"),
                _ => None,
            };
            assert_eq!(found, refusal(needs[name], holder), "{name} with {holder}");
        }
    }
}

#[tokio::test]
async fn every_route_needs_what_the_table_says() {
    let (site, _tokens) = site().await;
    let needs = needs_of_rpcs();
    let description = site.get("openapi.json").await.ok();
    let mut routes = Vec::from(OTHER_ROUTES);
    for (path, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let rpc = operation["operationId"]
                .as_str()
                .unwrap()
                .trim_end_matches("ByHash")
                .trim_end_matches("ById");
            // This listener is for those who have some permission, even where the reader's RPC is open.
            let needs = if needs[rpc] == "anyone" {
                "read write publish review"
            } else {
                needs[rpc]
            };
            routes.push((method, path, needs));
        }
    }
    let router = format!("{:?}", diptych_gateway::admin::every_route().unwrap());
    let mut served = BTreeSet::from_iter(captures(r#"RouteId\(\d+\): "(/[^"]*)""#, &router));
    served.retain(|path| {
        !path.ends_with(".js") && !path.ends_with(".css") && !path.contains("__private__")
    });
    assert_eq!(
        served,
        routes.iter().map(|(_, path, _)| path.to_string()).collect(),
        "each route needs a row"
    );

    let parameter = regex::Regex::new(r"\{[^}]+\}").unwrap();
    for (method, route, needs) in routes {
        let path = route
            .replace("{locale}", "en")
            .replace("{name}", &format!("{}.png", "a".repeat(64)));
        let path = parameter.replace_all(&path, "1");
        for holder in holders() {
            let token = token_of(holder);
            let body = if route == "/console/session" {
                json!({ "token": token })
            } else {
                json!({})
            };
            let request = site
                .admin
                .request(&method.to_uppercase(), &path)
                .bearer_auth(token);
            let answer = Answer::to(request.header("diptych-console", "1").json(&body)).await;
            let found = Some(answer.status).filter(|status| [401, 403].contains(status));
            assert_eq!(
                found,
                refusal(needs, holder),
                "{method} {route} with {holder}: {}",
                answer.text()
            );
        }
    }
}
