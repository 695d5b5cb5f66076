//! Tasks for people who work on squall.

fn main() {}
