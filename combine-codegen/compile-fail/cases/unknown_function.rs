include!(concat!(env!("OUT_DIR"), "/unknown_function.rs"));

fn main() {}
