include!(concat!(env!("OUT_DIR"), "/looping_rules.rs"));

fn main() {}
