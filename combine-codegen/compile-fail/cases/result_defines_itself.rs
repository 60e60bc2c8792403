include!(concat!(env!("OUT_DIR"), "/result_defines_itself.rs"));

fn main() {}
