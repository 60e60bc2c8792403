include!(concat!(env!("OUT_DIR"), "/unknown_rule_or_group.rs"));

fn main() {}
