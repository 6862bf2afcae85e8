//! The parameters of a route's path.

use std::collections::HashMap;

use axum::extract::{FromRequestParts, Path};
use diptych_article::Violation;
use http::request::Parts;

use super::json::ApiError;

pub struct Params(HashMap<String, String>);

impl Params {
    /// Empty if the route has none of this name. The service checks the value.
    pub fn get(&self, name: &str) -> String {
        self.0.get(name).cloned().unwrap_or_default()
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Params {
    type Rejection = ApiError;

    async fn from_request_parts(request: &mut Parts, state: &S) -> Result<Self, ApiError> {
        match Path::from_request_parts(request, state).await {
            Ok(Path(params)) => Ok(Self(params)),
            Err(why) => {
                let violation = Violation::new("path", "malformed", why.body_text());
                Err(diptych_article::Failure::from(violation).into())
            }
        }
    }
}
