include!(concat!(env!("OUT_DIR"), "/unknown_variable.rs"));

fn main() {}
