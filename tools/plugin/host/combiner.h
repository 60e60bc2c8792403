// One pipeline's link to the runtime, and the pass that calls through it.

#pragma once

#include "editor.h"
#include "subtarget.h"

#include "llvm/CodeGen/GlobalISel/Utils.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"

namespace gicombine {

/// Each code generation pipeline has one, so threads share nothing.
class Runtime {
public:
  /// Gives null if the rules are not for this machine's target.
  static std::shared_ptr<Runtime> open(const TargetMachine &TM,
                                       ArrayRef<abi::Text> Flags) {
    auto Self = std::make_shared<Runtime>();
    Self->Session.reset(
        abi::gicombine_open({Self.get(), report, mnemonicOf, symbolName},
                            TM.getTargetTriple().str(), Flags));
    if (!Self->Session)
      return nullptr;
    Self->Names.emplace(*Self->Session, *TM.getMCInstrInfo());
    Self->Reader.emplace(*Self->Names, Self->Known);
    return Self;
  }

  SmallVector<abi::Pass> passes() const {
    SmallVector<abi::Pass> Passes;
    for (abi::Pass Pass; gicombine_pass(*Session, Passes.size(), Pass);)
      Passes.push_back(Pass);
    return Passes;
  }

  void start(Module &M) {
    Context = &M.getContext();
    gicombine_start(*Session);
  }

  void finish() { gicombine_finish(*Session); }

  bool combine(MachineFunction &MF, ArrayRef<uint32_t> Passes, bool IsSkipped) {
    abi::Snapshot Snapshot;
    if (!Reader->load(MF, Snapshot))
      return false;
    auto [Subtarget, IsNew] = Subtargets.try_emplace(&MF.getSubtarget());
    if (IsNew)
      Subtarget->second = addSubtarget(*Session, MF.getSubtarget());
    Snapshot.Subtarget = Subtarget->second;
    Snapshot.Attributes = attributesOf(MF, IsSkipped);
    if (!StartsFromIR && MF.getTarget().getTargetTriple().isAMDGCN())
      takeStatedMode(MF, Snapshot.Attributes);
    abi::Edits Edits;
    if (!gicombine_combine(*Session, Snapshot, Passes, Edits))
      return false;
    Editor(MF, *Names, Known, Edits).apply();
    return true;
  }

  /// Whether the pipeline translates IR, as opposed to reading MIR.
  bool StartsFromIR = false;

private:
  static void report(void *Self, bool IsError, abi::Text Message) {
    static_cast<Runtime *>(Self)->Context->diagnose(DiagnosticInfoGeneric(
        "gicombine: " + text(Message), IsError ? DS_Error : DS_Warning));
  }

  static abi::Text mnemonicOf(void *Opaque, uint32_t Instruction) {
    auto &Self = *static_cast<Runtime *>(Opaque);
    return Self.Names->name(*Self.Known.Instructions[Instruction]);
  }

  static abi::Text symbolName(void *Opaque, uint32_t Symbol) {
    auto &Self = *static_cast<Runtime *>(Opaque);
    MachineOperand Operand = Self.Known.Symbols[Symbol];
    if (!Operand.isFI() && !Operand.isJTI())
      Operand.setOffset(0);
    Operand.clearParent();
    Self.LastName.clear();
    raw_string_ostream(Self.LastName) << Operand;
    return Self.LastName;
  }

  std::unique_ptr<abi::Session, void (*)(abi::Session *)> Session{
      nullptr, abi::gicombine_close};
  LLVMContext *Context = nullptr;
  DenseMap<const TargetSubtargetInfo *, uint32_t> Subtargets;
  std::optional<Vocabulary> Names;
  Handles Known;
  std::optional<Loader> Reader;
  std::string LastName;
};

/// Runs passes that follow one another on one snapshot of a function.
class Combiner : public MachineFunctionPass {
public:
  static inline char ID = 0;

  explicit Combiner(std::shared_ptr<Runtime> Rules)
      : MachineFunctionPass(ID), Rules(std::move(Rules)) {}

  void append(uint32_t Pass, StringRef PassName) {
    Name += Passes.empty() ? ": " : ", ";
    Name += PassName;
    Passes.push_back(Pass);
  }

  StringRef getPassName() const override { return Name; }

private:
  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.setPreservesCFG();
    getSelectionDAGFallbackAnalysisUsage(AU);
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    return !MF.getProperties().hasFailedISel() &&
           Rules->combine(MF, Passes, skipFunction(MF.getFunction()));
  }

  std::shared_ptr<Runtime> Rules;
  SmallVector<uint32_t, 2> Passes;
  std::string Name = "gicombine";
};

} // namespace gicombine
