include!(concat!(env!("OUT_DIR"), "/duplicate_name.rs"));

fn main() {}
