// A pass for llc that runs exported rules in LLVM's own combiner. A function
// named `RULE.N` gets only that rule.

#include "exported.h"

#include "llvm/CodeGen/GlobalISel/Combiner.h"
#include "llvm/CodeGen/GlobalISel/CombinerInfo.h"
#include "llvm/CodeGen/GlobalISel/GIMatchTableExecutorImpl.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Support/CommandLine.h"

#define GET_GICOMBINER_DEPS
#include "combiner.inc"
#undef GET_GICOMBINER_DEPS

using namespace llvm;

namespace {

// The generated code names its target's subtarget.
using HostSubtarget = TargetSubtargetInfo;

#define GET_GICOMBINER_TYPES
#include "combiner.inc"
#undef GET_GICOMBINER_TYPES

class ExportedCombiner : public Combiner {
  const CombinerHelper Helper;
  const ExportedCombinerRuleConfig &RuleConfig;
  const HostSubtarget &STI;

public:
  ExportedCombiner(MachineFunction &MF, CombinerInfo &Info,
                   const TargetPassConfig *TPC, GISelValueTracking &VT,
                   const ExportedCombinerRuleConfig &RuleConfig);
  static const char *getName() { return "ExportedCombiner"; }
  bool tryCombineAll(MachineInstr &MI) const override;

private:
#define GET_GICOMBINER_CLASS_MEMBERS
#include "combiner.inc"
#undef GET_GICOMBINER_CLASS_MEMBERS
};

#define GET_GICOMBINER_IMPL
#include "combiner.inc"
#undef GET_GICOMBINER_IMPL

ExportedCombiner::ExportedCombiner(MachineFunction &MF, CombinerInfo &Info,
                                   const TargetPassConfig *TPC,
                                   GISelValueTracking &VT,
                                   const ExportedCombinerRuleConfig &RuleConfig)
    : Combiner(MF, Info, TPC, &VT),
      Helper(Observer, B, !MF.getProperties().hasLegalized(), &VT, nullptr,
             MF.getSubtarget().getLegalizerInfo()),
      RuleConfig(RuleConfig), STI(MF.getSubtarget()),
#define GET_GICOMBINER_CONSTRUCTOR_INITS
#include "combiner.inc"
#undef GET_GICOMBINER_CONSTRUCTOR_INITS
{
}

struct ExportedPass : MachineFunctionPass {
  static inline char ID = 0;
  ExportedPass() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<TargetPassConfig>();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    ExportedCombinerRuleConfig Rules;
    Rules.setRuleDisabled("*");
    std::string Name = "gic_" + MF.getName().split('.').first.str();
    Rules.setRuleEnabled(Name);
    for (unsigned Order = 0;
         Rules.setRuleEnabled(Name + "_v" + std::to_string(Order));)
      ++Order;
    CombinerInfo Info(true, false, nullptr, true, false, false);
    GISelValueTracking Tracking(MF);
    return ExportedCombiner(MF, Info, &getAnalysis<TargetPassConfig>(),
                            Tracking, Rules)
        .combineMachineInstrs();
  }
};

RegisterPass<ExportedPass> Registration("exported-combiner",
                                        "Runs exported rules");

} // namespace
