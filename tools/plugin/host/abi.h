// All that crosses between C++ and Rust. src/abi.rs mirrors this file, and says
// what each field means.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace gicombine::abi {

template <class T> struct Slice {
  const T *Data = nullptr;
  size_t Size = 0;

  Slice() = default;
  template <class Range>
  Slice(const Range &Items) : Data(Items.data()), Size(Items.size()) {}
  llvm::ArrayRef<T> items() const { return {Data, Size}; }
};

using Text = Slice<char>;

inline llvm::StringRef text(Text T) { return {T.Data, T.Size}; }

constexpr uint32_t NoIndex = UINT32_MAX;
constexpr uint16_t NoOpcode = UINT16_MAX;
constexpr uint32_t FirstRegisterClass = 16;

enum class Stage : uint8_t { Generic, Legalized, BanksSelected, Any };

enum class Kind : uint32_t {
  Register,
  Immediate,
  Integer,
  Float,
  Predicate,
  Block,
  Mask,
  Symbol
};

struct Operand {
  static constexpr uint32_t NoRegister = (1 << 29) - 1;
  uint32_t Word;

  Operand() = default;
  Operand(Kind K, size_t Payload)
      : Word(uint32_t(K) << 29 | uint32_t(Payload)) {}
  Kind kind() const { return Kind(Word >> 29); }
  uint32_t payload() const { return Word & NoRegister; }
};

struct Type {
  uint32_t Bits, Lanes, AddressSpace;
  bool IsPointer, IsScalable;
};

struct Register {
  uint32_t Number, Type, Class;
};

struct Instruction {
  uint32_t Flags, Operands;
  uint16_t Opcode, Results, Accesses;
};

struct Doubt {
  uint32_t Instruction, FirstOperand;
};

struct Block {
  uint32_t Instructions, Successors;
};

struct Access {
  int64_t Offset;
  uint32_t Type, AddressSpace;
  uint8_t LogBaseAlign;
  bool IsLoad, IsStore, IsVolatile, IsAtomic;
};

enum class Denormals : uint8_t { Ieee, Flushed, Other };

struct Attributes {
  abi::Stage Stage;
  bool OptimizeForSize, MinimizeSize, OptimizeNone, NoImplicitFloat;
  abi::Denormals DenormalsF32, Denormals;
  bool IeeeMode, ClampNanToZero;
};

struct Snapshot {
  Text Name;
  Slice<Type> Types;
  Slice<Register> Registers;
  Slice<Block> Blocks;
  Slice<uint32_t> Successors;
  Slice<Instruction> Instructions;
  Slice<Operand> Operands;
  Slice<uint64_t> Words;
  Slice<Access> Accesses;
  Slice<uint32_t> Literals;
  Slice<Doubt> Doubts;
  uint32_t Subtarget;
  abi::Attributes Attributes;
  bool HasForeignTypes;
};

struct NewRegister {
  abi::Type Type;
  uint32_t Value, Class;
};

struct NewAccess {
  int64_t Offset;
  abi::Type Type;
  uint32_t Origin;
  bool IsDerived, IsWidened;
};

enum class Action : uint8_t { Build, Rewrite, Reread };

struct Edit {
  uint32_t Instruction, Origin, Block, Before, Flags, Operands;
  uint16_t Opcode, Results, Accesses;
  abi::Action Action;
};

struct Edits {
  Slice<NewRegister> Registers;
  Slice<Edit> Instructions;
  Slice<Operand> Operands;
  Slice<uint64_t> Words;
  Slice<NewAccess> Accesses;
  Slice<uint32_t> Erased;
  uint32_t RegisterCount, InstructionCount;
};

struct Mnemonic {
  uint16_t Declared, Opaque, Pinned;
  bool IsDoubtful;
};

struct Spelling {
  Text Name, Intrinsic;
};

struct Pass {
  Text Name;
  abi::Stage Stage;
};

struct Query {
  Text Opcode;
  Slice<Type> Types;
  Type MemoryType;
  uint64_t Align;
  bool IsAtomic;
};

struct Subtarget {
  Slice<Text> Features, Banks;
  const void *Context;
  bool (*IsLegal)(const void *Context, const Query &);
};

struct Host {
  void *Context;
  void (*Report)(void *Context, bool IsError, Text Message);
  Text (*MnemonicOf)(void *Context, uint32_t Instruction);
  Text (*SymbolName)(void *Context, uint32_t Symbol);
};

static_assert(sizeof(Instruction) == 16 && sizeof(Access) == 24 &&
              sizeof(Snapshot) == 192 && sizeof(NewRegister) == 24 &&
              sizeof(NewAccess) == 32 && sizeof(Edit) == 32 &&
              sizeof(Edits) == 104 && sizeof(Query) == 64);

struct Session;

#pragma GCC visibility push(hidden)
extern "C" {
Session *gicombine_open(const Host &, Text Triple, Slice<Text> Flags);
void gicombine_start(Session &);
void gicombine_finish(Session &);
void gicombine_close(Session *);
bool gicombine_pass(const Session &, uint32_t Index, Pass &);
void gicombine_mnemonic(const Session &, Text Name, Mnemonic &);
uint16_t gicombine_intrinsic(const Session &, Text Name);
void gicombine_spelling(const Session &, uint16_t Opcode, Spelling &);
uint32_t gicombine_add_subtarget(Session &, const Subtarget &);
bool gicombine_combine(Session &, const Snapshot &, Slice<uint32_t> Passes,
                       Edits &);
}
#pragma GCC visibility pop

} // namespace gicombine::abi
