include!(concat!(env!("OUT_DIR"), "/unknown_type.rs"));

fn main() {}
