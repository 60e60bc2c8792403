// What happens when LLVM loads the plugin, and how our passes get into its
// pipelines. LLVM's headers are slow to compile, so this is the only unit.

#include "combiner.h"

#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

#include <cstdio>
#include <dlfcn.h>

namespace gicombine {

// Targets add their combiners as instances, which substitutePass and
// disablePass do not apply to. So we stand between the configuration and its
// pass manager. The pointer to that is private, but an explicit instantiation
// may name it.
using ManagerField = legacy::PassManagerBase *TargetPassConfig::*;
ManagerField managerField();
template <ManagerField Field> struct Reveal {
  friend ManagerField managerField() { return Field; }
};
template struct Reveal<&TargetPassConfig::PM>;

namespace {

/// Hands passes on to the real manager, with ours in place of LLVM's combiners.
/// It is a pass itself, so that it lives as long as the pipeline.
class Interposer : public ImmutablePass, public legacy::PassManagerBase {
public:
  static inline char ID = 0;

  Interposer(legacy::PassManagerBase &Manager, std::shared_ptr<Runtime> Rules)
      : ImmutablePass(ID), Manager(Manager), Rules(Rules),
        Passes(Rules->passes()) {}

  void add(Pass *P) override {
    const PassRegistry &Registry = *PassRegistry::getPassRegistry();
    const PassInfo *Info = Registry.getPassInfo(P->getPassID());
    StringRef Name = Info ? Info->getPassArgument() : "";
    Rules->StartsFromIR |= Name == "irtranslator";
    for (auto [Index, Ours] : enumerate(Passes)) {
      if (text(Ours.Name) == Name) {
        delete P;
        return schedule(Index);
      }
      if (ends(Name, Ours.Stage) && !Registry.getPassInfo(text(Ours.Name)))
        schedule(Index);
    }
    // Verifying must not change the code, so it does not part two of ours.
    if (Name != "machineverifier")
      Last = nullptr;
    Manager.add(P);
  }

private:
  static bool ends(StringRef Pass, abi::Stage Stage) {
    switch (Stage) {
    case abi::Stage::Generic:
      return Pass == "legalizer";
    case abi::Stage::Legalized:
      return Pass == "regbankselect" || Pass == "amdgpu-regbankselect";
    case abi::Stage::BanksSelected:
      return Pass == "instruction-select";
    case abi::Stage::Any:
      break;
    }
    return false;
  }

  void schedule(uint32_t Index) {
    if (!Last)
      Manager.add(Last = new Combiner(Rules));
    Last->append(Index, text(Passes[Index].Name));
  }

  bool doInitialization(Module &M) override {
    Rules->start(M);
    return false;
  }

  bool doFinalization(Module &) override {
    Rules->finish();
    return false;
  }

  legacy::PassManagerBase &Manager;
  std::shared_ptr<Runtime> Rules;
  SmallVector<abi::Pass> Passes;
  /// The pass added last, if it is ours.
  Combiner *Last = nullptr;
};

class Plugin {
public:
  Plugin() {
    PassRegistry::getPassRegistry()->registerPass(CombinerInfo);
    PassRegistry::getPassRegistry()->registerPass(InterposerInfo);
  }

private:
  void interpose(TargetMachine &TM, TargetPassConfig &Config) const {
    BumpPtrAllocator Memory;
    StringSaver Saver(Memory);
    SmallVector<const char *> Words;
    for (const std::string &Line : Flags)
      cl::TokenizeGNUCommandLine(Line, Saver, Words);
    SmallVector<abi::Text> Texts;
    for (StringRef Word : Words)
      Texts.push_back(Word);
    if (auto Rules = Runtime::open(TM, Texts)) {
      legacy::PassManagerBase *&Manager = Config.*managerField();
      auto *Between = new Interposer(*Manager, Rules);
      std::exchange(Manager, Between)->add(Between);
    }
  }

  cl::list<std::string> Flags{
      "gicombine-flags", cl::value_desc("flags"),
      cl::desc("Rule switches and inspection flags of the gicombine command")};
  PassInfo CombinerInfo{"gicombine", "gicombine", &Combiner::ID,
                        nullptr,     false,       false};
  PassInfo InterposerInfo{"Choice of combiners",
                          "gicombine-choice",
                          &Interposer::ID,
                          nullptr,
                          false,
                          true};
  RegisterTargetPassConfigCallback Callback{
      [this](TargetMachine &TM, legacy::PassManagerBase &,
             TargetPassConfig *Config) { interpose(TM, *Config); }};
};

/// The build makes every reference to LLVM weak, so that this runs in any host.
/// Nothing of LLVM's may be called before it.
void refuseOtherHosts() {
  unsigned Major = 0, Minor = 0, Patch = 0;
  using GetVersion = void(unsigned *, unsigned *, unsigned *);
  if (void *Found = dlsym(RTLD_DEFAULT, "LLVMGetVersion"))
    reinterpret_cast<GetVersion *>(Found)(&Major, &Minor, &Patch);
  const char *Layout = LLVM_ENABLE_ABI_BREAKING_CHECKS
                           ? "_ZN4llvm23EnableABIBreakingChecksE"
                           : "_ZN4llvm24DisableABIBreakingChecksE";
  bool IsSame = Major == LLVM_VERSION_MAJOR && Minor == LLVM_VERSION_MINOR;
  if (IsSame && dlsym(RTLD_DEFAULT, Layout))
    return;
  std::fputs("error: gicombine: this plugin was built for "
             "LLVM " LLVM_VERSION_STRING ", but ",
             stderr);
  if (IsSame)
    std::fputs("with assertions set the other way\n", stderr);
  else if (Major == 0)
    std::fputs("this program does not have that LLVM\n", stderr);
  else
    std::fprintf(stderr, "this is LLVM %u.%u.%u\n", Major, Minor, Patch);
  std::_Exit(1);
}

// Never destroyed: LLVM's registries point into it until the process ends.
[[maybe_unused]] const Plugin *const Loaded = (refuseOtherHosts(), new Plugin);

} // namespace
} // namespace gicombine
