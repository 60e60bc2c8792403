include!(concat!(env!("OUT_DIR"), "/unknown_opcode.rs"));

fn main() {}
