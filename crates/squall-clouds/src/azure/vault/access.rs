//! Who may call a vault. A new access policy or role assignment counts once the `reference` view shows it.

use serde_json::Value;

use super::HOST_SUFFIX;
use crate::azure::arm::id::ResourceId;
use crate::azure::arm::{authorization, names, stored, vaults};
use crate::azure::{Refusal, TENANT_ID, check_access_token};
use crate::fields::{items, text};
use crate::{Call, Error, View};

const RESOURCE: &str = "https://vault.azure.net";

/// The built-in roles that open a vault's data, by how their names start, and the collections that each opens.
const ROLES: [(&str, &str); 5] = [
    ("Key Vault Administrator", "secrets keys certificates"),
    ("Key Vault Reader", "secrets keys certificates"),
    ("Key Vault Secrets", "secrets"),
    ("Key Vault Crypto", "keys"),
    ("Key Vault Certificate", "certificates"),
];

/// A client first calls with no token, and learns from the refusal where to get one.
pub fn authenticate(call: &mut Call<'_>) -> Result<Value, Error> {
    let token = call.request.bearer();
    let message = match token.map(|token| check_access_token(call, token, &[RESOURCE])) {
        Some(Ok(checked)) => return Ok(checked.claims),
        None => "AKV10000: Request is missing a Bearer or PoP token.",
        Some(Err(Refusal::Malformed)) => {
            "[BearerReadAccessTokenFailed] Error validating token: 'S2S12005'."
        }
        Some(Err(Refusal::Expired(_))) => "[TokenExpired] Error validating token: IDX10223",
        Some(Err(Refusal::Audience(_))) => "AKV10022: Invalid audience.",
    };
    let challenge = format!(
        r#"Bearer authorization="https://login.microsoftonline.com/{TENANT_ID}", resource="{RESOURCE}""#
    );
    Err(Error::new(401, "Unauthorized", message).with_header("www-authenticate", challenge))
}

/// A vault that the caller has been let into.
pub struct Vault {
    /// In lower case.
    name: String,
    pub has_purge_protection: bool,
}

impl Vault {
    /// Checks that the caller may do something, such as `get`, to a collection, such as `secrets`.
    pub fn enter(call: &mut Call<'_>, collection: &str, permission: &str) -> Result<Self, Error> {
        let name = call.param::<String>("vault")?.to_lowercase();
        let not_found = || {
            Error::new(
                404,
                "VaultNotFound",
                format!("The vault '{name}' was not found."),
            )
        };
        let id = names::last_holder(call, vaults::VAULT, &name).ok_or_else(not_found)?;
        let vault = stored::read(call, None, &id).ok_or_else(not_found)?;
        let uses_roles = vault["properties"]["enableRbacAuthorization"] == true;

        // A `call` step has no caller, and may do anything.
        if let Some(caller) = call.caller["oid"].as_str().map(str::to_owned) {
            let wanted = Wanted {
                vault: &id,
                caller: &caller,
                collection,
                permission,
            };
            let mut grant = |view| {
                if uses_roles {
                    wanted.by_role(call, view)
                } else {
                    wanted.by_policy(call, view)
                }
            };
            let visible = grant(Some(View::Reference));
            if visible == Grant::Nothing || visible < grant(None) {
                return Err(wanted.refusal(uses_roles));
            }
        }
        let has_purge_protection = vault["properties"]["enablePurgeProtection"] == true;
        Ok(Self {
            name,
            has_purge_protection,
        })
    }

    /// The id that something in the vault is stored under.
    pub fn key(&self, name: &str) -> String {
        format!("{}/{}", self.name, name.to_lowercase())
    }

    pub fn url(&self, path: &str) -> String {
        format!("https://{}{HOST_SUFFIX}/{path}", self.name)
    }
}

/// Any permission on a collection lets a caller in, unless the very one that it needs is still on its way.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Grant {
    Nothing,
    Collection,
    Permission,
}

struct Wanted<'a> {
    vault: &'a ResourceId,
    caller: &'a str,
    collection: &'a str,
    permission: &'a str,
}

impl Wanted<'_> {
    fn by_policy(&self, call: &mut Call<'_>, view: Option<View>) -> Grant {
        let vault = stored::read(call, view, self.vault).unwrap_or_default();
        let policies = items(&vault, "properties.accessPolicies").iter();
        let own =
            policies.filter(|policy| text(policy, "objectId").eq_ignore_ascii_case(self.caller));
        let permissions = own.flat_map(|policy| items(&policy["permissions"], self.collection));
        let grant = |permission: &Value| match permission.as_str() {
            Some(name) if name.eq_ignore_ascii_case(self.permission) => Grant::Permission,
            _ => Grant::Collection,
        };
        permissions.map(grant).max().unwrap_or(Grant::Nothing)
    }

    fn by_role(&self, call: &mut Call<'_>, view: Option<View>) -> Grant {
        let opens = |role: &Value| {
            let name = text(role, "properties.roleName");
            let is_builtin = |(start, opened): &(&str, &str)| {
                name.starts_with(start) && opened.contains(self.collection)
            };
            let permissions = items(role, "properties.permissions").iter();
            let mut actions = permissions
                .flat_map(|it| items(it, "dataActions"))
                .filter_map(Value::as_str);
            ROLES.iter().any(is_builtin)
                || actions.any(|action| action.to_lowercase().starts_with("microsoft.keyvault/"))
        };
        let roles = authorization::roles_on(call, view, self.vault, self.caller);
        if roles.iter().any(opens) {
            Grant::Permission
        } else {
            Grant::Nothing
        }
    }

    fn refusal(&self, uses_roles: bool) -> Error {
        let Self {
            vault,
            caller,
            collection,
            permission,
        } = self;
        let name = vault.name();
        let message = if uses_roles {
            format!(
                "Caller is not authorized to perform action on resource. If role assignments, deny assignments or role \
                 definitions were changed recently, please observe propagation time. Caller: oid={caller} Action: \
                 '{collection} {permission}' Vault: {name}"
            )
        } else {
            format!(
                "The user, group or application 'oid={caller}' does not have {collection} {permission} permission on \
                 key vault '{name}'."
            )
        };
        Error::new(403, "Forbidden", message)
    }
}
