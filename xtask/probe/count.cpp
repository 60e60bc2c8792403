// A plugin for qemu 7 that prints on standard error how many instructions a
// program executed.

#include <cinttypes>
#include <cstddef>
#include <cstdio>

// Debian ships no header for qemu's plugin interface.
extern "C" {
using Id = uint64_t;
struct Block;
void qemu_plugin_register_vcpu_tb_trans_cb(Id, void (*)(Id, Block *));
void qemu_plugin_register_vcpu_tb_exec_cb(Block *, void (*)(unsigned, void *),
                                          int, void *);
void qemu_plugin_register_atexit_cb(Id, void (*)(Id, void *), void *);
size_t qemu_plugin_tb_n_insns(const Block *);

int qemu_plugin_version = 1;

int qemu_plugin_install(Id Plugin, const void *, int, char **) {
  static uint64_t Executed;
  qemu_plugin_register_vcpu_tb_trans_cb(Plugin, [](Id, Block *Translated) {
    auto Add = [](unsigned, void *Size) {
      Executed += reinterpret_cast<uintptr_t>(Size);
    };
    auto *Size = reinterpret_cast<void *>(qemu_plugin_tb_n_insns(Translated));
    qemu_plugin_register_vcpu_tb_exec_cb(Translated, Add, 0, Size);
  });
  auto Report = [](Id, void *) {
    std::fprintf(stderr, "%" PRIu64 "\n", Executed);
  };
  qemu_plugin_register_atexit_cb(Plugin, Report, nullptr);
  return 0;
}
}
