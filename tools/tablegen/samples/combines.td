// A backend's combines, with one of each thing that `gicombine import-td` handles. `combines.rules` is what it gives,
// less what comes from Combine.td.

def G_MY_NAND : GenericInstruction {
  let OutOperandList = (outs type0:$dst);
  let InOperandList = (ins type0:$lhs, type0:$rhs);
  let hasSideEffects = 0;
  let isCommutable = 1;
}

def my_nand : GICombineRule<
  (defs root:$d),
  (match (G_AND $both, $x, $y), (G_XOR i32:$d, $both, -1), [{ return MRI.hasOneNonDBGUse(${both}.getReg()); }]),
  (apply (G_MY_NAND $d, $x, $y))>;

def my_nand_mirrored : GICombineRule<
  (defs root:$out),
  (match (G_XOR i32:$out, -1, $t), (G_AND $t, $a, $b), [{ return MRI.hasOneNonDBGUse(${t}.getReg()); }]),
  (apply (G_MY_NAND $out, $a, $b))>;

def my_absorbing : GICombinePatFrag<(outs root:$d), (ins $kept), [
  (pattern (G_AND $inner, $kept, $other), (G_OR $d, $kept, $inner)),
  (pattern (G_AND $inner, $other, $kept), (G_OR $d, $inner, $kept)),
  (pattern (G_OR $inner, $kept, $other), (G_AND $d, $kept, $inner))]>;
def my_absorb : GICombineRule<(defs root:$d), (match (my_absorbing $d, $x)), (apply (GIReplaceReg $d, $x))>;

def my_flags : GICombineRule<
  (defs root:$d),
  (match (G_SHL v4i16:$d, $x, 1, (MIFlags NoUWrap, (not NoSWrap))):$shift),
  (apply (G_MUL $d, $x, (GITypeOf<"$x"> 2), (MIFlags $shift)))>;

def my_constant : GICombineRule<
  (defs root:$d),
  (match (G_CONSTANT $c, $eq), (G_UDIV $d, $x, $c),
    [{ if (${eq}.getCImm()->getZExtValue() != 4 * 2) return false;
       return /* only scalars */ !MRI.getType(${d}.getReg()).isVector() &&
              Helper.isLegalOrBeforeLegalizer({TargetOpcode::G_LSHR, {MRI.getType(${x}.getReg()), LLT::scalar(64)}}); }]),
  (apply (G_LSHR $d, $x, (i64 3)))>;

def my_exchange : GICombineRule<
  (defs root:$d),
  (match (G_CONSTANT $c, $value), (G_UMAX $d, $c, $x)),
  (apply (G_UMAX $d, $x, $c))>;

def my_other_width : GICombineRule<
  (defs root:$d),
  (match (G_ZEXT $wide, $x), (G_TRUNC $d, $wide)),
  (apply (GIReplaceReg $d, $x))>;

def my_half_understood : GICombineRule<
  (defs root:$d),
  (match (G_ABS $d, $x), [{ return MRI.hasOneNonDBGUse(${x}.getReg()) &&
    isPositive(${x}.getReg()); }]),
  (apply (GIReplaceReg $d, $x))>;

def HasMine : Predicate<"Subtarget->hasMine()">;
let Predicates = [HasMine] in
def my_subtarget : GICombineRule<(defs root:$d), (match (G_SMIN $d, $x, $x)), (apply (GIReplaceReg $d, $x))>;

def my_rules : GICombineGroup<[my_nand, my_nand_mirrored, my_absorb, my_flags, my_constant, my_half_understood]>;
def MyCombiner : GICombiner<"MyCombinerImpl", [my_rules, my_other_width]>;
