// The values and builtins of the rule language, on LLVM's types. `gicombine export-td` copies this file.
//
// An expression may have no answer. It then marks the current Attempt as failed and gives some harmless value, so
// every function here is total, and a rule looks at the mark after each guard.

#ifndef GICOMBINE_SUPPORT_H
#define GICOMBINE_SUPPORT_H

#include "llvm/ADT/APSInt.h"
#include "llvm/CodeGen/GlobalISel/CombinerHelper.h"
#include "llvm/CodeGen/GlobalISel/GISelValueTracking.h"
#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"
#include "llvm/CodeGen/GlobalISel/MachineIRBuilder.h"
#include "llvm/CodeGen/GlobalISel/Utils.h"
#include "llvm/CodeGen/LowLevelTypeUtils.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/IR/Constants.h"
#include <cmath>
#include <numeric>
#include <tuple>
#include <vector>

namespace gic {

using llvm::APFloat, llvm::APInt, llvm::BuildFnTy, llvm::CombinerHelper, llvm::MachineInstr, llvm::MachineOperand;
namespace Op = llvm::TargetOpcode;

template <class T> using List = std::vector<T>;
using Reg = llvm::Register;
using Type = llvm::LLT;
using Pred = llvm::CmpInst::Predicate;
using Inst = const MachineInstr *;

struct Int {
  __int128 Value = 0;
  Int() = default;
  Int(__int128 Value) : Value(Value) {}
};

struct Const {
  APInt Value;
};

/// An instruction that is built only if the whole rule goes through.
struct Draft {
  unsigned Opcode;
  List<Reg> Results;
  List<MachineOperand> Sources;
  List<Type> Types;
  uint32_t Flags;
};

/// One try of one rule.
struct Attempt {
  static inline thread_local Attempt *Current = nullptr;

  const CombinerHelper &Helper;
  llvm::MachineFunction &MF;
  List<Draft> Drafts;
  List<std::pair<Reg, Reg>> Replacements;
  bool Failed = false;

  explicit Attempt(const CombinerHelper &Helper) : Helper(Helper), MF(Helper.getBuilder().getMF()) { Current = this; }
  ~Attempt() { Current = nullptr; }
};

inline const CombinerHelper &helper() { return Attempt::Current->Helper; }
inline llvm::MachineFunction &function() { return Attempt::Current->MF; }
inline llvm::MachineRegisterInfo &mri() { return function().getRegInfo(); }

/// Whether this and all that was required before it hold.
inline bool require(bool Holds) { return !(Attempt::Current->Failed |= !Holds); }

template <class T> T fail() {
  require(false);
  return T();
}

// Integers.

inline Int wide(uint64_t High, uint64_t Low) { return __int128((unsigned __int128)High << 64 | Low); }
inline bool operator==(Int A, Int B) { return A.Value == B.Value; }
inline bool operator<(Int A, Int B) { return A.Value < B.Value; }
inline Int operator&(Int A, Int B) { return A.Value & B.Value; }
inline Int operator|(Int A, Int B) { return A.Value | B.Value; }
inline Int operator^(Int A, Int B) { return A.Value ^ B.Value; }
inline Int operator+(Int A, Int B) { return __builtin_add_overflow(A.Value, B.Value, &A.Value) ? fail<Int>() : A; }
inline Int operator-(Int A, Int B) { return __builtin_sub_overflow(A.Value, B.Value, &A.Value) ? fail<Int>() : A; }
inline Int operator*(Int A, Int B) { return __builtin_mul_overflow(A.Value, B.Value, &A.Value) ? fail<Int>() : A; }
inline Int operator/(Int A, Int B) { return B == 0 ? fail<Int>() : B == -1 ? 0 - A : Int(A.Value / B.Value); }
inline Int operator%(Int A, Int B) { return A - A / B * B; }

/// The integer, which must be in `Least..=Most`.
inline unsigned within(Int N, unsigned Least, unsigned Most) {
  return require(N.Value >= Least && N.Value <= Most) ? unsigned(N.Value) : Least;
}
inline unsigned width(Int N) { return within(N, 1, 4 * 65535); }
inline unsigned amount(Int N, unsigned Limit) { return within(Limit < N ? Limit : N, 0, Limit); }

inline Int operator>>(Int A, Int B) { return A.Value >> amount(B, 127); }
inline Int operator<<(Int A, Int B) {
  Int Shifted = __int128((unsigned __int128)A.Value << within(B, 0, 127));
  return (Shifted >> B) == A ? Shifted : fail<Int>();
}

// Lists.

template <class T> Int len(const List<T> &Elements) { return Elements.size(); }
template <class T> T at(const List<T> &Elements, Int Index) {
  return Index < 0 || !(Index < len(Elements)) ? fail<T>() : Elements[size_t(Index.Value)];
}
template <class T> List<T> join(List<T> First, const List<T> &Second) {
  First.insert(First.end(), Second.begin(), Second.end());
  return First;
}
template <class T, class... Rest> List<T> list_of(T First, Rest... Others) { return {First, Others...}; }
template <class T, class Body> auto collect(const List<T> &Turns, Body Value) {
  List<decltype(Value(T()))> Values;
  for (const T &Turn : Turns)
    Values.push_back(Value(Turn));
  return Values;
}
template <class T, class Filter, class Body> auto first(const List<T> &Turns, Filter Passes, Body Value) {
  auto Found = llvm::find_if(Turns, Passes);
  return Found == Turns.end() ? fail<decltype(Value(T()))>() : Value(*Found);
}
inline Int sum(const List<Int> &Terms) { return std::accumulate(Terms.begin(), Terms.end(), Int(0)); }
inline List<Int> range(Int Start, Int End) {
  List<Int> Turns(End < Start ? 0 : within(End - Start, 0, 1 << 16));
  for (size_t Turn = 0; Turn < Turns.size(); ++Turn)
    Turns[Turn] = Start + Turn;
  return Turns;
}
inline bool matches_mask(const List<Int> &Mask, const List<Int> &Wanted) {
  return std::equal(Mask.begin(), Mask.end(), Wanted.begin(), Wanted.end(),
                    [](Int Pick, Int Want) { return Pick < 0 || Pick == Want; });
}

// Types.

inline bool usable(Type T) { return require(T.isValid()); }
inline Type type_of(Reg R) { return usable(mri().getType(R)) ? mri().getType(R) : Type(); }
inline Int bits(Type T) { return usable(T) ? T.getScalarSizeInBits() : 1; }
inline Int lanes(Type T) { return T.isScalableVector() ? fail<Int>() : Int(T.isVector() ? T.getNumElements() : 1); }
inline bool is_vector(Type T) { return T.isVector(); }
inline bool is_scalable(Type T) { return T.isScalableVector(); }
inline Type elem(Type T) { return T.getScalarType(); }
inline bool is_pointer(Type T) { return elem(T).isPointer(); }
inline Int address_space(Type T) { return is_pointer(T) ? elem(T).getAddressSpace() : 0; }
inline Type scalar(Int Bits) { return Type::scalar(within(Bits, 1, 65535)); }
inline Type type_of(const Const &C) { return scalar(C.Value.getBitWidth()); }
inline Type with_elem(Type T, Type E) { return usable(E) ? T.changeElementType(elem(E)) : T; }
inline Type vector(Int Count, Type T) {
  return usable(T) ? Type::scalarOrVector(llvm::ElementCount::getFixed(within(Count, 1, 65535)), elem(T)) : T;
}
inline Type pointer(Int Space) {
  unsigned Number = within(Space, 0, (1 << 24) - 1);
  return Type::pointer(Number, function().getDataLayout().getPointerSizeInBits(Number));
}

// Constants.

inline bool alike(const Const &A, const Const &B) { return require(A.Value.getBitWidth() == B.Value.getBitWidth()); }
inline bool divides(const Const &A, const Const &B) { return alike(A, B) && require(!B.Value.isZero()); }
inline bool operator==(const Const &A, const Const &B) { return APInt::isSameValue(A.Value, B.Value); }
inline Const operator-(const Const &A) { return {-A.Value}; }
inline Const operator~(const Const &A) { return {~A.Value}; }
inline Const operator+(const Const &A, const Const &B) { return alike(A, B) ? Const{A.Value + B.Value} : A; }
inline Const operator-(const Const &A, const Const &B) { return alike(A, B) ? Const{A.Value - B.Value} : A; }
inline Const operator*(const Const &A, const Const &B) { return alike(A, B) ? Const{A.Value * B.Value} : A; }
inline Const operator&(const Const &A, const Const &B) { return alike(A, B) ? Const{A.Value & B.Value} : A; }
inline Const operator|(const Const &A, const Const &B) { return alike(A, B) ? Const{A.Value | B.Value} : A; }
inline Const operator^(const Const &A, const Const &B) { return alike(A, B) ? Const{A.Value ^ B.Value} : A; }
inline Const operator<<(const Const &A, Int N) { return {A.Value.shl(amount(N, A.Value.getBitWidth()))}; }
inline Const lshr(const Const &A, Int N) { return {A.Value.lshr(amount(N, A.Value.getBitWidth()))}; }
inline Const ashr(const Const &A, Int N) { return {A.Value.ashr(amount(N, A.Value.getBitWidth()))}; }
inline Const zext(const Const &A, Int Bits) { return {A.Value.zextOrTrunc(width(Bits))}; }
inline Const sext(const Const &A, Int Bits) { return {A.Value.sextOrTrunc(width(Bits))}; }
inline bool below(const Const &A, const Const &B) { return alike(A, B) && A.Value.ult(B.Value); }
inline bool less(const Const &A, const Const &B) { return alike(A, B) && A.Value.slt(B.Value); }
inline Const udiv(const Const &A, const Const &B) { return divides(A, B) ? Const{A.Value.udiv(B.Value)} : A; }
inline Const urem(const Const &A, const Const &B) { return divides(A, B) ? Const{A.Value.urem(B.Value)} : A; }
inline Const sdiv(const Const &A, const Const &B) { return divides(A, B) ? Const{A.Value.sdiv(B.Value)} : A; }
inline Const srem(const Const &A, const Const &B) { return divides(A, B) ? Const{A.Value.srem(B.Value)} : A; }
inline Int leading_zeros(const Const &A) { return A.Value.countl_zero(); }
inline Int trailing_zeros(const Const &A) { return A.Value.countr_zero(); }
inline Int count_ones(const Const &A) { return A.Value.popcount(); }
inline Const low_bits(Int Count, Int Bits) { return {APInt::getLowBitsSet(width(Bits), amount(Count, width(Bits)))}; }

inline Int sint(const Const &A) {
  APInt Words = A.Value.sextOrTrunc(128);
  return A.Value.isSignedIntN(128) ? wide(Words.getRawData()[1], Words.getRawData()[0]) : fail<Int>();
}
inline Int uint(const Const &A) { return sint({A.Value.zext(A.Value.getBitWidth() + 1)}); }
inline Const wrap(Int N, Int Bits) {
  const uint64_t Words[] = {uint64_t(N.Value), uint64_t(N.Value >> 64)};
  return sext({APInt(128, Words)}, Bits);
}
/// A negative literal is compared as signed, and any other as unsigned.
inline bool is(const Const &A, Int N) {
  Int Bits = A.Value.getBitWidth() + 128;
  return wrap(N, Bits) == (N < 0 ? sext(A, Bits) : A);
}
inline Const fit(Int N, Int Bits) { return is(wrap(N, Bits), N) ? wrap(N, Bits) : fail<Const>(); }
inline Const reverse(const Const &A, Int Chunk) {
  unsigned Bits = A.Value.getBitWidth(), Step = width(Chunk);
  APInt Reversed(Bits, 0);
  for (unsigned Low = 0; require(Bits % Step == 0) && Low < Bits; Low += Step)
    Reversed.insertBits(A.Value.extractBits(Step, Low), Bits - Low - Step);
  return {Reversed};
}

// Floats.

inline const llvm::fltSemantics &format(Int Bits) {
  bool IsFormat = Bits == 16 || Bits == 32 || Bits == 64 || Bits == 128;
  return llvm::getFltSemanticForLLT(scalar(require(IsFormat) ? Bits : 32));
}
inline APFloat as_float(const Const &A) {
  const llvm::fltSemantics &Format = format(A.Value.getBitWidth());
  return require(true) ? APFloat(Format, A.Value) : APFloat(0.0f);
}
inline Const as_const(const APFloat &F) { return {F.bitcastToAPInt()}; }
inline Const fadd(const Const &A, const Const &B) { return alike(A, B) ? as_const(as_float(A) + as_float(B)) : A; }
inline Const fsub(const Const &A, const Const &B) { return alike(A, B) ? as_const(as_float(A) - as_float(B)) : A; }
inline Const fmul(const Const &A, const Const &B) { return alike(A, B) ? as_const(as_float(A) * as_float(B)) : A; }
inline Const fdiv(const Const &A, const Const &B) { return alike(A, B) ? as_const(as_float(A) / as_float(B)) : A; }
inline bool fless(const Const &A, const Const &B) { return alike(A, B) && as_float(A) < as_float(B); }
inline Const fma(const Const &A, const Const &B, const Const &C) {
  APFloat F = as_float(A);
  if (alike(A, B) && alike(A, C))
    F.fusedMultiplyAdd(as_float(B), as_float(C), APFloat::rmNearestTiesToEven);
  return as_const(F);
}
inline Const fconvert(const Const &A, Int Bits) {
  APFloat F = as_float(A);
  bool IsInexact;
  F.convert(format(Bits), APFloat::rmNearestTiesToEven, &IsInexact);
  return as_const(F);
}
inline Const fsqrt(const Const &A) {
  double Root = require(A.Value.getBitWidth() <= 64) ? std::sqrt(fconvert(A, 64).Value.bitsToDouble()) : 0;
  return fconvert(as_const(std::isnan(Root) ? APFloat::getQNaN(format(64)) : APFloat(Root)), A.Value.getBitWidth());
}
/// The double with these bits, in a format that must hold it exactly.
inline Const exactly(uint64_t Double, Int Bits) {
  Const Wide{APInt(64, Double)}, Converted = fconvert(Wide, Bits);
  return fconvert(Converted, 64) == Wide ? Converted : fail<Const>();
}
inline Const float_of(const Const &A, bool Signed, Int Bits) {
  APFloat F(format(Bits));
  F.convertFromAPInt(A.Value, Signed, APFloat::rmNearestTiesToEven);
  return as_const(F);
}
inline std::optional<Const> truncated(const Const &A, bool Signed, Int Bits) {
  llvm::APSInt Whole(within(Bits, 1, 128), !Signed);
  bool IsExact;
  if (as_float(A).convertToInteger(Whole, APFloat::rmTowardZero, &IsExact) & APFloat::opInvalidOp)
    return std::nullopt;
  return Const{Whole};
}
inline bool fits_integer(const Const &A, bool Signed, Int Bits) { return truncated(A, Signed, Bits).has_value(); }
inline Const integer_of(const Const &A, bool Signed, Int Bits) {
  return fits_integer(A, Signed, Bits) ? *truncated(A, Signed, Bits) : fail<Const>();
}

// Predicates. LLVM numbers the floating-point ones as the language does.

inline constexpr int IntegerCodes[] = {17, 22, 18, 19, 20, 21, 26, 27, 28, 29};
inline Int code(Pred P) { return llvm::CmpInst::isIntPredicate(P) ? IntegerCodes[P - llvm::CmpInst::ICMP_EQ] : int(P); }
inline Pred predicate(Int Code) {
  const int *Found = llvm::find(IntegerCodes, Code);
  return Pred(Found == std::end(IntegerCodes) ? within(Code, 0, 15) : llvm::CmpInst::ICMP_EQ + (Found - IntegerCodes));
}

// What was matched.

inline Pred predicate_of(const MachineOperand &MO) { return Pred(MO.getPredicate()); }
inline List<Int> mask_of(const MachineOperand &MO) { return {MO.getShuffleMask().begin(), MO.getShuffleMask().end()}; }
inline Const constant_of(const MachineOperand &MO) {
  return MO.isCImm() ? Const{MO.getCImm()->getValue()} : as_const(MO.getFPImm()->getValueAPF());
}
template <class Operands> List<Reg> registers_of(const Operands &All) {
  List<Reg> Registers;
  for (const MachineOperand &MO : All)
    Registers.push_back(MO.getReg());
  return Registers;
}

/// What defines the register, behind copies that keep its type. A draft's result has nothing yet.
inline Inst definition(Reg R) {
  Inst Def = R.isVirtual() ? mri().getVRegDef(R) : nullptr;
  bool IsCopy = Def && Def->isCopy() && mri().getType(Def->getOperand(1).getReg()) == mri().getType(R);
  return IsCopy ? definition(Def->getOperand(1).getReg()) : Def;
}

/// The constant in each lane, or in all lanes of a scalable vector. It is empty unless all are constants.
inline List<Const> held_constants(Reg R, bool IsFloatToo) {
  Inst Def = definition(R);
  if (!Def)
    return {};
  bool IsVector =
      llvm::is_contained({Op::G_BUILD_VECTOR, Op::G_BUILD_VECTOR_TRUNC, Op::G_SPLAT_VECTOR}, Def->getOpcode());
  List<Const> Lanes;
  for (Reg Lane : IsVector ? registers_of(Def->uses()) : List<Reg>{R}) {
    Inst Held = definition(Lane);
    if (!Held || !(Held->getOpcode() == Op::G_CONSTANT || (IsFloatToo && Held->getOpcode() == Op::G_FCONSTANT)))
      return {};
    Lanes.push_back(zext(constant_of(Held->getOperand(1)), bits(type_of(R))));
  }
  return Lanes;
}
inline List<Const> lane_constants(Reg R, bool IsFloatToo) {
  List<Const> Lanes = held_constants(R, IsFloatToo);
  return len(Lanes) == lanes(type_of(R)) ? Lanes : fail<List<Const>>();
}
inline Const splat(Reg R, bool IsFloatToo) {
  List<Const> Lanes = held_constants(R, IsFloatToo);
  return llvm::all_equal(Lanes) ? at(Lanes, 0) : fail<Const>();
}

// The prelude's externs, answered by LLVM's own analyses and hooks.

inline bool is_analysable(Reg R) { return usable(type_of(R)) && mri().getVRegDef(R); }
inline llvm::GISelValueTracking *tracking(Reg R) { return is_analysable(R) ? helper().getValueTracking() : nullptr; }
inline const llvm::TargetLowering &lowering() { return helper().getTargetLowering(); }

inline bool one_use(Reg R) { return mri().hasOneNonDBGUse(R); }
inline bool unused(Reg R) { return mri().use_nodbg_empty(R); }
inline bool interchangeable(Reg D, Reg X) { return llvm::canReplaceReg(D, X, mri()); }
inline bool is_defined_by(Reg R, unsigned Opcode) {
  return is_analysable(R) && mri().getVRegDef(R)->getOpcode() == Opcode;
}
inline bool is_undefined(Reg R) { return is_defined_by(R, Op::G_IMPLICIT_DEF); }
inline bool is_constant(Reg R) {
  return is_defined_by(R, Op::G_CONSTANT_FOLD_BARRIER) || !held_constants(R, true).empty();
}
inline std::tuple<Const, Const> known_bits(Reg R) {
  llvm::KnownBits Known = tracking(R) ? tracking(R)->getKnownBits(R) : llvm::KnownBits(width(bits(type_of(R))));
  return {{Known.Zero}, {Known.One}};
}
inline Int sign_bits(Reg R) { return tracking(R) ? tracking(R)->computeNumSignBits(R) : 1; }
inline bool known_pow2(Reg R) { return is_analysable(R) && llvm::isKnownToBeAPowerOfTwo(R, mri(), tracking(R)); }
inline bool never_nan(Reg R) { return is_analysable(R) && llvm::isKnownNeverNaN(R, mri()); }
inline bool never_signalling(Reg R) { return is_analysable(R) && llvm::isKnownNeverSNaN(R, mri()); }
inline bool never_poison(Reg R) { return is_analysable(R) && llvm::isGuaranteedNotToBePoison(R, mri()); }
inline bool never_undef(Reg R) { return is_analysable(R) && llvm::isGuaranteedNotToBeUndef(R, mri()); }

inline bool legalized() { return !helper().isPreLegalize(); }
inline bool optimize_for_size() { return function().getFunction().hasOptSize(); }
inline bool minimize_size() { return function().getFunction().hasMinSize(); }
inline bool big_endian() { return function().getDataLayout().isBigEndian(); }
inline bool keeps_subnormals(Type T) {
  return function().getDenormalMode(format(bits(T) == 32 ? 32 : 64)) == llvm::DenormalMode::getIEEE();
}
inline bool vector_true_is_all_ones() {
  return lowering().getBooleanContents(true, false) == llvm::TargetLowering::ZeroOrNegativeOneBooleanContent;
}
inline bool has_feature(llvm::StringRef Name) { return function().getSubtarget().checkFeatures(("+" + Name).str()); }
inline bool is_legal(unsigned Opcode, const List<Type> &Types) {
  return require(true) && function().getSubtarget().getLegalizerInfo()->isLegal({Opcode, Types});
}
inline bool is_supported(unsigned Opcode, const List<Type> &Types) {
  return require(true) && function().getSubtarget().getLegalizerInfo()->isLegalOrCustom({Opcode, Types});
}
inline bool is_truncation_free(Type From, Type To) {
  return require(true) && lowering().isTruncateFree(From, To, helper().getContext());
}
inline bool is_zero_extension_free(Type From, Type To) {
  return require(true) && lowering().isZExtFree(From, To, helper().getContext());
}
inline bool prefers_sign_extension(Type From, Type To) {
  return require(true) && lowering().isSExtCheaperThanZExt(llvm::getApproximateEVTForLLT(From, helper().getContext()),
                                                           llvm::getApproximateEVTForLLT(To, helper().getContext()));
}
inline Type shift_amount_type(Type T) { return T.isScalar() ? lowering().getPreferredShiftAmountTy(T) : T; }
inline Type index_type() { return lowering().getVectorIdxLLT(function().getDataLayout()); }

// The rewrite.

inline List<MachineOperand> operand(Reg R) { return {MachineOperand::CreateReg(R, false)}; }
inline List<MachineOperand> operand(Pred P) { return {MachineOperand::CreatePredicate(P)}; }
inline List<MachineOperand> operand(Int N) {
  return {MachineOperand::CreateImm(require(N == int64_t(N.Value)) ? int64_t(N.Value) : 0)};
}
inline List<MachineOperand> operand(const Const &C) {
  return {MachineOperand::CreateCImm(llvm::ConstantInt::get(helper().getContext(), C.Value))};
}
inline List<MachineOperand> operand(const List<Int> &Picks) {
  List<int> Mask;
  for (Int Pick : Picks)
    Mask.push_back(require(Pick == int(Pick.Value)) ? int(Pick.Value) : 0);
  return {MachineOperand::CreateShuffleMask(function().allocateShuffleMask(Mask))};
}
inline List<MachineOperand> operand(const List<Reg> &Registers) {
  List<MachineOperand> Operands;
  for (Reg R : Registers)
    Operands.push_back(operand(R)[0]);
  return Operands;
}

inline Reg new_register(Type T) { return usable(T) ? mri().createGenericVirtualRegister(T) : Reg(); }
/// As many registers of type `T` as `Whole` splits into.
inline List<Reg> new_parts(Type T, Reg Whole) {
  List<Reg> Parts(within(bits(type_of(Whole)) * lanes(type_of(Whole)) / (bits(T) * lanes(T)), 0, 65535));
  std::generate(Parts.begin(), Parts.end(), [&] { return new_register(T); });
  return Parts;
}
inline bool have_type(Reg R, Type T) { return type_of(R) == T; }
inline bool have_type(const List<Reg> &Registers, Type T) {
  return !Registers.empty() && llvm::all_of(Registers, [&](Reg R) { return have_type(R, T); });
}

/// `Types` are those of the opcode's type indices.
inline void draft(unsigned Opcode, List<Type> Types, List<Reg> Results, const List<List<MachineOperand>> &Sources,
                  uint32_t Flags) {
  List<MachineOperand> Flat;
  for (const List<MachineOperand> &Source : Sources)
    Flat = join(std::move(Flat), Source);
  Attempt::Current->Drafts.push_back({Opcode, Results, Flat, Types, Flags});
}
inline Reg draft_one(unsigned Opcode, List<Type> Types, const List<MachineOperand> &Sources) {
  Reg Result = new_register(Types[0]);
  draft(Opcode, Types, {Result}, {Sources}, 0);
  return Result;
}

/// One constant for all lanes, or one for each.
inline Reg constant(Type T, const List<Const> &Lanes, bool IsFloat) {
  List<Reg> Scalars;
  for (const Const &Lane : Lanes) {
    List<MachineOperand> Value = operand(Lane);
    bool HasFormat = IsFloat && llvm::is_contained({16u, 32u, 64u, 128u}, Lane.Value.getBitWidth());
    if (HasFormat)
      Value = {MachineOperand::CreateFPImm(llvm::ConstantFP::get(helper().getContext(), as_float(Lane)))};
    require(bits(T) == Lane.Value.getBitWidth());
    Scalars.push_back(draft_one(HasFormat ? Op::G_FCONSTANT : Op::G_CONSTANT, {elem(T)}, Value));
  }
  if (!require(len(Scalars) == 1 || len(Scalars) == lanes(T)) || !T.isVector())
    return at(Scalars, 0);
  Scalars.resize(T.isScalable() ? 1 : T.getNumElements(), at(Scalars, 0));
  return draft_one(T.isScalable() ? Op::G_SPLAT_VECTOR : Op::G_BUILD_VECTOR, {T, elem(T)}, operand(Scalars));
}

inline Reg converted(unsigned Opcode, Type T, Reg R) {
  return have_type(R, T)
             ? R
             : draft_one(bits(T) < bits(type_of(R)) && Opcode != Op::G_BITCAST ? unsigned(Op::G_TRUNC) : Opcode,
                         {T, type_of(R)}, operand(R));
}
inline Reg ZEXT_OR_TRUNC(Type T, Reg R) { return converted(Op::G_ZEXT, T, R); }
inline Reg SEXT_OR_TRUNC(Type T, Reg R) { return converted(Op::G_SEXT, T, R); }
inline Reg ANYEXT_OR_TRUNC(Type T, Reg R) { return converted(Op::G_ANYEXT, T, R); }
inline Reg BITCAST_OR_SAME(Type T, Reg R) { return converted(Op::G_BITCAST, T, R); }
inline Reg STABLE(Type T, Reg R) { return never_undef(R) ? R : draft_one(Op::G_FREEZE, {T}, operand(R)); }
inline Reg FROZEN(Type T, Reg R) { return never_poison(R) ? STABLE(T, R) : draft_one(Op::G_FREEZE, {T}, operand(R)); }

inline void replace(Reg Old, Reg New) {
  require(have_type(New, type_of(Old)));
  Attempt::Current->Replacements.push_back({Old, New});
}

/// Gives the edits of a rule that has gone through, if all that it builds is legal.
inline bool finish(Inst Root, BuildFnTy &Rewrite) {
  if (!require(true))
    return false;
  const CombinerHelper &Helper = helper();
  List<Draft> Live;
  List<Reg> Read;
  for (auto [Old, New] : Attempt::Current->Replacements)
    Read.push_back(New);
  for (const Draft &D : llvm::reverse(Attempt::Current->Drafts)) {
    if (llvm::none_of(D.Results, [&](Reg R) { return llvm::is_contained(Read, R); }))
      continue;
    // Nothing here chooses register banks.
    require(!function().getProperties().hasRegBankSelected());
    require(D.Opcode == Op::COPY || !legalized() || is_legal(D.Opcode, D.Types));
    for (const MachineOperand &MO : D.Sources)
      if (MO.isReg())
        Read.push_back(MO.getReg());
    Live.push_back(D);
  }
  if (!require(llvm::none_of(Read, [&](Reg R) { return mri().getVRegDef(R) == Root; })))
    return false;
  Rewrite = [&Helper, Live, Replacements = Attempt::Current->Replacements](llvm::MachineIRBuilder &B) {
    for (const Draft &D : llvm::reverse(Live)) {
      llvm::MachineInstrBuilder Built = B.buildInstrNoInsert(D.Opcode);
      for (Reg Result : D.Results)
        Built.addDef(Result);
      B.insertInstr(Built.add(D.Sources).setMIFlags(D.Flags));
    }
    for (auto [Old, New] : Replacements)
      Helper.replaceRegWith(*B.getMRI(), Old, New);
  };
  return true;
}

} // namespace gic

#endif
