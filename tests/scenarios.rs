//! One test for each `core` case in `scenarios/`.

fn main() {}
