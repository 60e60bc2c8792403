include!(concat!(env!("OUT_DIR"), "/result_defined_twice.rs"));

fn main() {}
