/* symbols.h - the Lisp symbols that the C code names
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Stock FASLs name the symbols of symbols_list.h by position, so ours are interned at start-up.
 */

#define GFCACHE_SYMBOLS(X)                                                     \
  X(allocate_instance, "ALLOCATE-INSTANCE")                                    \
  X(builtin_classes, "+BUILTIN-CLASSES+")                                      \
  X(cerror, "CERROR")                                                          \
  X(check_initargs, "CHECK-PLANNED-INITARGS")                                  \
  X(check_keywords, "CHECK-KEYWORDS")                                          \
  X(class, "CLASS")                                                            \
  X(class_default_initargs, "CLASS-DEFAULT-INITARGS")                          \
  X(class_finalized_p, "CLASS-FINALIZED-P")                                    \
  X(class_slots, "CLASS-SLOTS")                                                \
  X(combined_method_args, ".COMBINED-METHOD-ARGS.")                            \
  X(compute_keywords, "COMPUTE-INITARG-KEYWORDS")                              \
  X(compute_methods, "COMPUTE-APPLICABLE-METHODS")                             \
  X(compute_methods_by_class, "COMPUTE-APPLICABLE-METHODS-USING-CLASSES")      \
  X(declare, "DECLARE")                                                        \
  X(error, "ERROR")                                                            \
  X(function, "FUNCTION")                                                      \
  X(function_as_method, "FUNCTION-AS-METHOD")                                  \
  X(handled, "*HANDLED*")                                                      \
  X(initialize_instance, "INITIALIZE-INSTANCE")                                \
  X(keyword_check, "KEYWORD-CHECK")                                            \
  X(make_instance, "MAKE-INSTANCE")                                            \
  X(method_function, "METHOD-FUNCTION")                                        \
  X(move_indirectly, "MOVE-INDIRECTLY")                                        \
  X(next_methods, "*NEXT-METHODS*")                                            \
  X(no_applicable_method, "NO-APPLICABLE-METHOD")                              \
  X(no_next_method, "NO-NEXT-METHOD")                                          \
  X(optimize, "OPTIMIZE")                                                      \
  X(optimized_reader, "STANDARD-OPTIMIZED-READER-METHOD")                      \
  X(optimized_writer, "STANDARD-OPTIMIZED-WRITER-METHOD")                      \
  X(plus, "+")                                                                 \
  X(reinitialize_instance, "REINITIALIZE-INSTANCE")                            \
  X(safety, "SAFETY")                                                          \
  X(setf, "SETF")                                                              \
  X(shared_initialize, "SHARED-INITIALIZE")                                    \
  X(slot_being_initialized, "*SLOT-BEING-INITIALIZED*")                        \
  X(slot_boundp, "SLOT-BOUNDP")                                                \
  X(slot_exists_p, "SLOT-EXISTS-P")                                            \
  X(slot_makunbound, "SLOT-MAKUNBOUND")                                        \
  X(slot_missing, "SLOT-MISSING")                                              \
  X(slot_reader, "SLOT-VALUE-USING-CLASS")                                     \
  X(slot_tester, "SLOT-BOUNDP-USING-CLASS")                                    \
  X(slot_unbinder, "SLOT-MAKUNBOUND-USING-CLASS")                              \
  X(slot_unbound, "SLOT-UNBOUND")                                              \
  X(slot_value, "SLOT-VALUE")                                                  \
  X(slotd_allocation, "SLOT-DEFINITION-ALLOCATION")                            \
  X(slotd_initargs, "SLOT-DEFINITION-INITARGS")                                \
  X(slotd_initfunction, "SLOT-DEFINITION-INITFUNCTION")                        \
  X(slotd_location, "SLOT-DEFINITION-LOCATION")                                \
  X(slotd_name, "SLOT-DEFINITION-NAME")                                        \
  X(standard_generic_function, "STANDARD-GENERIC-FUNCTION")                    \
  X(suspension, "*SUSPENSION*")                                                \
  X(times, "*")                                                                \
  X(unsupplied, "+INITFORM-UNSUPPLIED+")                                       \
  X(update_for_class, "UPDATE-INSTANCE-FOR-DIFFERENT-CLASS")                   \
  X(update_instance, "UPDATE-INSTANCE")

#define GFCACHE_KEYWORDS(X) X(after, "AFTER") X(allow_other_keys, "ALLOW-OTHER-KEYS") X(local, "INSTANCE")

#define GFCACHE_OTHER_SYMBOLS(X)                                               \
  X(instance, "INSTANCE", ext_package)                                         \
  X(instance_ref, "INSTANCE-REF", system_package)                              \
  X(instance_set, "INSTANCE-SET", system_package)                              \
  X(signal_servicing, "SIGNAL-SERVICING", system_package)

#define DECLARE_SYMBOL(field, ...) cl_object field;
extern struct gfcache_symbols {
  GFCACHE_SYMBOLS(DECLARE_SYMBOL) GFCACHE_KEYWORDS(DECLARE_SYMBOL) GFCACHE_OTHER_SYMBOLS(DECLARE_SYMBOL)
} gfcache_symbols;
#define SYM(field) (gfcache_symbols.field)
