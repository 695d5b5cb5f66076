//! Files outside the workspace's tree: those in DBFS, and those in the volumes of Unity Catalog.

mod dbfs;
mod volumes;

pub(super) use self::volumes::VOLUME_FILE;
use crate::Catalog;

pub(super) fn catalog() -> Catalog {
    dbfs::catalog().and(volumes::catalog())
}
