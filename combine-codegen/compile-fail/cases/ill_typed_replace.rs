include!(concat!(env!("OUT_DIR"), "/ill_typed_replace.rs"));

fn main() {}
