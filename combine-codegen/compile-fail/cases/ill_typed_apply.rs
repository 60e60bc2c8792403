include!(concat!(env!("OUT_DIR"), "/ill_typed_apply.rs"));

fn main() {}
