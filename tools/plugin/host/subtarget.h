// What the runtime is told about a subtarget, and about a function as a whole.

#pragma once

#include "vocabulary.h"

#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"
#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Target/TargetMachine.h"

namespace gicombine {

inline bool isLegal(const void *Context, const abi::Query &Query) {
  auto &STI = *static_cast<const TargetSubtargetInfo *>(Context);
  auto Opcode = opcodeNamed(*STI.getInstrInfo(), text(Query.Opcode));
  if (!Opcode)
    return false;
  SmallVector<LLT, 4> Types(map_range(Query.Types.items(), llvmType));
  SmallVector<LegalityQuery::MemDesc, 1> Memory;
  if (Query.MemoryType.Bits != 0)
    Memory.push_back({llvmType(Query.MemoryType), Query.Align * 8,
                      Query.IsAtomic ? AtomicOrdering::SequentiallyConsistent
                                     : AtomicOrdering::NotAtomic,
                      AtomicOrdering::NotAtomic});
  // The legalizer indexes both lists without looking at their length.
  const MCInstrDesc &Desc = STI.getInstrInfo()->get(*Opcode);
  auto IsMissing = [&](const MCOperandInfo &Operand) {
    return Operand.isGenericType() &&
           Operand.getGenericTypeIndex() >= Types.size();
  };
  if (any_of(Desc.operands(), IsMissing) ||
      ((Desc.mayLoad() || Desc.mayStore()) && Memory.empty()))
    return false;
  return STI.getLegalizerInfo()->isLegal({*Opcode, Types, Memory});
}

/// Gives the number by which the runtime knows `STI` from now on.
inline uint32_t addSubtarget(abi::Session &Session,
                             const TargetSubtargetInfo &STI) {
  SmallVector<abi::Text, 0> Features, Banks;
  for (const SubtargetFeatureKV &Feature : STI.getAllProcessorFeatures())
    if (STI.hasFeature(Feature.Value))
      Features.push_back(StringRef(Feature.Key));
  const RegisterBankInfo &Info = *STI.getRegBankInfo();
  for (unsigned ID = 0; ID < Info.getNumRegBanks(); ++ID)
    Banks.push_back(StringRef(Info.getRegBank(ID).getName()));
  return gicombine_add_subtarget(Session, {Features, Banks, &STI, isLegal});
}

inline abi::Denormals denormals(DenormalMode Mode) {
  if (Mode == DenormalMode::getIEEE())
    return abi::Denormals::Ieee;
  return Mode == DenormalMode::getPreserveSign() ? abi::Denormals::Flushed
                                                 : abi::Denormals::Other;
}

/// One of AMDGPU's mode bits. LLVM keeps them in a class that has no public
/// header, so they are worked out again from the attributes.
inline bool modeBit(const MachineFunction &MF, StringRef Key, bool Default) {
  StringRef Value = MF.getFunction().getFnAttribute(Key).getValueAsString();
  if (Value.empty() || MF.getSubtarget().checkFeatures("+gfx12-insts"))
    return Default;
  return Value == "true";
}

inline bool isShader(CallingConv::ID Convention) {
  using namespace CallingConv;
  return is_contained<CallingConv::ID>(
      {AMDGPU_VS, AMDGPU_LS, AMDGPU_HS, AMDGPU_ES, AMDGPU_GS, AMDGPU_PS,
       AMDGPU_CS, AMDGPU_CS_Chain, AMDGPU_CS_ChainPreserve},
      Convention);
}

inline abi::Attributes attributesOf(const MachineFunction &MF, bool IsSkipped) {
  const Function &F = MF.getFunction();
  const MachineFunctionProperties &Properties = MF.getProperties();
  bool IsAMDGPU = MF.getTarget().getTargetTriple().isAMDGCN();
  return {Properties.hasRegBankSelected() ? abi::Stage::BanksSelected
          : Properties.hasLegalized()     ? abi::Stage::Legalized
                                          : abi::Stage::Generic,
          F.hasOptSize(),
          F.hasMinSize(),
          IsSkipped,
          F.hasFnAttribute(Attribute::NoImplicitFloat),
          denormals(F.getDenormalMode(APFloat::IEEEsingle())),
          denormals(F.getDenormalMode(APFloat::IEEEdouble())),
          !IsAMDGPU ||
              modeBit(MF, "amdgpu-ieee", !isShader(F.getCallingConv())),
          !IsAMDGPU || modeBit(MF, "amdgpu-dx10-clamp", true)};
}

/// A function that was read from MIR has the mode that its text states,
/// whatever its attributes say. The only public view of that is the same text.
inline void takeStatedMode(const MachineFunction &MF, abi::Attributes &Known) {
  std::unique_ptr<yaml::MachineFunctionInfo> Info(
      MF.getTarget().convertFuncInfoToYAML(MF));
  std::string Text;
  raw_string_ostream Stream(Text);
  yaml::Output Printer(Stream);
  Printer << Info;
  // Every bit is set by default, and a default is not printed.
  auto IsSet = [&](const Twine &Key) {
    return !StringRef(Text).contains((" " + Key + ":").str());
  };
  auto Restate = [&](StringRef Width, abi::Denormals &Mode) {
    bool KeepsInput = IsSet(Width + "-input-denormals");
    if (KeepsInput != IsSet(Width + "-output-denormals"))
      Mode = abi::Denormals::Other;
    else if (Mode != abi::Denormals::Other)
      Mode = KeepsInput ? abi::Denormals::Ieee : abi::Denormals::Flushed;
  };
  Known.IeeeMode = IsSet("ieee");
  Known.ClampNanToZero = IsSet("dx10-clamp");
  Restate("fp32", Known.DenormalsF32);
  Restate("fp64-fp16", Known.Denormals);
}

} // namespace gicombine
