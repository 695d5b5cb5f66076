//! The route filters of a direct link, which are made with it and read apart from it.

use serde_json::json;

use super::TYPES;
use crate::ibm::{Service, behind_stubs};
use crate::{Catalog, Reply, View, fields};

pub(super) const SERVICE: Service = Service("direct_link", &["*directlink.cloud.ibm.com/v1"]);

pub(super) fn catalog() -> Catalog {
    let lists = ["Export", "Import"].map(|way| {
        let field = format!("{}_route_filters", way.to_lowercase());
        let route = format!("GET /gateways/{{id}}/{field}");
        SERVICE.op(&format!("List{way}Filters"), &[&route], move |call| {
            let (_, gateway) = TYPES
                .get("ibm.direct_link.gateway")
                .find(call, Some(View::Get))?;
            Ok(Reply::ok(json!({&field: fields::items(&gateway, &field)})))
        })
    });
    behind_stubs(Catalog::default().operations(lists))
}
