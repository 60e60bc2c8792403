include!(concat!(env!("OUT_DIR"), "/predicate_not_boolean.rs"));

fn main() {}
