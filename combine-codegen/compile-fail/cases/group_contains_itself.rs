include!(concat!(env!("OUT_DIR"), "/group_contains_itself.rs"));

fn main() {}
