//! Outgoing HTTP.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, Url, redirect::Policy};

/// A client for the host of `url`. It follows no redirect.
pub fn client(url: &Url, timeout: Duration) -> anyhow::Result<Client> {
    Ok(client_builder(url, timeout).build()?)
}

pub(crate) fn client_builder(url: &Url, timeout: Duration) -> ClientBuilder {
    let client = Client::builder()
        .timeout(timeout)
        .redirect(Policy::none())
        .user_agent(concat!("diptych/", env!("CARGO_PKG_VERSION")));
    // Plain HTTP needs no root certificates, which a small image may not have, and stays inside the network.
    if url.scheme() == "http" {
        client.tls_certs_only([]).no_proxy()
    } else {
        client
    }
}
