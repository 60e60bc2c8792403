// Answers questions about one LLVM target, for `cargo xtask tables`.
//
// Each line of standard input is a command, with tabs between its fields:
//   opcodes   TRIPLE               prints every instruction's description
//   features  TRIPLE               prints every feature and what it implies
//   cpus      TRIPLE               prints every CPU and its features
//   query     OPCODE TYPES MEMORY  adds a legality query to the list
//   subtarget TRIPLE CPU FEATURES  prints its features and answers the list,
//                                  or `refused` if LLVM rejects the mix

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {

/// A type whose width, if it is a pointer, depends on the triple.
struct TypeName {
  unsigned Lanes = 0;
  bool IsScalable = false;
  bool IsPointer = false;
  unsigned BitsOrAddressSpace = 0;

  /// Reads `s32`, `p1`, `v4s16` or `nxv2s64`.
  explicit TypeName(StringRef Text) {
    IsScalable = Text.consume_front("nx");
    if (Text.consume_front("v"))
      Text.consumeInteger(10, Lanes);
    IsPointer = Text.starts_with("p");
    Text.drop_front().getAsInteger(10, BitsOrAddressSpace);
  }

  LLT resolve(const DataLayout &Layout) const {
    unsigned Number = BitsOrAddressSpace;
    LLT Element =
        IsPointer ? LLT::pointer(Number, Layout.getPointerSizeInBits(Number))
                  : LLT::scalar(Number);
    return Lanes ? LLT::vector(ElementCount::get(Lanes, IsScalable), Element)
                 : Element;
  }
};

struct Query {
  unsigned Opcode = 0;
  SmallVector<TypeName, 3> Types;
  std::optional<TypeName> MemoryType;
  unsigned AlignBytes = 0;
  bool IsAtomic = false;
};

std::unique_ptr<TargetMachine> createMachine(StringRef Name, StringRef Cpu = "",
                                             StringRef Features = "") {
  Triple TheTriple(Triple::normalize(Name));
  std::string Error;
  const Target *TheTarget = TargetRegistry::lookupTarget(TheTriple, Error);
  if (!TheTarget)
    reportFatalUsageError(Twine(Error));
  return std::unique_ptr<TargetMachine>(TheTarget->createTargetMachine(
      TheTriple, Cpu, Features, TargetOptions(), std::nullopt));
}

void printFeatures(const MCSubtargetInfo &Info, const FeatureBitset &Bits) {
  ListSeparator Space(" ");
  for (const SubtargetFeatureKV &Feature : Info.getAllProcessorFeatures())
    if (Bits[Feature.Value])
      outs() << Space << Feature.Key;
}

/// Prints a name, then `Bits` and all that they imply.
void printClosure(MCSubtargetInfo Info, StringRef Name, FeatureBitset Bits) {
  Info.setFeatureBits({});
  outs() << Name << '\t';
  printFeatures(Info, Info.SetFeatureBitsTransitively(Bits));
  outs() << '\n';
}

void printOpcode(const MCInstrInfo &Info, unsigned Opcode) {
  const MCInstrDesc &Desc = Info.get(Opcode);
  outs() << Info.getName(Opcode) << '\t' << Opcode << '\t' << Desc.getNumDefs()
         << '\t';
  for (const MCOperandInfo &Operand : Desc.operands())
    outs() << (Operand.isGenericType()
                   ? char('0' + Operand.getGenericTypeIndex())
                   : '-');
  outs() << '\t';
  const std::pair<const char *, bool> Properties[] = {
      {"generic", isPreISelGenericOpcode(Opcode) &&
                      !isPreISelGenericOptimizationHint(Opcode)},
      {"own", isTargetSpecificOpcode(Opcode)},
      {"variadic", Desc.isVariadic()},
      {"reads", Desc.mayLoad()},
      {"writes", Desc.mayStore()},
      {"stays", Desc.hasUnmodeledSideEffects() || Desc.isCall() ||
                    Desc.isTerminator() || Desc.mayRaiseFPException() ||
                    !Desc.implicit_defs().empty()},
      {"unique", Desc.isConvergent() || !Desc.implicit_uses().empty()},
      {"barrier", Desc.isBarrier()}};
  ListSeparator Space(" ");
  for (auto [Name, Holds] : Properties)
    if (Holds)
      outs() << Space << Name;
  outs() << '\n';
}

/// `Memory` is empty, or a type, an alignment, and 1 for an atomic access.
Query parseQuery(StringRef Opcode, StringRef Types, StringRef Memory) {
  Query Parsed;
  Opcode.getAsInteger(10, Parsed.Opcode);
  SmallVector<StringRef> Words;
  SplitString(Types, Words);
  for (StringRef Word : Words)
    Parsed.Types.emplace_back(Word);
  if (!Memory.empty()) {
    Words.clear();
    SplitString(Memory, Words);
    Parsed.MemoryType.emplace(Words[0]);
    Words[1].getAsInteger(10, Parsed.AlignBytes);
    Parsed.IsAtomic = Words[2] == "1";
  }
  return Parsed;
}

char answer(const LegalizerInfo &Legalizer, const DataLayout &Layout,
            const Query &Asked) {
  SmallVector<LLT, 3> Types;
  for (const TypeName &Type : Asked.Types)
    Types.push_back(Type.resolve(Layout));
  SmallVector<LegalityQuery::MemDesc, 1> Memory;
  if (Asked.MemoryType)
    Memory.emplace_back(Asked.MemoryType->resolve(Layout), Asked.AlignBytes * 8,
                        Asked.IsAtomic ? AtomicOrdering::SequentiallyConsistent
                                       : AtomicOrdering::NotAtomic,
                        AtomicOrdering::NotAtomic);
  // Some legalizers abort on a scalable vector that they do not expect.
  LegalizeAction Action = LegalizeActions::Unsupported;
  CrashRecoveryContext().RunSafely([&] {
    Action = Legalizer.getAction({Asked.Opcode, Types, Memory}).Action;
  });
  switch (Action) {
  case LegalizeActions::Legal:
    return 'L';
  case LegalizeActions::Custom:
    return 'C';
  default:
    return '.';
  }
}

void printSubtarget(const TargetMachine &Machine, ArrayRef<Query> Queries) {
  LLVMContext Context;
  Module Holder("probe", Context);
  Holder.setDataLayout(Machine.createDataLayout());
  const TargetSubtargetInfo &Subtarget = *Machine.getSubtargetImpl(
      *Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                        GlobalValue::ExternalLinkage, "probe", Holder));
  printFeatures(Subtarget, Subtarget.getFeatureBits());
  outs() << '\t';
  const LegalizerInfo &Legalizer = *Subtarget.getLegalizerInfo();
  for (const Query &Asked : Queries)
    outs() << answer(Legalizer, Holder.getDataLayout(), Asked);
  outs() << '\n';
}

} // namespace

int main() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  CrashRecoveryContext::Enable();
  install_fatal_error_handler([](void *, const char *Reason, bool) {
    if (CrashRecoveryContext *Context = CrashRecoveryContext::GetCurrent())
      Context->HandleExit(1);
    errs() << Reason << '\n';
  });
  ErrorOr<std::unique_ptr<MemoryBuffer>> Input = MemoryBuffer::getSTDIN();
  if (!Input)
    reportFatalUsageError("cannot read standard input");
  std::vector<Query> Queries;
  for (StringRef Line : split((*Input)->getBuffer().rtrim('\n'), '\n')) {
    SmallVector<StringRef, 4> Fields(split(Line, '\t'));
    Fields.resize(4);
    StringRef Command = Fields[0];
    if (Command == "query") {
      Queries.push_back(parseQuery(Fields[1], Fields[2], Fields[3]));
      continue;
    }
    if (Command == "subtarget") {
      if (!CrashRecoveryContext().RunSafely([&] {
            printSubtarget(*createMachine(Fields[1], Fields[2], Fields[3]),
                           Queries);
          }))
        outs() << "refused\n";
      continue;
    }
    auto Machine = createMachine(Fields[1]);
    const MCSubtargetInfo &Info = *Machine->getMCSubtargetInfo();
    if (Command == "opcodes") {
      const MCInstrInfo &Instructions = *Machine->getMCInstrInfo();
      for (unsigned Opcode : seq(Instructions.getNumOpcodes()))
        printOpcode(Instructions, Opcode);
    } else if (Command == "features") {
      for (const SubtargetFeatureKV &Feature : Info.getAllProcessorFeatures())
        printClosure(Info, Feature.Key, Feature.Implies.getAsBitset());
    } else if (Command == "cpus") {
      for (const SubtargetSubTypeKV &Cpu : Info.getAllProcessorDescriptions())
        printClosure(Info, Cpu.Key,
                     Cpu.Implies.getAsBitset() | Cpu.TuneImplies.getAsBitset());
    } else {
      reportFatalUsageError("unknown command: " + Command);
    }
  }
}
