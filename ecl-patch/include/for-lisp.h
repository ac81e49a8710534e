/* for-lisp.h - the C functions that the glue gives to Lisp
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Each has its name in the package CLOS, and its count of arguments. It is not installed. Whoever includes it
 * defines FOR_LISP: runtime/thread/thread.h declares them, and boot/init.c makes their Lisp functions.
 */

/* -- runtime/heap/ -- */

FOR_LISP("GIVE-SPACING-TIMES", gfcache_lisp_give_spacing_times, 2)
FOR_LISP("SPACING-P", gfcache_lisp_spacing_p, 0)
FOR_LISP("SET-SPACING", gfcache_lisp_set_spacing, 1)

/* -- runtime/fresh/ -- */

FOR_LISP("CACHE-BYTES", gfcache_lisp_cache_bytes, 0)
FOR_LISP("EXPIRED-WAITS", gfcache_lisp_expired_waits, 0)
FOR_LISP("GFCACHE-CALL-WITH-DEFINITION", gfcache_lisp_call_with_definition, 2)
FOR_LISP("AFTER-COMMIT", gfcache_lisp_after_commit, 1)
FOR_LISP("TYPE-DEFINED", gfcache_lisp_type_defined, 1)

/* -- runtime/library/ -- */

FOR_LISP("CALL-WITH-ANNOTATIONS", gfcache_lisp_call_with_annotations, 1)
FOR_LISP("FILE-LABEL", gfcache_lisp_file_label, 0)
FOR_LISP("CACHE-NAME", gfcache_lisp_cache_name, 0)
FOR_LISP("VERSION-STRING", gfcache_lisp_version_string, 0)
FOR_LISP("MOVED-DIRECTORY", gfcache_lisp_moved_directory, 1)
FOR_LISP("LASTING", gfcache_lisp_lasting, 1)
FOR_LISP("OWN-NAME-P", gfcache_lisp_own_name_p, 1)
FOR_LISP("REMEMBERED-OF-TYPES", gfcache_remembered_of_types, 3)
FOR_LISP("REMEMBERED-OF-TEXT", gfcache_remembered_of_text, 2)
FOR_LISP("FORGET-TYPES", gfcache_lisp_forget_types, 0)
FOR_LISP("DEPEND-ON-OBJECT", gfcache_lisp_depend_on_object, 1)
FOR_LISP("MAKE-PENDING-RESTARTS", gfcache_lisp_make_pending_restarts, 2)

/* -- clos/object/ -- */

FOR_LISP("SLOT-BOUNDP", gfcache_lisp_slot_boundp, 2)
FOR_LISP("STANDARD-SLOT-BOUNDP", gfcache_lisp_standard_slot_boundp, 2)
FOR_LISP("STANDARD-SLOT-SET", gfcache_lisp_standard_slot_set, 3)
#ifdef ECL_THREADS
FOR_LISP("SLOT-COMPARE-AND-SWAP", gfcache_lisp_slot_compare_and_swap, 4)
FOR_LISP("SLOT-ATOMIC-INCF", gfcache_lisp_slot_atomic_incf, 3)
#endif
FOR_LISP("COUNT-REDEFINITION", gfcache_lisp_count_redefinition, 1)
FOR_LISP("MARK-CLASS", gfcache_lisp_mark_class, 1)
FOR_LISP("MARKED-ELSEWHERE-P", gfcache_lisp_marked_elsewhere_p, 1)
FOR_LISP("VISIBLE-SLOTS", gfcache_lisp_visible_slots, 2)
FOR_LISP("VISIBLE-SLOT-DEFINITION", gfcache_lisp_visible_slot_definition, 3)
FOR_LISP("GENERATED-ACCESSORS", gfcache_lisp_generated_accessors, 1)
FOR_LISP("SET-GENERATED-ACCESSORS", gfcache_lisp_set_generated_accessors, 2)
FOR_LISP("FINISH-LAYOUT", gfcache_lisp_finish_layout, 2)
FOR_LISP("PUBLISHED-SLOT-P", gfcache_lisp_published_slot_p, 1)
FOR_LISP("FINALIZATIONS", gfcache_lisp_finalizations, 1)
FOR_LISP("END-FINALIZATION", gfcache_lisp_end_finalization, 2)
FOR_LISP("ALLOCATE-STANDARD-INSTANCE", gfcache_allocate_apart, 1)
FOR_LISP("CHANGE-SLOT", gfcache_lisp_change_slot, 3)
FOR_LISP("ADJOIN-TO-SLOT", gfcache_lisp_adjoin_to_slot, 3)
FOR_LISP("LINK-DIRECT-METHOD", gfcache_lisp_link_direct_method, 2)
FOR_LISP("UNLINK-DIRECT-METHOD", gfcache_lisp_unlink_direct_method, 2)
FOR_LISP("OBSOLETE-VIEW", gfcache_lisp_obsolete_view, 1)
FOR_LISP("SWITCH-INSTANCE", gfcache_lisp_switch_instance, 6)
FOR_LISP("NAME-CLASS", gfcache_lisp_name_class, 2)
FOR_LISP("FIND-CLASS-OR-CLAIM", gfcache_lisp_find_class_or_claim, 1)
FOR_LISP("FIRST-CLASS", gfcache_lisp_first_class, 3)
FOR_LISP("SYSTEM-FUNCTION", gfcache_lisp_system_function, 1)
FOR_LISP("CUSTOMIZED-P", gfcache_customized_for, 2)
FOR_LISP("START-SLOT-PROTOCOL", gfcache_lisp_start_slot_protocol, 0)
FOR_LISP("KNOW-SYSTEM-CLASSES", gfcache_lisp_know_system_classes, 0)
FOR_LISP("KNOWN-TYPE-CLASS", gfcache_known_type_class, 1)
FOR_LISP("LEARN-TYPE-CLASS", gfcache_lisp_learn_type_class, 1)

/* -- clos/invoke/ -- */

FOR_LISP("LINK-METHOD", gfcache_link, 2)
FOR_LISP("GFCACHE-METHOD-FUNCTION", gfcache_lisp_method_function, 2)
FOR_LISP("METHOD-FUNCTION-KIND", gfcache_lisp_method_function_kind, 1)
FOR_LISP("SET-METHOD-ORIGIN", gfcache_lisp_set_method_origin, 3)
FOR_LISP("ACCESSOR-METHOD-FUNCTION", gfcache_lisp_accessor_method_function, 2)
FOR_LISP("MAKE-RECORD", gfcache_lisp_make_record, 3)
FOR_LISP("SAME-KEYS-P", gfcache_lisp_same_keys_p, 3)
FOR_LISP("DECLARED-SAFETY", gfcache_declared_safety, 1)
FOR_LISP("UNBOXED-SIGNATURE", gfcache_lisp_unboxed_signature, 1)

/* -- clos/dispatch/ -- */

FOR_LISP("APPLICABLE-METHODS", gfcache_lisp_applicable_methods, 2)
FOR_LISP("MARK-FUNCTION", gfcache_lisp_mark_function, 1)
FOR_LISP("BEING-DEFINED-P", gfcache_lisp_being_defined_p, 1)
FOR_LISP("NOTE-WRITER", gfcache_lisp_note_writer, 1)
FOR_LISP("SWAP-METHODS", gfcache_lisp_swap_methods, 4)
FOR_LISP("PLAIN-FUNCTION-P", gfcache_lisp_plain_function_p, 1)
FOR_LISP("CLAIM-FUNCTION-NAME", gfcache_lisp_claim_function_name, 1)
FOR_LISP("FIRST-FUNCTION", gfcache_lisp_first_function, 2)
FOR_LISP("STANDARD-DISCRIMINATOR", gfcache_lisp_standard_discriminator, 1)
FOR_LISP("JOIN-PROTOCOL", gfcache_lisp_join_protocol, 2)
FOR_LISP("CACHE-FIGURES", gfcache_lisp_cache_figures, 1)
FOR_LISP("CACHE-OWNERS", gfcache_lisp_cache_owners, 0)

/* -- clos/site/ -- */

FOR_LISP("START-QUESTIONS", gfcache_lisp_start_questions, 0)
FOR_LISP("STRUCTURE-READER", gfcache_lisp_structure_reader, 2)
FOR_LISP("STRUCTURE-PREDICATE", gfcache_lisp_structure_predicate, 1)
FOR_LISP("STRUCTURE-FUNCTION-ROLE", gfcache_lisp_structure_function_role, 1)

/* -- clos/construct/ -- */

FOR_LISP("CHANGE-INSTANCE", gfcache_lisp_change_instance, 3)
FOR_LISP("START-PLANS", gfcache_lisp_start_plans, 3)
FOR_LISP("CACHED-INITARG-KEYWORDS", gfcache_lisp_cached_initarg_keywords, 1)
FOR_LISP("CONSTRUCTION-FUNCTION", gfcache_lisp_construction_function, 2)

/* -- tools/ -- */

FOR_LISP("ADDED-METHODS", gfcache_lisp_added_methods, 1)
FOR_LISP("ALTERED-P", gfcache_lisp_altered_p, 1)
FOR_LISP("PLAIN-SLOT-P", gfcache_lisp_plain_slot_p, 2)
FOR_LISP("CONSTRUCTOR-P", gfcache_lisp_constructor_p, 2)
FOR_LISP("REDEFINITIONS", gfcache_lisp_redefinitions, 1)
FOR_LISP("OWN-DISCRIMINATOR", gfcache_lisp_own_discriminator, 1)
FOR_LISP("START-COUNTING", gfcache_lisp_start_counting, 0)
FOR_LISP("STOP-COUNTING", gfcache_lisp_stop_counting, 0)
FOR_LISP("START-SAMPLING", gfcache_lisp_start_sampling, 0)
FOR_LISP("CALL-SAMPLED", gfcache_lisp_call_sampled, 1)
FOR_LISP("STOP-SAMPLING", gfcache_lisp_stop_sampling, 0)
FOR_LISP("CPU-TIME", gfcache_lisp_cpu_time, 1)
FOR_LISP("OBJECT-AROUND", gfcache_lisp_object_around, 1)
FOR_LISP("FUNCTIONS-AROUND", gfcache_lisp_functions_around, 1)
FOR_LISP("SOURCE-OF-UNIT", gfcache_lisp_source_of_unit, 1)
FOR_LISP("CODE-OF", gfcache_lisp_code_of, 1)
