// Times the example host's calls beside a C++ virtual call and a std::unordered_map lookup.
// Each goes over 1024 objects of 8 classes in turn, and calls a trivial function out of line.
#include "objects.h"
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

namespace {

constexpr int classes = 8, objects = 1024, rounds = 2000, warm_ups = 3, samples = 11;

struct Base {
  virtual ~Base() = default;
  virtual long answer(const Base *) const = 0;
};

template <int N> struct Derived : Base {
  long answer(const Base *) const override { return N; }
  static long method(const Object *, const Object *) { return N; }
};

using Key = std::pair<const Class *, const Class *>;
struct KeyHash {
  size_t operator()(const Key &key) const { return std::hash<const Class *>()(key.first) * 31 + std::hash<const Class *>()(key.second); }
};

Class types[classes];
Generic generic;
std::unordered_map<Key, Function, KeyHash> map;
std::vector<std::unique_ptr<Base>> instances;

template <int N> void define() {
  define_class(&types[N], nullptr);
  define_method(&generic, &types[N], &types[N], Derived<N>::method);
  map[{&types[N], &types[N]}] = Derived<N>::method;
  instances.emplace_back(new Derived<N>);
  if constexpr (N + 1 < classes) define<N + 1>();
}

// Prints the median time of a call, and returns whether the answers added up.
template <class Call> bool measure(const char *name, Call call) {
  std::array<double, warm_ups + samples> times;
  long sum = 0;
  for (double &time : times) {
    auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; round++)
      for (int i = 0; i < objects; i++) sum += call(i);
    time = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin() + warm_ups, times.end());
  std::printf("| %-33s | %5.2f ns |\n", name, times[warm_ups + samples / 2] / rounds / objects);
  return sum == long(times.size()) * rounds * objects * (classes - 1) / 2;
}

} // namespace

int main() {
  const gfc_domain_config config = {sizeof config, nullptr, nullptr, nullptr};
  if (gfc_domain_create(&config, &domain) != GFC_OK) return 1;
  init_generic(&generic);
  define<0>();
  std::vector<Object> ours;
  std::vector<const Base *> theirs;
  for (int i = 0; i < objects; i++) {
    ours.push_back({&types[i % classes]});
    theirs.push_back(instances[i % classes].get());
  }
  std::printf("| %-33s | %8s |\n| --------------------------------- | -------: |\n", "call", "time");
  bool right = measure("C++ virtual call, one argument", [&](int i) { return theirs[i]->answer(theirs[i]); });
  right &= measure("gfcache, two arguments", [&](int i) { return call(&generic, &ours[i], &ours[i]); });
  right &= measure("std::unordered_map, two arguments", [&](int i) {
    return map.find({ours[i].type, ours[i].type})->second(&ours[i], &ours[i]);
  });
  free_generic(&generic);
  if (!right) std::fputs("error: a call gave a wrong answer\n", stderr);
  return !right;
}
