include!(concat!(env!("OUT_DIR"), "/syntax.rs"));

fn main() {}
