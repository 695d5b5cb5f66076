//! The grammar of policies. The checks are made in the order that recorded refusals show.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use wildmatch::WildMatch;

use super::condition::Operator;
use crate::aws::each;

pub(super) const SYNTAX: &str = "Syntax errors in policy.";
const LEGACY: &str = "The policy failed legacy parsing";

const CURRENT_VERSION: &str = "2012-10-17";
const VERSIONS: [&str; 2] = ["2008-10-17", CURRENT_VERSION];

/// The types of resource that IAM lists when it refuses another.
const IAM_TYPES: &str = "user/, federated-user/, role/, group/, instance-profile/, mfa/, server-certificate/, policy/, \
    sms-mfa/, saml-provider/, oidc-provider/, report/, access-report/";
/// The types that it has besides.
const OTHER_IAM_TYPES: [&str; 5] = [
    "assumed-role/",
    "delegation-",
    "role-template/",
    "u2f/",
    "workload-identity-",
];

const TRUST_ACTIONS: [&str; 6] = [
    "sts:AssumeRole",
    "sts:AssumeRoleWithSAML",
    "sts:AssumeRoleWithWebIdentity",
    "sts:SetContext",
    "sts:SetSourceIdentity",
    "sts:TagSession",
];

/// An ISO 8601 date, of which all but the year may be left out.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let day = "-?[0-9]{1,9}(-(0?[1-9]|1[0-2])(-[0-9]{1,2})?)?";
    let time = "[0-9]{1,2}(:[0-9]{1,2}){0,2}([.,][0-9]{1,9})?";
    let zone = "[Zz]|[+-][0-9]{2}(:?[0-9]{2})?";
    Regex::new(&format!("^{day}([Tt]({time})?({zone})?)?$")).expect("it is a pattern")
});

/// A policy variable, such as `${aws:username}`.
pub(super) static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^}]*)\}").expect("it is a pattern"));

/// What a document is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Managed,
    /// An inline policy, or the policy of a session.
    Inline,
    Trust,
}

/// The message of a refusal.
type Verdict = Result<(), String>;

fn require(holds: bool, message: &str) -> Verdict {
    if holds {
        Ok(())
    } else {
        Err(message.to_owned())
    }
}

/// Says why IAM would refuse a document.
pub(super) fn check(document: &Value, purpose: Purpose) -> Verdict {
    require(is_document(document), SYNTAX)?;
    require(
        purpose != Purpose::Managed || document["Version"] == CURRENT_VERSION,
        "Policy document must be version 2012-10-17 or greater.",
    )?;
    let statements = each(&document["Statement"]);
    require(statements.iter().all(passes_legacy_parsing), LEGACY)?;
    let mut seen = BTreeSet::new();
    let mut ids = statements.iter().filter_map(|it| it["Sid"].as_str());
    require(
        ids.all(|id| id.is_empty() || seen.insert(id)),
        "Statement IDs (SID) in a single policy must be unique.",
    )?;
    statements.iter().try_for_each(match purpose {
        Purpose::Trust => check_trust,
        Purpose::Managed | Purpose::Inline => check_permissions,
    })
}

/// The values of an element such as `Action`, or of its opposite, `NotAction`.
fn values<'a>(statement: &'a Value, element: &str) -> Vec<&'a str> {
    let both = each(&statement[element])
        .iter()
        .chain(each(&statement[format!("Not{element}")]));
    both.filter_map(Value::as_str).collect()
}

fn has(statement: &Value, element: &str) -> bool {
    statement.get(element).is_some() || statement.get(format!("Not{element}")).is_some()
}

fn all_fields(value: &Value, fits: impl Fn(&str, &Value) -> bool) -> bool {
    value
        .as_object()
        .is_some_and(|fields| fields.iter().all(|(name, value)| fits(name, value)))
}

fn is_texts(value: &Value) -> bool {
    !value.is_null() && each(value).iter().all(Value::is_string)
}

fn is_document(document: &Value) -> bool {
    let fits = |name: &str, value: &Value| match name {
        "Version" => VERSIONS.iter().any(|version| value == version),
        "Id" => value.is_string(),
        "Statement" => each(value).iter().all(is_statement),
        _ => false,
    };
    all_fields(document, fits) && !each(&document["Statement"]).is_empty()
}

fn is_statement(statement: &Value) -> bool {
    let is_effect = |effect: &str| matches!(effect.to_lowercase().as_str(), "allow" | "deny");
    let fits = |name: &str, value: &Value| match name {
        "Sid" => value.is_string(),
        "Effect" => value.as_str().is_some_and(is_effect),
        "Action" | "NotAction" | "Resource" | "NotResource" => is_texts(value),
        "Principal" | "NotPrincipal" => {
            *value == "*" || all_fields(value, |_, names| is_texts(names))
        }
        "Condition" => all_fields(value, is_condition),
        _ => false,
    };
    let has_opposite = |name: &str| statement.get(format!("Not{name}")).is_some();
    all_fields(statement, |name, value| {
        fits(name, value) && !has_opposite(name)
    }) && statement.get("Effect").is_some()
}

/// An operator with no keys may have any name.
fn is_condition(operator: &str, keys: &Value) -> bool {
    let is_scalar = |value: &Value| !value.is_object() && !value.is_array();
    all_fields(keys, |_, values| {
        Operator::parse(operator).is_some() && each(values).iter().all(is_scalar)
    })
}

fn passes_legacy_parsing(statement: &Value) -> bool {
    let is_date = |value: &Value| {
        value.as_str().is_none_or(|text| {
            text.parse::<i64>().is_ok() || text.contains("${") || DATE.is_match(text)
        })
    };
    let has_dates = |operator: &str, keys: &Value| {
        !Operator::parse(operator).is_some_and(|it| it.is_about_dates())
            || all_fields(keys, |_, values| each(values).iter().all(is_date))
    };
    (statement["Effect"] == "Allow" || statement["Effect"] == "Deny")
        && statement
            .get("Condition")
            .is_none_or(|it| all_fields(it, has_dates))
        && !values(statement, "Resource").into_iter().any(is_cut_short)
}

/// Whether an ARN lacks its service, or a colon before its resource, as `arn:aws:s3::bucket` does.
fn is_cut_short(resource: &str) -> bool {
    let resource = VARIABLE.replace_all(resource, "*");
    match resource.splitn(6, ':').collect::<Vec<_>>()[..] {
        [_, partition, ..] if !is_partition(partition) => false,
        [_, _, "", ..] => true,
        [_, _, _, "", last] => last != "*",
        _ => false,
    }
}

fn is_partition(name: &str) -> bool {
    name.starts_with("aws") || name == "*"
}

fn check_permissions(statement: &Value) -> Verdict {
    let (actions, resources) = (values(statement, "Action"), values(statement, "Resource"));
    let id = statement["Sid"].as_str().unwrap_or_default();
    require(
        id.bytes().all(|byte| byte.is_ascii_alphanumeric()),
        "Statement IDs (SID) must be alpha-numeric. Check that your input satisfies the regular expression [0-9A-Za-z]*",
    )?;
    require(
        !actions.is_empty(),
        "Policy statement must contain actions.",
    )?;
    require(
        !has(statement, "Principal"),
        "Policy document should not specify a principal.",
    )?;
    require(
        !resources.is_empty(),
        "Policy statement must contain resources.",
    )?;
    resources.into_iter().try_for_each(check_resource)?;
    actions.into_iter().try_for_each(check_action)
}

fn check_action(action: &str) -> Verdict {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
    match action.split(':').collect::<Vec<_>>()[..] {
        ["*"] => Ok(()),
        [_] => Err(
            "Actions/Conditions must be prefaced by a vendor, e.g., iam, sdb, ec2, etc.".to_owned(),
        ),
        [vendor, _] => require(
            vendor == "*" || vendor.chars().all(is_allowed),
            &format!("Vendor {vendor} is not valid"),
        ),
        _ => Err("Actions/Condition can contain only one colon.".to_owned()),
    }
}

fn check_resource(resource: &str) -> Verdict {
    if resource == "*" {
        return Ok(());
    }
    require(
        resource.contains(':'),
        &format!("Resource {resource} must be in ARN format or \"*\"."),
    )?;
    // IAM fills in with a wildcard each part that is left out.
    let plain = VARIABLE.replace_all(resource, "*");
    let mut parts = plain.splitn(6, ':').skip(1);
    let [partition, service, region, account, name] =
        std::array::from_fn(|_| parts.next().unwrap_or("*"));
    require(
        is_partition(partition),
        &format!(
            "Partition \"{partition}\" is not valid for resource \"arn:{partition}:{service}:{region}:{account}:{name}\"."
        ),
    )?;
    require(
        plain.matches(':').count() > 1,
        "Resource vendor must be fully qualified and cannot contain regexes.",
    )?;
    let has_region = !matches!(region, "" | "*");
    match service {
        "iam" if has_region => Err(format!(
            "IAM resource {resource} cannot contain region information."
        )),
        "iam" => require(
            is_iam_resource(name),
            &format!("IAM resource path must either be \"*\", root, or start with {IAM_TYPES}."),
        ),
        "s3" if has_region && account.is_empty() => Err(format!(
            "Resource {resource} can not contain region information."
        )),
        _ => Ok(()),
    }
}

fn is_iam_resource(name: &str) -> bool {
    let first = name.split('/').next().unwrap_or_default();
    let mut types = IAM_TYPES.split(", ").chain(OTHER_IAM_TYPES);
    name == "root" || first.contains(['*', '?']) || types.any(|prefix| name.starts_with(prefix))
}

fn check_trust(statement: &Value) -> Verdict {
    let actions = values(statement, "Action");
    require(!actions.is_empty(), "Missing required field Action")?;
    require(!has(statement, "Resource"), "Has prohibited field Resource")?;
    require(
        has(statement, "Principal"),
        "Missing required field Principal",
    )?;
    let is_about_sessions = |action: &&str| {
        let pattern = WildMatch::new_case_insensitive(action);
        TRUST_ACTIONS.iter().any(|known| pattern.matches(known))
    };
    require(
        actions.iter().all(is_about_sessions),
        "AssumeRole policy may only specify STS AssumeRole actions.",
    )
}
