include!(concat!(env!("OUT_DIR"), "/result_undefined.rs"));

fn main() {}
