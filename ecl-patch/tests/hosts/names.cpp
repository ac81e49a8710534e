// The functions that gfcache inlines can be named in every way that stock's headers allow.
#include <ecl/ecl.h>

extern "C" cl_env_ptr ecl_process_env(void);
extern "C" cl_objectfn ecl_function_dispatch(cl_env_ptr, cl_object);

namespace host {
using ::ecl_process_env;

struct runtime {
  cl_env_ptr ecl_process_env() { return ::ecl_process_env(); }
  cl_objectfn ecl_function_dispatch(cl_object f) { return ::ecl_function_dispatch(ecl_process_env(), f); }
};
}

int main(int argc, char **argv) {
  cl_boot(argc, argv);
  host::runtime runtime;
  cl_env_ptr (*volatile environment)(void) = &ecl_process_env;
  decltype(ecl_function_dispatch) *volatile dispatch = ecl_function_dispatch;
  cl_object list = ecl_read_from_cstring("list");
  bool same = environment() == runtime.ecl_process_env() && environment() == host::ecl_process_env()
    && dispatch(environment(), list) == runtime.ecl_function_dispatch(list);
  return same ? 0 : 1;
}
