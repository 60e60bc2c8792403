include!(concat!(env!("OUT_DIR"), "/operand_count.rs"));

fn main() {}
