//! Regions, their zones, and the data centres of classic infrastructure.

/// A region with three zones.
pub(super) struct Region {
    pub name: &'static str,
    /// The data centre of each zone.
    pub data_centers: [&'static str; 3],
    /// The second number of its default address prefixes, as in `10.240.0.0/18`.
    pub network: u8,
    /// The cities whose classic data centres it manages.
    metros: &'static [&'static str],
}

const fn region(
    name: &'static str,
    data_centers: [&'static str; 3],
    network: u8,
    metros: &'static [&'static str],
) -> Region {
    Region {
        name,
        data_centers,
        network,
        metros,
    }
}

pub(super) const REGIONS: [Region; 10] = [
    region("au-syd", ["syd01", "syd04", "syd05"], 245, &["syd", "mel"]),
    region("br-sao", ["sao01", "sao04", "sao05"], 250, &["sao"]),
    region("ca-tor", ["tor01", "tor04", "tor05"], 249, &["tor"]),
    region(
        "eu-de",
        ["fra02", "fra04", "fra05"],
        243,
        &["fra", "ams", "mil", "osl", "par"],
    ),
    region("eu-es", ["mad02", "mad04", "mad05"], 251, &["mad"]),
    region("eu-gb", ["lon04", "lon05", "lon06"], 242, &["lon"]),
    region("jp-osa", ["osa21", "osa22", "osa23"], 248, &["osa"]),
    region(
        "jp-tok",
        ["tok02", "tok04", "tok05"],
        244,
        &["tok", "che", "hkg", "seo", "sng"],
    ),
    region("us-east", ["wdc04", "wdc06", "wdc07"], 241, &["wdc", "mon"]),
    region(
        "us-south",
        ["dal10", "dal12", "dal13"],
        240,
        &["dal", "hou", "mex", "sjc"],
    ),
];

pub(super) fn find(name: &str) -> Option<&'static Region> {
    REGIONS.iter().find(|it| it.name == name)
}

/// The region of a zone such as `us-south-1`.
pub(super) fn region_of(zone: &str) -> Option<&str> {
    let (region, number) = zone.rsplit_once('-')?;
    (region.contains('-') && number.parse::<u8>().is_ok()).then_some(region)
}

/// The region that manages a classic data centre such as `par01`.
pub(super) fn region_of_data_center(data_center: &str) -> Option<&'static str> {
    let (metro, number) = data_center.split_at_checked(3)?;
    number.parse::<u8>().ok()?;
    let region = REGIONS.iter().find(|it| it.metros.contains(&metro))?;
    Some(region.name)
}
