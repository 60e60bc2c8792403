// Flattens a MachineFunction into arrays, in one walk.

#pragma once

#include "vocabulary.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/Target/TargetMachine.h"

namespace gicombine {

/// What the numbers in a snapshot, and in the edits to it, stand for.
struct Handles {
  std::vector<abi::Register> Registers;
  std::vector<MachineInstr *> Instructions;
  std::vector<MachineBasicBlock *> Blocks;
  std::vector<MachineMemOperand *> Accesses;
  std::vector<MachineOperand> Symbols;
  /// The operands marked `killed` or `dead`, which any edit may make untrue.
  std::vector<MachineOperand *> LivenessMarks;
};

/// Keeps its buffers from one function to the next.
class Loader {
public:
  Loader(Vocabulary &Names, Handles &Known) : Names(Names), Known(Known) {}

  /// Fails if the runtime cannot hold the function: it has a bundle, or an
  /// instruction with too many results.
  bool load(MachineFunction &Function, abi::Snapshot &Snapshot) {
    reset(Function);
    for (MachineBasicBlock &MBB : Function) {
      BlockIndices[MBB.getNumber()] = Known.Blocks.size();
      Known.Blocks.push_back(&MBB);
    }
    Walk At = {Values.data(), Numbers.data(), 0, 0};
    for (MachineBasicBlock &MBB : Function) {
      size_t First = Instructions.size();
      for (MachineInstr &MI : MBB.instrs())
        if (!add(MI, At))
          return false;
      for (const MachineBasicBlock *Successor : MBB.successors())
        Successors.push_back(BlockIndices[Successor->getNumber()]);
      Blocks.push_back(
          {uint32_t(Instructions.size() - First), MBB.succ_size()});
    }
    Snapshot.HasForeignTypes = describeRegisters(At.Registers);
    Snapshot.Name = Function.getName();
    Snapshot.Types = Names.types();
    Snapshot.Registers = Known.Registers;
    Snapshot.Blocks = Blocks;
    Snapshot.Successors = Successors;
    Snapshot.Instructions = Instructions;
    Snapshot.Operands = ArrayRef(Operands).take_front(At.Operands);
    Snapshot.Words = Words;
    Snapshot.Accesses = Accesses;
    Snapshot.Literals = Literals;
    Snapshot.Doubts = Doubts;
    return true;
  }

private:
  /// What the walk needs for every operand, apart so that it stays in the
  /// processor's registers.
  struct Walk {
    uint32_t *Values, *Numbers;
    uint32_t Registers, Operands;

    /// Registers are numbered as they are met, since many of LLVM's are unused.
    abi::Operand operand(Register Reg) {
      uint32_t &Value = Values[Reg.virtRegIndex()];
      // Written without a branch, which would often be mispredicted.
      uint32_t Found = std::min(Value, Registers);
      Numbers[Found] = Reg.virtRegIndex();
      Registers += Found == Registers;
      Value = Found;
      return {abi::Kind::Register, Found};
    }
  };

  template <class... Buffers> static void clear(Buffers &...Each) {
    (Each.clear(), ...);
  }

  void reset(MachineFunction &Function) {
    MF = &Function;
    MRI = &Function.getRegInfo();
    clear(Known.Instructions, Known.Blocks, Known.Accesses, Known.Symbols,
          Known.LivenessMarks, Blocks, Successors, Instructions, Words,
          Accesses, Literals, Doubts, SymbolIndices);
    Values.assign(MRI->getNumVirtRegs(), abi::NoIndex);
    Numbers.resize(std::max(Numbers.size(), Values.size()));
    BlockIndices.resize(Function.getNumBlockIDs());
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE bool add(MachineInstr &MI, Walk &At) {
    // Much of the walk is waiting for memory. LLVM allocates instructions and
    // their operands mostly in order, from one arena.
    __builtin_prefetch(std::next(MI.getIterator()).getNodePtr());
    for (uintptr_t Distance : {768, 832, 896})
      __builtin_prefetch(reinterpret_cast<void *>(uintptr_t(&MI) + Distance));
    abi::Mnemonic Mnemonic = Names.mnemonic(MI);
    if (LLVM_UNLIKELY(Operands.size() - At.Operands < MI.getNumOperands()))
      Operands.resize(At.Operands + MI.getNumOperands() + 1024);
    abi::Operand *First = Operands.data() + At.Operands;
    Shape Found = {First, Mnemonic.Declared};
    if (Mnemonic.Declared == abi::NoOpcode || !addAll(MI, At, Found)) {
      Found = {First, Mnemonic.Opaque};
      if (addRegisters(MI, At, Found))
        Found.Opcode = Mnemonic.Pinned;
    } else if (Mnemonic.IsDoubtful) {
      Doubts.push_back({uint32_t(Instructions.size()), At.Operands});
    }
    ArrayRef<MachineMemOperand *> Memory = MI.memoperands();
    for (MachineMemOperand *MMO : Memory)
      add(*MMO);
    uint32_t Count = Found.End - First;
    At.Operands += Count;
    Instructions.push_back({flagsOf(MI), Count, Found.Opcode,
                            uint16_t(Found.Results), uint16_t(Memory.size())});
    Known.Instructions.push_back(&MI);
    return !MI.isBundled() && (Found.Results | Memory.size()) <= UINT16_MAX;
  }

  /// One instruction, while its operands are being added.
  struct Shape {
    abi::Operand *End;
    uint16_t Opcode;
    uint32_t Results = 0;
  };

  /// Adds every operand, unless one is of a form that no declaration has.
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool addAll(MachineInstr &MI, Walk &At,
                                           Shape &Found) {
    for (MachineOperand &MO : MI.operands()) {
      if (LLVM_LIKELY(MO.isReg() && !MO.getSubReg() && !MO.isImplicit() &&
                      !MO.isUndef() && MO.getReg().isVirtual())) {
        noteLiveness(MO);
        *Found.End++ = At.operand(MO.getReg());
        Found.Results += MO.isDef();
      } else if (MO.isIntrinsicID()) {
        continue;
      } else if (!MO.isReg() && addLiteral(MO, *Found.End)) {
        Literals.push_back(Found.End++ - Operands.data());
      } else {
        while (!Literals.empty() && Literals.back() >= At.Operands)
          Literals.pop_back();
        return false;
      }
    }
    return true;
  }

  /// Adds only the virtual registers, results first. Says whether the
  /// instruction also defines something whose uses the runtime does not count.
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool addRegisters(MachineInstr &MI, Walk &At,
                                                 Shape &Found) {
    abi::Operand *First = Found.End;
    bool DefinesMore = false;
    for (MachineOperand &MO : MI.operands()) {
      if (!MO.isReg())
        continue;
      bool IsVirtual = MO.getReg().isVirtual();
      DefinesMore |= MO.isDef() && (!IsVirtual || MO.getSubReg());
      if (!IsVirtual)
        continue;
      noteLiveness(MO);
      *Found.End++ = At.operand(MO.getReg());
      if (MO.isDef() && First + ++Found.Results != Found.End)
        std::rotate(First + Found.Results - 1, Found.End - 1, Found.End);
    }
    return DefinesMore;
  }

  void noteLiveness(MachineOperand &MO) {
    if (LLVM_UNLIKELY(MO.isDef() ? MO.isDead() : MO.isKill()))
      addLivenessMark(MO);
  }

  [[gnu::cold, gnu::noinline]] void addLivenessMark(MachineOperand &MO) {
    Known.LivenessMarks.push_back(&MO);
  }

  /// Says whether some register has a type that the runtime cannot hold.
  bool describeRegisters(uint32_t Count) {
    bool HasForeignTypes = false;
    Known.Registers.resize(Count);
    for (auto [Described, Number] : zip_first(Known.Registers, Numbers)) {
      Register Reg = Register::index2VirtReg(Number);
      LLT Ty = MRI->getType(Reg);
      Described = {Number, Names.typeIndex(Ty), classOf(Reg)};
      if (LLVM_UNLIKELY(Described.Type == 0))
        HasForeignTypes |= Ty.isValid();
    }
    return HasForeignTypes;
  }

  uint32_t classOf(Register Reg) const {
    if (MRI->getRegClassOrRegBank(Reg).isNull())
      return 0;
    if (const RegisterBank *Bank = MRI->getRegBankOrNull(Reg))
      return 1 + Bank->getID();
    return abi::FirstRegisterClass + MRI->getRegClass(Reg)->getID();
  }

  bool addLiteral(const MachineOperand &MO, abi::Operand &Operand) {
    size_t At = Words.size();
    switch (MO.getType()) {
    case MachineOperand::MO_Immediate:
      Operand = {abi::Kind::Immediate, At};
      Words.push_back(MO.getImm());
      return true;
    case MachineOperand::MO_CImmediate:
      Operand = {abi::Kind::Integer, At};
      add(MO.getCImm()->getValue());
      return true;
    case MachineOperand::MO_FPImmediate: {
      // A constant's width must tell its format.
      const Type &Ty = *MO.getFPImm()->getType();
      Operand = {abi::Kind::Float, At};
      add(MO.getFPImm()->getValueAPF().bitcastToAPInt());
      return Ty.isHalfTy() || Ty.isFloatTy() || Ty.isDoubleTy() ||
             Ty.isFP128Ty();
    }
    case MachineOperand::MO_Predicate:
      Operand = {abi::Kind::Predicate, MO.getPredicate()};
      return true;
    case MachineOperand::MO_MachineBasicBlock:
      Operand = {abi::Kind::Block, BlockIndices[MO.getMBB()->getNumber()]};
      return true;
    case MachineOperand::MO_ShuffleMask:
      Operand = {abi::Kind::Mask, At};
      Words.push_back(MO.getShuffleMask().size());
      append_range(Words, MO.getShuffleMask());
      return true;
    default:
      Operand = {abi::Kind::Symbol, At};
      return addSymbol(MO);
    }
  }

  void add(const APInt &Constant) {
    Words.push_back(Constant.getBitWidth());
    for (uint64_t Word :
         ArrayRef(Constant.getRawData(), Constant.getNumWords()))
      Words.push_back(Word);
  }

  bool addSymbol(const MachineOperand &MO) {
    uintptr_t Object;
    if (MO.isGlobal())
      Object = uintptr_t(MO.getGlobal());
    else if (MO.isBlockAddress())
      Object = uintptr_t(MO.getBlockAddress());
    else if (MO.isFI() || MO.isCPI() || MO.isJTI())
      Object = uint32_t(MO.getIndex());
    else
      return false;
    auto [Entry, IsNew] = SymbolIndices.try_emplace(
        {Object, MO.getTargetFlags() << 8 | MO.getType()},
        Known.Symbols.size());
    if (IsNew)
      Known.Symbols.push_back(MO);
    Words.insert(Words.end(),
                 {Entry->second,
                  uint64_t(MO.isFI() || MO.isJTI() ? 0 : MO.getOffset()),
                  directSize(MO)});
    return true;
  }

  /// The size of a variable that code can address directly, or all ones.
  uint64_t directSize(const MachineOperand &MO) const {
    const auto *Variable =
        MO.isGlobal() ? dyn_cast<GlobalVariable>(MO.getGlobal()) : nullptr;
    const TargetMachine &TM = MF->getTarget();
    if (!Variable || MO.getTargetFlags() || Variable->isThreadLocal() ||
        Variable->hasExternalWeakLinkage() || Variable->isTagged() ||
        !Variable->getValueType()->isSized() ||
        !is_contained({CodeModel::Tiny, CodeModel::Small}, TM.getCodeModel()) ||
        !TM.shouldAssumeDSOLocal(Variable))
      return UINT64_MAX;
    return MF->getDataLayout().getTypeAllocSize(Variable->getValueType());
  }

  void add(MachineMemOperand &MMO) {
    Known.Accesses.push_back(&MMO);
    Accesses.push_back({MMO.getOffset(), Names.typeIndex(MMO.getMemoryType()),
                        MMO.getPointerInfo().AddrSpace,
                        uint8_t(Log2(MMO.getBaseAlign())), MMO.isLoad(),
                        MMO.isStore(), MMO.isVolatile(), MMO.isAtomic()});
  }

  Vocabulary &Names;
  Handles &Known;
  MachineFunction *MF = nullptr;
  MachineRegisterInfo *MRI = nullptr;
  /// By LLVM's numbers for registers and for blocks.
  std::vector<uint32_t> Values, BlockIndices;
  DenseMap<std::pair<uintptr_t, unsigned>, uint32_t> SymbolIndices;
  std::vector<abi::Block> Blocks;
  std::vector<uint32_t> Numbers, Successors, Literals;
  std::vector<abi::Doubt> Doubts;
  std::vector<abi::Instruction> Instructions;
  /// Only grows, so the walk can write into it with one check for each
  /// instruction.
  std::vector<abi::Operand> Operands;
  std::vector<uint64_t> Words;
  std::vector<abi::Access> Accesses;
};

} // namespace gicombine
