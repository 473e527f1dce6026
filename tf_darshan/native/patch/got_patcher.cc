#include "tf_darshan/native/patch/got_patcher.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <string>
#include <utility>

namespace tf_darshan {
namespace {

#if defined(__x86_64__)
constexpr uint32_t kJumpSlot = R_X86_64_JUMP_SLOT;
constexpr uint32_t kGlobalData = R_X86_64_GLOB_DAT;
constexpr uint32_t kPointer = R_X86_64_64;
constexpr char kOldestGlibc[] = "GLIBC_2.2.5";
#elif defined(__aarch64__)
constexpr uint32_t kJumpSlot = R_AARCH64_JUMP_SLOT;
constexpr uint32_t kGlobalData = R_AARCH64_GLOB_DAT;
constexpr uint32_t kPointer = R_AARCH64_ABS64;
constexpr char kOldestGlibc[] = "GLIBC_2.17";
#else
#error "The tracer supports x86-64 and AArch64."
#endif

// Calls visit(object) until it returns false. No object is unmapped meanwhile.
template <typename Visit>
void ForEachObject(Visit visit) {
  std::exception_ptr error;  // Must not unwind through the loader, which holds a lock.
  auto guarded = [&](const dl_phdr_info& object) {
    try {
      return visit(object);
    } catch (...) {
      error = std::current_exception();
      return false;
    }
  };
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        return (*static_cast<decltype(guarded)*>(data))(*object) ? 0 : 1;
      },
      &guarded);
  if (error) std::rethrow_exception(error);
}

const ElfW(Phdr) * FindSegment(const dl_phdr_info& object, uint32_t type) {
  const auto* end = object.dlpi_phdr + object.dlpi_phnum;
  const auto* found =
      std::find_if(object.dlpi_phdr, end, [&](const auto& each) { return each.p_type == type; });
  return found == end ? nullptr : found;
}

// The pages that the loader made read-only after relocating; it rounds both ends down.
std::pair<uintptr_t, uintptr_t> RelroPages(const dl_phdr_info& object) {
  const auto* relro = FindSegment(object, PT_GNU_RELRO);
  if (relro == nullptr) return {0, 0};
  const uintptr_t mask = ~static_cast<uintptr_t>(getpagesize() - 1);
  const uintptr_t start = object.dlpi_addr + relro->p_vaddr;
  return {start & mask, (start + relro->p_memsz) & mask};
}

class DynamicSection {
 public:
  explicit DynamicSection(const dl_phdr_info& object) : base_(object.dlpi_addr) {
    if (const auto* segment = FindSegment(object, PT_DYNAMIC)) {
      entries_ = reinterpret_cast<const ElfW(Dyn)*>(base_ + segment->p_vaddr);
    }
  }

  // 0 if there is no such entry.
  uintptr_t Value(int64_t tag) const {
    for (const auto* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  // The loader adds the base to these only where the section is writable.
  template <typename Row>
  const Row* Table(int64_t tag) const {
    const uintptr_t found = Value(tag);
    return reinterpret_cast<const Row*>(found < base_ ? found + base_ : found);
  }

 private:
  const uintptr_t base_;
  const ElfW(Dyn) * entries_ = nullptr;
};

// Points one or more slots at new targets. False if their pages cannot be made writable.
bool Write(const dl_phdr_info& object, const std::vector<std::pair<void**, void*>>& writes) {
  // Only the pages that hold the slots: changing protection costs by the page.
  const auto [lowest, highest] = std::minmax_element(writes.begin(), writes.end());
  const auto [relro_start, relro_end] = RelroPages(object);
  const uintptr_t mask = ~static_cast<uintptr_t>(getpagesize() - 1);
  const uintptr_t start = std::max(relro_start, reinterpret_cast<uintptr_t>(lowest->first) & mask);
  const uintptr_t end = std::min(relro_end, reinterpret_cast<uintptr_t>(highest->first + 1));
  const auto protect = [&](int protection) {
    return start >= end || mprotect(reinterpret_cast<void*>(start), end - start, protection) == 0;
  };
  if (!protect(PROT_READ | PROT_WRITE)) return false;
  for (const auto& [address, target] : writes) __atomic_store_n(address, target, __ATOMIC_RELEASE);
  protect(PROT_READ);
  return true;
}

// An object is listed before it is relocated. dladdr takes the lock that dlopen holds throughout.
void AwaitLoadsInProgress() {
  Dl_info unused;
  dladdr(&unused, &unused);
}

}  // namespace

bool Contains(const dl_phdr_info& object, const void* address, uint32_t flags) {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - object.dlpi_addr;
  return std::any_of(object.dlpi_phdr, object.dlpi_phdr + object.dlpi_phnum, [&](const auto& each) {
    return each.p_type == PT_LOAD && (each.p_flags & flags) == flags &&
           offset - each.p_vaddr < each.p_memsz;
  });
}

bool RedirectOwnCalls(void* function, void* replacement) {
  bool redirected = false;
  ForEachObject([&](const dl_phdr_info& object) {
    if (!Contains(object, function)) return true;
    const DynamicSection dynamic(object);
    const auto* symbols = dynamic.Table<ElfW(Sym)>(DT_SYMTAB);
    const auto* first = dynamic.Table<ElfW(Rela)>(DT_JMPREL);
    const auto* end = first + dynamic.Value(DT_PLTRELSZ) / sizeof(*first);
    const auto* found = std::find_if(first, end, [&](const auto& each) {
      const uintptr_t target = object.dlpi_addr + symbols[ELF64_R_SYM(each.r_info)].st_value;
      return target == reinterpret_cast<uintptr_t>(function);
    });
    if (found == end) return false;
    auto* slot = reinterpret_cast<void**>(object.dlpi_addr + found->r_offset);
    redirected = Write(object, {{slot, replacement}});
    return false;
  });
  return redirected;
}

void* FindCallTarget(const char* symbol) {
  void* target = dlsym(RTLD_DEFAULT, symbol);
  // glibc 2.33 hid __xstat and its kin from dlsym, but wheels built on older ones still call them.
  if (target == nullptr) return dlvsym(RTLD_DEFAULT, symbol, kOldestGlibc);

  // A program that is not position-independent answers with its own PLT stub for a function whose
  // address it takes. Calling that would come back through the patched slot.
  bool in_program = false;
  ForEachObject([&](const dl_phdr_info& program) {
    in_program = Contains(program, target);
    return false;
  });
  if (!in_program) return target;
  std::vector<std::string> libraries;
  ForEachObject([&](const dl_phdr_info& object) {
    if (object.dlpi_name[0] == '/') libraries.emplace_back(object.dlpi_name);
    return true;
  });
  for (const std::string& library : libraries) {
    void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    target = dlsym(handle, symbol);
    dlclose(handle);
    Dl_info owner;
    if (target != nullptr && dladdr(target, &owner) != 0 && library == owner.dli_fname) {
      return target;
    }
  }
  return nullptr;
}

GotPatcher::GotPatcher(std::vector<Redirect> redirects, Selector selects)
    : redirects_(std::move(redirects)), selects_(std::move(selects)) {
  for (const Redirect& redirect : redirects_) by_symbol_[redirect.symbol] = &redirect;
}

void GotPatcher::Apply() {
  wanted_.store(true);
  Synchronize();
}

void GotPatcher::Refresh() {
  if (wanted_.load() && CountLoads() != loads_seen_.load()) Synchronize();
}

void GotPatcher::Restore() {
  wanted_.store(false);
  Synchronize();
}

uint64_t GotPatcher::CountLoads() {
  uint64_t loads = 0;
  ForEachObject([&](const dl_phdr_info& object) {
    loads = object.dlpi_adds;
    return false;
  });
  return loads;
}

void GotPatcher::Synchronize() {
  for (bool settled = false; !settled;) {
    const uint64_t loads = CountLoads();
    // Before taking the mutex: a constructor, run under the loader's lock, may call Refresh.
    AwaitLoadsInProgress();
    const std::lock_guard lock(mutex_);
    failures_.store(0);
    ForEachObject([&](const dl_phdr_info& object) {
      settled = object.dlpi_adds == loads;
      if (!settled) return false;
      // Another object may now be where an unloaded one was.
      if (std::exchange(unloads_seen_, object.dlpi_subs) != object.dlpi_subs) slots_.clear();
      Update(object);
      return true;
    });
    if (settled) loads_seen_.store(loads);
  }
}

std::vector<GotPatcher::Slot> GotPatcher::FindSlots(const dl_phdr_info& object) const {
  if (!selects_(object)) return {};
  const DynamicSection dynamic(object);
  const auto* symbols = dynamic.Table<ElfW(Sym)>(DT_SYMTAB);
  const auto* names = dynamic.Table<char>(DT_STRTAB);

  std::vector<Slot> slots;
  const auto scan = [&](int64_t table_tag, int64_t size_tag, size_t first) {
    const auto* table = dynamic.Table<ElfW(Rela)>(table_tag);
    const size_t count = dynamic.Value(size_tag) / sizeof(*table);
    for (size_t i = first; i < count; ++i) {
      const uint32_t type = ELF64_R_TYPE(table[i].r_info);
      // SQLite, for one, calls libc through a table of pointers in its own data.
      const bool is_pointer =
          type == kPointer && table[i].r_addend == 0 && table[i].r_offset % sizeof(void*) == 0;
      if (type != kJumpSlot && type != kGlobalData && !is_pointer) continue;
      const auto& symbol = symbols[ELF64_R_SYM(table[i].r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      const auto found = by_symbol_.find(names + symbol.st_name);
      if (found == by_symbol_.end()) continue;
      auto* slot = reinterpret_cast<void**>(object.dlpi_addr + table[i].r_offset);
      if (Contains(object, slot, PF_W)) slots.push_back({slot, found->second, type == kJumpSlot});
    }
  };
  scan(DT_JMPREL, DT_PLTRELSZ, 0);
  // The relative relocations come first. TensorFlow has a million, and they name no symbol.
  scan(DT_RELA, DT_RELASZ, dynamic.Value(DT_RELACOUNT));
  return slots;
}

void GotPatcher::Update(const dl_phdr_info& object) {
  auto known = slots_.find(object.dlpi_phdr);
  if (known == slots_.end()) known = slots_.emplace(object.dlpi_phdr, FindSlots(object)).first;

  std::vector<std::pair<void**, void*>> writes;
  for (const auto& [address, redirect, may_be_unbound] : known->second) {
    void* const current = __atomic_load_n(address, __ATOMIC_RELAXED);
    if (!wanted_.load()) {
      const auto saved = saved_.find(address);
      if (current == redirect->replacement && saved != saved_.end()) writes.emplace_back(*saved);
    } else if (current != redirect->replacement &&
               (current == redirect->original || (may_be_unbound && Contains(object, current)))) {
      // A slot that points into its own object has not been bound yet.
      saved_[address] = current;
      writes.emplace_back(address, redirect->replacement);
    }
  }
  if (!writes.empty() && !Write(object, writes)) ++failures_;
}

}  // namespace tf_darshan
