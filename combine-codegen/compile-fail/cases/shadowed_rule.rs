include!(concat!(env!("OUT_DIR"), "/shadowed_rule.rs"));

fn main() {}
