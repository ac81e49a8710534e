/* A program for stock's headers. Their macros reach into the environment, the symbols and an instance. */

#include <ecl/ecl.h>

#pragma GCC diagnostic ignored "-Wclobbered"

static cl_object name(const char *text) { return ecl_read_from_cstring(text); }

int
main(int argc, char **argv)
{
  cl_boot(argc, argv);
  const cl_env_ptr env = ecl_process_env();
  cl_eval(name("(progn (load \"linked.lisp\") (report))"));

  const cl_object shape = cl_funcall(4, name("make-instance"), name("folded"), name(":side"), ecl_make_fixnum(5));
  ecl_bds_bind(env, name("*print-base*"), ecl_make_fixnum(10));
  printf("from C: %d", (int)ecl_fixnum(ecl_function_dispatch(env, name("area"))(1, shape)));
  ecl_bds_unwind1(env);
  shape->instance.slots[0] = ecl_make_fixnum(7);
  printf(" %d", (int)ecl_fixnum(cl_slot_value(shape, name("side"))));
  ECL_HANDLER_CASE_BEGIN(env, ecl_list1(name("error"))) {
    cl_funcall(2, name("area"), ECL_T);
  } ECL_HANDLER_CASE(1, condition) {
    puts(Null(condition) ? "" : " caught");
  } ECL_HANDLER_CASE_END;
  cl_shutdown();
}
