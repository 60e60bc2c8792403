// Translates opcodes, types and flags between LLVM and the runtime. Opcodes are
// paired by name when they are first met, so none is listed here.

#pragma once

#include "abi.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Twine.h"
#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/MC/MCInstrInfo.h"

namespace gicombine {

using namespace llvm;

// The runtime's flags are LLVM's, without those for bundles and for register
// allocation.
static_assert(MachineInstr::FrameDestroy == 1 << 1 &&
              MachineInstr::FmNoNans == 1 << 4 &&
              MachineInstr::InBounds == 1 << 22);

inline uint32_t flagsOf(const MachineInstr &MI) {
  return (MI.getFlags() & 3) | (MI.getFlags() >> 2 & 0x1ffffc);
}

inline uint32_t llvmFlags(uint32_t Flags) {
  return (Flags & 3) | (Flags & ~3U) << 2;
}

inline LLT llvmType(abi::Type T) {
  if (T.Bits == 0)
    return LLT();
  LLT Lane =
      T.IsPointer ? LLT::pointer(T.AddressSpace, T.Bits) : LLT::scalar(T.Bits);
  return T.Lanes ? LLT::vector(ElementCount::get(T.Lanes, T.IsScalable), Lane)
                 : Lane;
}

inline std::optional<unsigned> opcodeNamed(const MCInstrInfo &Info,
                                           StringRef Name) {
  for (unsigned Opcode = 0; Opcode < Info.getNumOpcodes(); ++Opcode)
    if (Info.getName(Opcode) == Name)
      return Opcode;
  return std::nullopt;
}

class Vocabulary {
public:
  /// What LLVM calls one of the runtime's opcodes.
  struct Spelling {
    const MCInstrDesc *Desc = nullptr;
    Intrinsic::ID ID = Intrinsic::not_intrinsic;
  };

  Vocabulary(const abi::Session &Session, const MCInstrInfo &Info)
      : Session(Session), Info(Info) {
    learnType(LLT());
  }

  abi::Mnemonic mnemonic(const MachineInstr &MI) {
    unsigned Opcode = MI.getOpcode();
    if (LLVM_UNLIKELY(Opcode >= Mnemonics.size() ||
                      Mnemonics[Opcode].Opaque == abi::NoOpcode))
      learn(Opcode);
    abi::Mnemonic Found = Mnemonics[Opcode];
    if (LLVM_UNLIKELY(Opcode == TargetOpcode::G_INTRINSIC))
      Found.Declared = declaredIntrinsic(MI);
    return Found;
  }

  const Spelling &spelling(uint16_t Opcode) {
    if (LLVM_UNLIKELY(Opcode >= Spellings.size() || !Spellings[Opcode].Desc))
      learnSpelling(Opcode);
    return Spellings[Opcode];
  }

  /// The index in types(). It is 0 for a type that the runtime cannot hold.
  uint32_t typeIndex(LLT Ty) {
    uint64_t Key = Ty.getUniqueRAWLLTData();
    auto &Recent = RecentTypes[Key * 0x9e3779b97f4a7c15 >> 58];
    if (LLVM_UNLIKELY(Recent.first != Key))
      Recent = {Key, learnType(Ty)};
    return Recent.second;
  }

  ArrayRef<abi::Type> types() const { return Types; }

  StringRef name(const MachineInstr &MI) const {
    return Info.getName(MI.getOpcode());
  }

private:
  LLVM_ATTRIBUTE_NOINLINE void learn(unsigned Opcode) {
    if (Opcode >= Mnemonics.size())
      Mnemonics.resize(Opcode + 1,
                       {abi::NoOpcode, abi::NoOpcode, abi::NoOpcode, true});
    gicombine_mnemonic(Session, Info.getName(Opcode), Mnemonics[Opcode]);
  }

  uint16_t declaredIntrinsic(const MachineInstr &MI) {
    Intrinsic::ID ID = MI.getOperand(MI.getNumExplicitDefs()).getIntrinsicID();
    auto [Entry, IsNew] = Intrinsics.try_emplace(ID);
    if (IsNew)
      Entry->second = gicombine_intrinsic(Session, Intrinsic::getBaseName(ID));
    return Entry->second;
  }

  LLVM_ATTRIBUTE_NOINLINE void learnSpelling(uint16_t Opcode) {
    abi::Spelling Names;
    gicombine_spelling(Session, Opcode, Names);
    bool IsIntrinsic = Names.Intrinsic.Size != 0;
    StringRef Name = text(IsIntrinsic ? Names.Intrinsic : Names.Name);
    auto Found = opcodeNamed(Info, IsIntrinsic ? "G_INTRINSIC" : Name);
    Intrinsic::ID ID = IsIntrinsic ? Intrinsic::lookupIntrinsicID(Name)
                                   : Intrinsic::not_intrinsic;
    if (!Found || (IsIntrinsic && ID == Intrinsic::not_intrinsic))
      reportFatalUsageError("gicombine: a rule builds `" + Twine(Name) +
                            "`, which LLVM does not have for this target");
    if (Opcode >= Spellings.size())
      Spellings.resize(Opcode + 1);
    Spellings[Opcode] = {&Info.get(*Found), ID};
  }

  LLVM_ATTRIBUTE_NOINLINE uint32_t learnType(LLT Ty) {
    constexpr uint32_t Most = UINT16_MAX;
    abi::Type T = {};
    if (Ty.isValid() && !Ty.isToken()) {
      LLT Lane = Ty.getScalarType();
      T = {Ty.getScalarSizeInBits(),
           Ty.isVector() ? Ty.getElementCount().getKnownMinValue() : 0,
           Lane.isPointer() ? Lane.getAddressSpace() : 0, Lane.isPointer(),
           Ty.isScalableVector()};
    }
    if (!Types.empty() && (T.Bits == 0 || T.Bits > Most || T.Lanes > Most))
      return 0;
    auto [Entry, IsNew] = TypeIndices.try_emplace(Ty, Types.size());
    if (IsNew)
      Types.push_back(T);
    return Entry->second;
  }

  const abi::Session &Session;
  const MCInstrInfo &Info;
  SmallVector<abi::Mnemonic, 0> Mnemonics;
  DenseMap<Intrinsic::ID, uint16_t> Intrinsics;
  SmallVector<Spelling, 0> Spellings;
  SmallVector<abi::Type, 0> Types;
  DenseMap<LLT, uint32_t> TypeIndices;
  std::pair<uint64_t, uint32_t> RecentTypes[64] = {};
};

} // namespace gicombine
