/* stream.c - writing one element to a Gray stream, through sites of the runtime's own
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * ECL takes five calls to get from WRITE-CHAR to the generic function.
 */

#include "clos/site/site.h"

static struct ecl_gfcache_site sites[2];
ROOT static cl_object states;

/* STREAM is an instance. */
cl_object
gfcache_write_to_instance(cl_object element, cl_object stream, _Bool is_byte)
{
  const cl_env_ptr cl_env_copy = THIS_ENV;
  _ECL_SITE_CALL(stream, ECL_NIL, _ecl_site_method1(sites + is_byte, _ecl_x), 2, _ecl_x, element);
  RETURN_ONE(cl_env_copy, element);
}

void
gfcache_init_streams(void)
{
#ifdef ECL_CLOS_STREAMS
  static const unsigned sort = ECL_SITE_METHOD + ECL_SITE_KEYS(1) + ECL_SITE_ARGUMENTS(2);
  const cl_object gray = cl_core.gray_package;
  states = ecl_gfcache_open_sites(
    &_ECL_THIS_FORMAT, 2, sites, (unsigned[]){sort, sort},
    (cl_object[]){_ecl_intern("STREAM-WRITE-CHAR", gray), _ecl_intern("STREAM-WRITE-BYTE", gray)});
#endif
}
