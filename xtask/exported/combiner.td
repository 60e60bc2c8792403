// The least that TableGen needs around the exported rules.

include "llvm/Target/Target.td"
include "llvm/Target/GlobalISel/Combine.td"
include "exported.td"

def HostInstructions : InstrInfo;
def Host : Target { let InstructionSet = HostInstructions; }

def Exported : GICombiner<"ExportedCombiner", [gic_all]>;
