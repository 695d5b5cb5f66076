//! The fake AWS, with no socket. Real providers judge it in `scenarios/aws`.

mod credentials;
mod ec2;
mod fuzz;
mod iam;
mod iam_account;
mod iam_input;
mod iam_keys;
mod iam_replies;
mod iam_simulator;
mod protocols;

use std::time::Duration;

use quick_xml::events::Event;
use serde_json::Value;
use squall_clouds::{Clouds, Managed, Request, Response, World};
use squall_sim::{Clock, Lag, Pace};

const TRUST: &str =
    r#"{"Statement":{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"x"}}}"#;
const ALLOW: &str =
    r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:*","Resource":"*"}]}"#;

struct Fake {
    world: World,
    key: String,
    region: &'static str,
    headers: Vec<(&'static str, String)>,
}

struct Xml(Response);

impl Xml {
    #[track_caller]
    fn checked(response: Response) -> Self {
        let text = response.text();
        let mut reader = quick_xml::Reader::from_str(&text);
        while reader
            .read_event()
            .unwrap_or_else(|error| panic!("{error}: {text}"))
            != Event::Eof
        {}
        assert!(
            text.starts_with('<') && !text.contains(|it| it < '\t'),
            "{text}"
        );
        Self(response)
    }

    /// The text of every element of this name.
    fn all(&self, name: &str) -> Vec<String> {
        let (text, close) = (self.0.text(), format!("</{name}>"));
        let inner = |rest: &str| {
            quick_xml::escape::unescape(rest.split(&close).next().unwrap())
                .unwrap()
                .into_owned()
        };
        text.split(&format!("<{name}>"))
            .skip(1)
            .map(inner)
            .collect()
    }

    #[track_caller]
    fn one(&self, name: &str) -> String {
        self.all(name)
            .into_iter()
            .next()
            .unwrap_or_else(|| panic!("no {name} in {}", self.0.text()))
    }
}

fn signature(key: &str, region: &str, service: &str) -> String {
    format!(
        "AWS4-HMAC-SHA256 Credential={key}/20260101/{region}/{service}/aws4_request, Signature=0"
    )
}

/// Parameters from a text such as `RoleName=web&Path=/`, in which nothing is escaped.
fn form(text: &str) -> Vec<(&str, &str)> {
    let pairs = text.split('&').filter(|pair| !pair.is_empty());
    pairs.map(|pair| pair.split_once('=').unwrap()).collect()
}

/// A new certificate and its private key. It expires at the start of 2040.
fn certificate() -> (String, String) {
    let key = rcgen::KeyPair::generate().unwrap();
    let mut params = rcgen::CertificateParams::default();
    params.not_after = rcgen::date_time_ymd(2040, 1, 1);
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

impl Fake {
    fn new() -> Self {
        let world = World::new(Clouds::builtin(), 0, Clock::new(Pace::Still));
        Self {
            world,
            key: "AKIATEST".to_owned(),
            region: "us-east-1",
            headers: Vec::new(),
        }
    }

    /// `op` is like `iam.GetRole`.
    #[track_caller]
    fn send(&mut self, op: &str, params: &[(&str, &str)]) -> Xml {
        let (service, action) = op.split_once('.').unwrap();
        let mut form = form_urlencoded::Serializer::new(String::new());
        let request = Request::new("POST", &format!("https://{service}.amazonaws.com/"))
            .with_header("authorization", &signature(&self.key, self.region, service))
            .with_body(
                form.append_pair("Action", action)
                    .extend_pairs(params)
                    .finish(),
            );
        let request = self.headers.iter().fold(request, |request, (name, value)| {
            request.with_header(name, value)
        });
        Xml::checked(self.world.exchange(request))
    }

    #[track_caller]
    fn ok(&mut self, op: &str, params: &[(&str, &str)]) -> Xml {
        let reply = self.send(op, params);
        assert_eq!(reply.0.status, 200, "{op}: {}", reply.0.text());
        reply
    }

    /// The status, code and message of a call that must be refused.
    #[track_caller]
    fn refused(&mut self, op: &str, params: &[(&str, &str)]) -> String {
        let reply = self.send(op, params);
        format!(
            "{} {}: {}",
            reply.0.status,
            reply.one("Code"),
            reply.one("Message")
        )
    }

    /// A refusal that the catalog must list as a symptom of this kind of object or token.
    #[track_caller]
    fn symptom(&mut self, kind: &str, op: &str, params: &[(&str, &str)]) -> String {
        let (error, clouds) = (self.refused(op, params), Clouds::builtin());
        let known = clouds
            .object(kind)
            .map_or_else(|| &clouds.token(kind).unwrap().symptoms, |it| &it.symptoms);
        let name = format!("aws.{op}");
        assert!(
            known
                .iter()
                .any(|it| it.is_in(&error) && name.starts_with(&it.seen_by)),
            "{kind}: {error}"
        );
        error
    }

    #[track_caller]
    fn role(&mut self, name: &str) -> String {
        self.ok(
            "iam.CreateRole",
            &[("RoleName", name), ("AssumeRolePolicyDocument", TRUST)],
        )
        .one("Arn")
    }

    /// Makes calls that must succeed, one on each line, as in `CreateUser UserName=ann`.
    #[track_caller]
    fn iam(&mut self, lines: &str) -> Xml {
        let replies = lines.trim().lines().map(|line| {
            let (action, params) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            self.ok(&format!("iam.{action}"), &form(params))
        });
        replies.collect::<Vec<_>>().pop().unwrap()
    }

    /// The refusal of a call that is written as for `iam`.
    #[track_caller]
    fn iam_refuses(&mut self, line: &str) -> String {
        let (action, params) = line.split_once(' ').unwrap_or((line, ""));
        self.refused(&format!("iam.{action}"), &form(params))
    }

    /// Makes a role and a profile of this name.
    fn profile(&mut self, name: &str) {
        self.role(name);
        self.ok(
            "iam.CreateInstanceProfile",
            &[("InstanceProfileName", name)],
        );
        self.ok(
            "iam.AddRoleToInstanceProfile",
            &[("InstanceProfileName", name), ("RoleName", name)],
        );
    }

    #[track_caller]
    fn give(&mut self, kind: &str, fields: Value) {
        self.world.give(kind, fields.as_object().unwrap()).unwrap();
    }

    fn lag(&mut self, object: &str, seen_by: &str) {
        self.world
            .add_rule(
                Lag::of(object)
                    .seen_by(seen_by)
                    .delay(Duration::from_secs(10)),
            )
            .unwrap();
    }

    fn wait(&self, seconds: u64) {
        self.world.clock().advance(Duration::from_secs(seconds));
    }

    /// The orphans and the ghosts, given these resources in state.
    fn audit(&self, state: &[(&str, Value)]) -> Vec<String> {
        let managed = |(name, attributes): &(&str, Value)| Managed {
            address: format!("{name}.it"),
            resource_type: name.to_string(),
            attributes: attributes.clone(),
        };
        let audit = self
            .world
            .audit(&state.iter().map(managed).collect::<Vec<_>>());
        let orphans = audit
            .orphans
            .iter()
            .map(|it| format!("orphan {}", it.object));
        orphans
            .chain(
                audit
                    .ghosts
                    .iter()
                    .map(|it| format!("ghost {}", it.address)),
            )
            .collect()
    }
}
