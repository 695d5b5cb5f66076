//! Turns an answer, a fault's error or squall's own refusal into a response, in the envelope of the call's service.

use serde_json::Value;
use squall_sim::{Action, Effect};

use super::{Admitted, World};
use crate::framework::message::{Answer, Body, Error, Problem, Response};
use crate::framework::rewrite::rewrite;
use crate::framework::rewrite_xml::rewrite_xml;

pub(super) fn with_pairs(response: Response, headers: &[(String, String)]) -> Response {
    response.with_headers(headers.iter().map(|(name, value)| (name, value)))
}

impl Admitted {
    /// Encodes an answer, with the changes of a `rewrite` fault. `reply_headers` are those of the earlier stages.
    pub(super) fn encode(&self, answer: Answer, reply_headers: &[(String, String)]) -> Response {
        let (cloud, op) = (self.cloud(), &self.asked.op);
        let rewriting = self.fault(Action::Rewrite);
        let (response, headers) = match answer {
            Err(error) => (cloud.encode_error(op, &self.request, &error), error.headers),
            Ok(reply) => {
                let response = match reply.body {
                    Body::Raw(bytes) => Response::new(reply.status, bytes),
                    Body::Fields(mut fields) => {
                        if let Some(effect) = rewriting {
                            rewrite(&mut fields, effect);
                        }
                        cloud.encode(op, &self.request, reply.status, &fields)
                    }
                };
                (response, reply.headers)
            }
        };
        let response = with_pairs(response, reply_headers);
        let response = with_pairs(response, &headers);
        response.with_headers(rewriting.into_iter().flat_map(|effect| &effect.headers))
    }

    /// The response of an upstream or the engine as the client gets it: a `rewrite` changes it if it is JSON or XML.
    pub fn relay(&self, mut response: Response) -> Response {
        let Some(effect) = self.fault(Action::Rewrite) else {
            return response;
        };
        let body = match serde_json::from_slice::<Value>(&response.body) {
            Ok(mut fields) => {
                rewrite(&mut fields, effect);
                Some(fields.to_string())
            }
            Err(_) => str::from_utf8(&response.body)
                .ok()
                .map(|xml| rewrite_xml(xml, effect)),
        };
        if let Some(body) = body.filter(|it| it.as_bytes() != &response.body[..]) {
            response.body = body.into();
            response.headers.remove("content-length");
            for name in self.cloud().checksum_headers() {
                response.headers.remove(*name);
            }
        }
        response.with_headers(&effect.headers)
    }

    /// The error of an `error` or a `throttle` fault: the service's own, with what the rule changes in it.
    fn fault_error(&self, effect: &Effect) -> Error {
        let throttles = effect.action == Action::Throttle || effect.status == Some(429);
        let problem = if throttles {
            Problem::Throttled
        } else {
            Problem::Internal
        };
        let mut error = self.cloud().error(&self.asked.op, problem);
        error.status = effect.status.unwrap_or(error.status);
        // Clients retry by code, so a refusal must not carry that of an internal error.
        if !throttles && effect.status.is_some_and(|status| status < 500) {
            let status = http::StatusCode::from_u16(error.status).ok();
            let reason = status.and_then(|status| status.canonical_reason());
            error.message = reason.unwrap_or("Error").to_owned();
            error.code = error.message.replace(' ', "");
        }
        error.code = effect.code.clone().unwrap_or(error.code);
        error.message = effect.message.clone().unwrap_or(error.message);
        error
    }
}

impl World {
    /// The response of an `error` or a `throttle` fault.
    pub fn refuse(&mut self, admitted: &Admitted, effect: &Effect) -> Response {
        let error = admitted.fault_error(effect);
        let response = match &effect.body {
            Some(body) => {
                self.journal
                    .update(admitted.call, |entry| entry.code = None);
                Response::new(error.status, body.clone())
                    .with_header("content-type", content_type(body))
            }
            None => self.fail(admitted, error),
        };
        response.with_headers(&effect.headers)
    }

    /// The response to a call that could not be served for this reason. Such a call fails the case.
    pub fn unserved(&mut self, admitted: &Admitted, why: &str) -> Response {
        self.journal.update(admitted.call, |entry| {
            entry.why_unserved = Some(why.to_owned());
        });
        self.fail_unserved(admitted, why.to_owned())
    }

    /// The response to a call that has no answerer.
    pub(super) fn nothing_serves(&mut self, admitted: &Admitted) -> Response {
        let op = &admitted.asked.op;
        let is_shared = self
            .clouds
            .engine_services()
            .is_some_and(|it| it.is_shared(op));
        if is_shared && self.clouds.engine().is_some() {
            let why = "the fake has this service in this run, and lacks the operation. Add a [[stub]] for it, or give \
                the service to the engine: name `moto` in [tools], and give none of the service's objects";
            return self.unserved(admitted, why);
        }
        let message = format!("squall does not serve {op}: add a stub or an upstream for it");
        self.fail_unserved(admitted, message)
    }

    fn fail_unserved(&mut self, admitted: &Admitted, message: String) -> Response {
        self.journal
            .update(admitted.call, |entry| entry.served = false);
        let error = admitted
            .cloud()
            .error(&admitted.asked.op, Problem::Unserved(message));
        self.fail(admitted, error)
    }

    fn fail(&mut self, admitted: &Admitted, error: Error) -> Response {
        self.journal
            .update(admitted.call, |entry| entry.code = Some(error.code.clone()));
        admitted.encode(Err(error), &[])
    }
}

/// The content type of a fault's raw `body`.
fn content_type(body: &str) -> &'static str {
    match body.trim_start().chars().next() {
        Some('{' | '[') => "application/json",
        Some('<') => "text/xml",
        _ => "text/plain",
    }
}
