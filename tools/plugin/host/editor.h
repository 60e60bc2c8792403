// Makes the runtime's edits to a MachineFunction.

#pragma once

#include "loader.h"

#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

namespace gicombine {

class Editor {
public:
  Editor(MachineFunction &MF, Vocabulary &Names, Handles &Known,
         const abi::Edits &Edits)
      : MF(MF), MRI(MF.getRegInfo()), Names(Names), Known(Known), Edits(Edits) {
  }

  void apply() {
    for (MachineOperand *MO : Known.LivenessMarks)
      MO->isDef() ? MO->setIsDead(false) : MO->setIsKill(false);
    Known.Registers.resize(Edits.RegisterCount);
    Known.Instructions.resize(Edits.InstructionCount);
    for (const abi::NewRegister &New : Edits.Registers.items())
      add(New);
    const abi::Operand *Operands = Edits.Operands.Data;
    const abi::NewAccess *Accesses = Edits.Accesses.Data;
    for (const abi::Edit &Edit : Edits.Instructions.items()) {
      if (Edit.Action == abi::Action::Build)
        build(Edit, {Operands, Edit.Operands}, {Accesses, Edit.Accesses});
      else if (Edit.Action == abi::Action::Rewrite)
        rewrite(Edit, Operands);
      else
        reread(Edit, Operands);
      Operands += Edit.Operands;
      Accesses += Edit.Accesses;
    }
    // Last, since what is built takes its debug location from what it replaces.
    for (uint32_t Erased : Edits.Erased.items())
      Known.Instructions[Erased]->eraseFromParent();
  }

private:
  void add(const abi::NewRegister &New) {
    Register Reg = MRI.createGenericVirtualRegister(llvmType(New.Type));
    const TargetSubtargetInfo &STI = MF.getSubtarget();
    if (New.Class >= abi::FirstRegisterClass)
      MRI.setRegClass(Reg, STI.getRegisterInfo()->getRegClass(
                               New.Class - abi::FirstRegisterClass));
    else if (New.Class != 0)
      MRI.setRegBank(Reg, STI.getRegBankInfo()->getRegBank(New.Class - 1));
    Known.Registers[New.Value].Number = Reg.virtRegIndex();
  }

  void build(const abi::Edit &Edit, ArrayRef<abi::Operand> Operands,
             ArrayRef<abi::NewAccess> Accesses) {
    const auto &[Desc, Intrinsic] = Names.spelling(Edit.Opcode);
    const MachineInstr &Origin = *Known.Instructions[Edit.Origin];
    // A constant is shared by its users, so it belongs to no line of source.
    bool IsConstant = Desc->getOpcode() == TargetOpcode::G_CONSTANT ||
                      Desc->getOpcode() == TargetOpcode::G_FCONSTANT;
    MachineInstr &MI = *MF.CreateMachineInstr(
        *Desc, IsConstant ? DebugLoc() : Origin.getDebugLoc());
    for (abi::Operand Result : Operands.take_front(Edit.Results))
      MI.addOperand(MF, MachineOperand::CreateReg(reg(Result), true));
    if (Intrinsic != Intrinsic::not_intrinsic)
      MI.addOperand(MF, MachineOperand::CreateIntrinsicID(Intrinsic));
    for (abi::Operand Source : Operands.drop_front(Edit.Results))
      MI.addOperand(MF, operand(Source));
    MI.setFlags(llvmFlags(Edit.Flags));
    for (const abi::NewAccess &Access : Accesses)
      MI.addMemOperand(MF, access(Access));
    if (MDNode *Sections = Origin.getPCSections())
      MI.setPCSections(MF, Sections);
    if (MDNode *Relaxations = Origin.getMMRAMetadata();
        Relaxations && !Accesses.empty())
      MI.setMMRAMetadata(MF, Relaxations);
    MachineBasicBlock &MBB = *Known.Blocks[Edit.Block];
    MBB.insert(
        Edit.Before == abi::NoIndex
            ? MBB.end()
            : MachineBasicBlock::iterator(Known.Instructions[Edit.Before]),
        &MI);
    Known.Instructions[Edit.Instruction] = &MI;
  }

  /// Gives a declared instruction these flags, and these operands after its
  /// results.
  void rewrite(const abi::Edit &Edit, const abi::Operand *Sources) {
    MachineInstr &MI = *Known.Instructions[Edit.Instruction];
    if (Edit.Flags != flagsOf(MI))
      MI.setFlags(llvmFlags(Edit.Flags));
    unsigned First = MI.getNumOperands() - Edit.Operands;
    for (unsigned Index = 0; Index < Edit.Operands; ++Index)
      set(MI, First + Index, Sources[Index]);
  }

  /// Has any other instruction read these in place of its virtual registers.
  void reread(const abi::Edit &Edit, const abi::Operand *Sources) {
    MachineInstr &MI = *Known.Instructions[Edit.Instruction];
    for (unsigned Index = 0; Index < MI.getNumOperands(); ++Index) {
      const MachineOperand &MO = MI.getOperand(Index);
      if (MO.isReg() && MO.isUse() && MO.getReg().isVirtual())
        set(MI, Index, *Sources++);
    }
  }

  void set(MachineInstr &MI, unsigned Index, abi::Operand New) {
    MachineOperand &MO = MI.getOperand(Index);
    if (MO.isReg() && New.kind() == abi::Kind::Register) {
      if (MO.getReg() != reg(New))
        MO.setReg(reg(New));
    } else if (MO.isPredicate() && New.kind() == abi::Kind::Predicate) {
      MO.setPredicate(New.payload());
    } else if (MO.isMBB() && New.kind() == abi::Kind::Block) {
      MO.setMBB(Known.Blocks[New.payload()]);
    } else if (MachineOperand Other = operand(New); !Other.isIdenticalTo(MO)) {
      MI.removeOperand(Index);
      if (Index == MI.getNumOperands())
        MI.addOperand(MF, Other);
      else
        MI.insert(MI.operands_begin() + Index, Other);
    }
  }

  Register reg(abi::Operand Operand) const {
    if (Operand.payload() == abi::Operand::NoRegister)
      return Register();
    return Register::index2VirtReg(Known.Registers[Operand.payload()].Number);
  }

  MachineOperand operand(abi::Operand Operand) {
    auto Words = [&] { return Edits.Words.Data + Operand.payload(); };
    auto Constant = [&] {
      return APInt(Words()[0],
                   ArrayRef(Words() + 1, APInt::getNumWords(Words()[0])));
    };
    switch (Operand.kind()) {
    case abi::Kind::Register:
      return MachineOperand::CreateReg(reg(Operand), false);
    case abi::Kind::Immediate:
      return MachineOperand::CreateImm(Words()[0]);
    case abi::Kind::Integer:
      return MachineOperand::CreateCImm(
          ConstantInt::get(context(), Constant()));
    case abi::Kind::Float:
      return MachineOperand::CreateFPImm(
          ConstantFP::get(context(), APFloat(format(Words()[0]), Constant())));
    case abi::Kind::Predicate:
      return MachineOperand::CreatePredicate(Operand.payload());
    case abi::Kind::Block:
      return MachineOperand::CreateMBB(Known.Blocks[Operand.payload()]);
    case abi::Kind::Mask:
      return MachineOperand::CreateShuffleMask(MF.allocateShuffleMask(
          SmallVector<int, 16>(Words() + 1, Words() + 1 + Words()[0])));
    case abi::Kind::Symbol:
      break;
    }
    MachineOperand Symbol = Known.Symbols[Words()[0]];
    Symbol.clearParent();
    if (!Symbol.isFI() && !Symbol.isJTI())
      Symbol.setOffset(Words()[1]);
    return Symbol;
  }

  static const fltSemantics &format(unsigned Width) {
    return Width == 16   ? APFloat::IEEEhalf()
           : Width == 32 ? APFloat::IEEEsingle()
           : Width == 64 ? APFloat::IEEEdouble()
                         : APFloat::IEEEquad();
  }

  MachineMemOperand *access(const abi::NewAccess &New) {
    MachineMemOperand &Old = *Known.Accesses[New.Origin];
    if (!New.IsDerived && !New.IsWidened)
      return &Old;
    MachinePointerInfo Pointer = Old.getPointerInfo();
    Pointer.Offset = New.Offset;
    MachineMemOperand::Flags Flags = Old.getFlags();
    if (New.IsWidened)
      Flags &= ~(MachineMemOperand::MOInvariant |
                 MachineMemOperand::MODereferenceable);
    // A range describes the old value, and the rest only the old bytes.
    return MF.getMachineMemOperand(
        Pointer, Flags, llvmType(New.Type), Old.getBaseAlign(),
        New.IsWidened ? AAMDNodes() : Old.getAAInfo(), nullptr,
        Old.getSyncScopeID(), Old.getSuccessOrdering(),
        Old.getFailureOrdering());
  }

  LLVMContext &context() const { return MF.getFunction().getContext(); }

  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  Vocabulary &Names;
  Handles &Known;
  const abi::Edits &Edits;
};

} // namespace gicombine
