//! Look-ups of regions and zones.

use serde_json::{Value, json};

use super::SERVICE;
use crate::ibm::places::{self, REGIONS, Region};
use crate::ibm::required;
use crate::{Answer, Call, Catalog, Error, Reply};

pub(super) fn catalog() -> Catalog {
    Catalog::default()
        .operations([
            SERVICE.op("ListRegions", &["GET /regions"], |_| {
                Ok(Reply::ok(json!({"regions": REGIONS.each_ref().map(show)})))
            }),
            SERVICE.op("GetRegion", &["GET /regions/{region_name}"], |call| {
                Ok(Reply::ok(show(find(call)?)))
            }),
            SERVICE.op("ListZones", &["GET /regions/{region_name}/zones"], |call| {
                Ok(Reply::ok(json!({"zones": zones(find(call)?)})))
            }),
            SERVICE.op(
                "GetZone",
                &["GET /regions/{region_name}/zones/{zone}"],
                get_zone,
            ),
        ])
        .data_sources([
            "ibm_is_region",
            "ibm_is_regions",
            "ibm_is_zone",
            "ibm_is_zones",
        ])
}

fn find(call: &Call<'_>) -> Result<&'static Region, Error> {
    places::find(&required(call, "region_name")?)
        .ok_or_else(|| Error::new(404, "not_found", "Region not found"))
}

fn href(region: &Region) -> String {
    format!("https://{0}.iaas.cloud.ibm.com/v1/regions/{0}", region.name)
}

fn show(region: &Region) -> Value {
    let endpoint = format!("https://{}.iaas.cloud.ibm.com", region.name);
    json!({"name": region.name, "href": href(region), "endpoint": endpoint, "status": "available"})
}

fn zones(region: &Region) -> Vec<Value> {
    let zone = |(number, data_center): (u8, &str)| {
        let name = format!("{}-{number}", region.name);
        json!({
            "name": name, "href": format!("{}/zones/{name}", href(region)), "status": "available",
            "region": {"name": region.name, "href": href(region)},
            "data_center": data_center.to_uppercase(), "universal_name": format!("{}-{data_center}-a", region.name),
        })
    };
    (1..).zip(region.data_centers).map(zone).collect()
}

fn get_zone(call: &mut Call<'_>) -> Answer {
    let name = required(call, "zone")?;
    let zone = zones(find(call)?).into_iter().find(|it| it["name"] == name);
    zone.map(Reply::ok)
        .ok_or_else(|| Error::new(404, "not_found", "Zone not found"))
}
