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
  SmallVector<abi::Register, 0> Registers;
  SmallVector<MachineInstr *, 0> Instructions;
  SmallVector<MachineBasicBlock *, 0> Blocks;
  SmallVector<MachineMemOperand *, 0> Accesses;
  SmallVector<MachineOperand, 0> Symbols;
  /// The operands marked `killed` or `dead`, which any edit may make untrue.
  SmallVector<MachineOperand *, 0> LivenessMarks;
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
    for (MachineBasicBlock &MBB : Function) {
      size_t First = Instructions.size();
      for (MachineInstr &MI : MBB.instrs())
        if (!add(MI))
          return false;
      for (const MachineBasicBlock *Successor : MBB.successors())
        Successors.push_back(BlockIndices[Successor->getNumber()]);
      Blocks.push_back(
          {uint32_t(Instructions.size() - First), MBB.succ_size()});
    }
    Snapshot.Name = Function.getName();
    Snapshot.Types = Names.types();
    Snapshot.Registers = Known.Registers;
    Snapshot.Blocks = Blocks;
    Snapshot.Successors = Successors;
    Snapshot.Instructions = Instructions;
    Snapshot.Operands = Operands;
    Snapshot.Words = Words;
    Snapshot.Accesses = Accesses;
    return true;
  }

private:
  template <class... Buffers> static void clear(Buffers &...Each) {
    (Each.clear(), ...);
  }

  void reset(MachineFunction &Function) {
    MF = &Function;
    MRI = &Function.getRegInfo();
    clear(Known.Registers, Known.Instructions, Known.Blocks, Known.Accesses,
          Known.Symbols, Known.LivenessMarks, Blocks, Successors, Instructions,
          Operands, Words, Accesses, SymbolIndices);
    Values.assign(MRI->getNumVirtRegs(), abi::NoIndex);
    BlockIndices.resize_for_overwrite(Function.getNumBlockIDs());
  }

  LLVM_ATTRIBUTE_ALWAYS_INLINE bool add(MachineInstr &MI) {
    abi::Mnemonic Mnemonic = Names.mnemonic(MI);
    size_t First = Operands.size();
    Operands.resize_for_overwrite(First + MI.getNumOperands());
    Shape Found = {Operands.begin() + First};
    bool IsDeclared = Mnemonic.Declared != abi::NoOpcode && addAll(MI, Found);
    uint16_t Opcode = Mnemonic.Declared;
    if (!IsDeclared) {
      Found = {Operands.begin() + First};
      Opcode = addRegisters(MI, Found) ? Mnemonic.Pinned : Mnemonic.Opaque;
    }
    Operands.truncate(Found.End - Operands.begin());
    ArrayRef<MachineMemOperand *> Memory = MI.memoperands();
    for (MachineMemOperand *MMO : Memory)
      add(*MMO);
    Instructions.push_back({flagsOf(MI), uint32_t(Operands.size() - First),
                            Opcode, uint16_t(Found.Results),
                            uint16_t(Memory.size()), IsDeclared});
    Known.Instructions.push_back(&MI);
    return !MI.isBundled() && (Found.Results | Memory.size()) <= UINT16_MAX;
  }

  /// The operands of one instruction, while they are being added.
  struct Shape {
    abi::Operand *End;
    uint32_t Results = 0;
  };

  /// Adds every operand, unless one is of a form that no declaration has.
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool addAll(MachineInstr &MI, Shape &Found) {
    for (MachineOperand &MO : MI.operands()) {
      if (MO.isReg()) {
        if (!MO.getReg().isVirtual() || MO.isImplicit() || MO.getSubReg() ||
            MO.isUndef())
          return false;
        uint32_t Value = valueOf(MO);
        if (Known.Registers[Value].Type == 0)
          return false;
        *Found.End++ = {abi::Kind::Register, Value};
        Found.Results += MO.isDef();
      } else if (!MO.isIntrinsicID() && !addLiteral(MO, *Found.End++)) {
        return false;
      }
    }
    return true;
  }

  /// Adds only the virtual registers, results first. Says whether the
  /// instruction also defines something whose uses the runtime does not count.
  bool addRegisters(MachineInstr &MI, Shape &Found) {
    abi::Operand *First = Found.End;
    bool DefinesMore = false;
    for (MachineOperand &MO : MI.operands()) {
      if (!MO.isReg())
        continue;
      bool IsVirtual = MO.getReg().isVirtual();
      DefinesMore |= MO.isDef() && (!IsVirtual || MO.getSubReg());
      if (!IsVirtual)
        continue;
      *Found.End++ = {abi::Kind::Register, valueOf(MO)};
      if (MO.isDef())
        std::rotate(First + Found.Results++, Found.End - 1, Found.End);
    }
    return DefinesMore;
  }

  /// Registers are numbered as they are met, since many of LLVM's are unused.
  LLVM_ATTRIBUTE_ALWAYS_INLINE uint32_t valueOf(MachineOperand &MO) {
    if (LLVM_UNLIKELY(MO.isKill() | MO.isDead()))
      Known.LivenessMarks.push_back(&MO);
    Register Reg = MO.getReg();
    uint32_t &Value = Values[Reg.virtRegIndex()];
    if (Value == abi::NoIndex) {
      Value = Known.Registers.size();
      Known.Registers.push_back({Reg.virtRegIndex(),
                                 Names.typeIndex(MRI->getType(Reg)),
                                 classOf(Reg)});
    }
    return Value;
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
    for (unsigned Index = 0; Index < Constant.getNumWords(); ++Index)
      Words.push_back(Constant.getRawData()[Index]);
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
    Words.append({Entry->second,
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
  SmallVector<uint32_t, 0> Values, BlockIndices;
  DenseMap<std::pair<uintptr_t, unsigned>, uint32_t> SymbolIndices;
  SmallVector<abi::Block, 0> Blocks;
  SmallVector<uint32_t, 0> Successors;
  SmallVector<abi::Instruction, 0> Instructions;
  SmallVector<abi::Operand, 0> Operands;
  SmallVector<uint64_t, 0> Words;
  SmallVector<abi::Access, 0> Accesses;
};

} // namespace gicombine
