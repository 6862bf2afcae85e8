//! Puts the authenticator in front of a gRPC service.

use std::{
    convert::Infallible,
    task::{Context, Poll},
    time::Duration,
};

use diptych_article::Failure;
use diptych_wire::Problem;
use futures_util::future::BoxFuture;
use tonic::{Status, body::Body, server::NamedService};
use tower::{Service, ServiceExt};

use super::{Authenticator, Caller, Permission, bearer};

/// Runs before the message is read, so a stranger cannot make the service hold a large one.
#[derive(Clone)]
pub struct Authenticated<S>(pub S, pub Authenticator);

/// A request's token, with what checks it.
#[derive(Clone)]
struct Presented(String, Authenticator);

impl<S: NamedService> NamedService for Authenticated<S> {
    const NAME: &'static str = S::NAME;
}

impl<S> Service<http::Request<Body>> for Authenticated<S>
where
    S: Service<http::Request<Body>, Response = http::Response<Body>, Error = Infallible>,
    S: Clone + Send + 'static,
    S::Future: Send,
{
    type Response = S::Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: http::Request<Body>) -> Self::Future {
        let Self(service, authenticator) = self.clone();
        let header = request.headers().get(http::header::AUTHORIZATION);
        let token = header.and_then(|header| bearer(header.to_str().ok()?));
        let token = token.unwrap_or_default().to_owned();
        Box::pin(async move {
            match authenticator.caller(&token).await {
                Ok(caller) => request.extensions_mut().insert(caller),
                Err(failure) => return Ok(Status::from(Problem::from(failure)).into_http()),
            };
            request
                .extensions_mut()
                .insert(Presented(token, authenticator));
            service.oneshot(request).await
        })
    }
}

/// For a stream, which outlives the check of its token. It ends, with the reason, within a second of the token's
/// being withdrawn, expiring or losing the permission.
pub fn loss_of_access<T>(
    request: &tonic::Request<T>,
    needed: Permission,
) -> Result<impl Future<Output = Failure> + use<T>, Failure> {
    const CHECK_EVERY: Duration = Duration::from_secs(1);
    Caller::allowed(request, needed)?;
    let presented = request.extensions().get().cloned();
    let Presented(token, authenticator) = presented.ok_or(Failure::Unauthenticated)?;
    Ok(async move {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            match authenticator.caller(&token).await {
                Ok(caller) if caller.may(needed) => {}
                Ok(_) => return Failure::Forbidden(needed.as_str()),
                Err(failure) => return failure,
            }
        }
    })
}
