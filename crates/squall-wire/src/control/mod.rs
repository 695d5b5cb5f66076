//! The control API, which `docs/control-api.md` describes.

mod extract;
mod handlers;

use std::sync::{Arc, LazyLock};

use axum::body::Body;
use axum::routing::{MethodRouter, delete, get, post};
use axum::{Extension, Router};
use http_body_util::BodyExt as _;
use squall_clouds::{Request, Response};
use squall_sim::unknown;
use tower_service::Service as _;

use crate::access::refusal;
use crate::server::Shared;

const PREFIX: &str = "/_squall/";

/// The routes as the error for an unknown one suggests them.
const ROUTES: [&str; 16] = [
    "GET health",
    "GET ca.pem",
    "GET rules",
    "POST rules",
    "DELETE rules",
    "DELETE rules/NAME",
    "GET clock",
    "POST clock",
    "GET journal",
    "GET findings",
    "DELETE findings/NUMBER",
    "POST tests",
    "GET objects",
    "POST objects",
    "POST tokens/KIND",
    "POST reset",
];

/// One router serves every server of the process. It is built at the first request, since most runs send none.
static ROUTER: LazyLock<Router> = LazyLock::new(|| {
    use handlers as h;
    let routes: [(&str, MethodRouter); 10] = [
        ("health", get(h::health)),
        ("ca.pem", get(h::certificate)),
        (
            "rules",
            get(h::rules).post(h::add_rule).delete(h::remove_all_rules),
        ),
        ("clock", get(h::clock).post(h::advance_clock)),
        ("journal", get(h::journal)),
        ("findings", get(h::findings)),
        ("tests", post(h::begin_test)),
        ("objects", get(h::objects).post(h::give_object)),
        ("tokens", post(h::issue_token)),
        ("reset", post(h::reset)),
    ];
    let mut router = Router::new()
        .route("/_squall/rules/{*name}", delete(h::remove_rule))
        .route("/_squall/findings/{*number}", delete(h::dismiss_finding))
        .route("/_squall/tokens/{*kind}", post(h::issue_token));
    for (name, methods) in routes {
        router = router
            .route(&format!("{PREFIX}{name}"), methods.clone())
            .route(&format!("{PREFIX}{name}/"), methods);
    }
    router
});

/// The path after the control API's prefix, if the request is for the control API.
pub(crate) fn route(request: &Request) -> Option<&str> {
    request.path.strip_prefix(PREFIX).filter(|_| request.direct)
}

/// Answers a request that has a [`route`].
pub(crate) async fn answer(shared: &Arc<Shared>, request: Request) -> Response {
    if let Some(response) = call_router(shared, &request).await {
        return response;
    }
    let asked = format!("{} {}", request.method, route(&request).unwrap_or_default());
    refusal(404, unknown("control route", &asked, ROUTES))
}

/// `None` if no route has the request's method and path.
async fn call_router(shared: &Arc<Shared>, request: &Request) -> Option<Response> {
    // axum would answer it as a `GET`.
    if request.method == "HEAD" {
        return None;
    }
    let request = http::Request::builder()
        .method(request.method.as_str())
        .uri(format!("{}?{}", request.path, request.query))
        .extension(Arc::clone(shared))
        .body(Body::from(request.body.clone()))
        .ok()?;
    let Ok(reply) = ROUTER.clone().call(request).await;
    let (mut head, body) = reply.into_parts();
    let body = body.collect().await.ok()?.to_bytes();
    // The router's own 404 and 405 have no body, and every error of a handler has one.
    if head.status.is_client_error() && body.is_empty() {
        return None;
    }
    let mut response = Response::new(head.status.as_u16(), body);
    head.headers.remove("content-length");
    response.headers = head.headers;
    Some(response)
}

/// The server that a request came to.
type Server = Extension<Arc<Shared>>;
