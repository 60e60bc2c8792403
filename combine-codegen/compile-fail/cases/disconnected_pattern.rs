include!(concat!(env!("OUT_DIR"), "/disconnected_pattern.rs"));

fn main() {}
